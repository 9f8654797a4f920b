"""Best-first branch and bound: find a point that satisfies some constraints, or refute them.

Nodes are bounded in floating point, and a node that seems infeasible is refuted exactly. If that fails it is
split further, and in the end it is decided by region enumeration.
"""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from math import frexp

import numpy as np

from exactnets.prover.lra.region_enumeration import decide_by_regions, embed_refutation, search_regions
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.steps import AbsurdStep, ProofSteps, SplitStep
from exactnets.prover.proof.tasks import Task
from exactnets.trusted.kernel.forms import FALSE, AffineForm, Constraint, between
from exactnets.trusted.kernel.rules import Sequent

from .branching import BranchingDecision, compute_input_shares, select_split
from .float_model import FloatArray, FloatModel, get_max_coefficient
from .gradient_attack import confirm_point, maximize_margin
from .lp_relaxation import RelaxationSolution, estimate_ranges, solve_relaxation
from .proof_reconstruction import ProofReconstructor, ReconstructionError
from .references import BoxFaces, ConstraintReference, DeferredExplanation
from .subproblem import LinearRelaxation, Subproblem

MARGIN_TOLERANCE = 1e-7  # floats cannot determine the sign of a smaller margin
MAX_ENUMERATED_NEURONS = 4  # unstable in a tight subproblem, for it to go to region enumeration
NEIGHBOURHOOD_RADIUS = Fraction(1, 2**16)  # relative to the box, around a point that rounding cannot confirm
WEIGHT_BITS = 40


def _is_power_of_two_or_zero(number: int) -> bool:
    return not number & (number - 1)


class SubproblemNode:
    """A bounded subproblem. It ends in a `split` into `children`, a `refutation`, or enumerated `steps`."""

    def __init__(
        self,
        subproblem: Subproblem,
        path: list[ConstraintReference],
        solution: RelaxationSolution,
        scales: FloatArray,
        input_shares: FloatArray,
    ) -> None:
        self.subproblem, self.path, self.solution = subproblem, path, solution
        self.scales, self.input_shares = scales, input_shares
        self.split: BranchingDecision | None = None
        self.children: list[SubproblemNode] = []
        self.refutation: DeferredExplanation | None = None
        self.steps: ProofSteps = []


class BranchAndBoundTree:
    """Searches `box` for a point that satisfies `constraints`. The last is the negated conclusion."""

    def __init__(
        self,
        model: FloatModel,
        reconstructor: ProofReconstructor,
        constraints: Sequence[ConstraintReference],
        box: BoxFaces,
    ) -> None:
        self.model, self.reconstructor, self.constraints, self.box = model, reconstructor, constraints, box
        self._intervals = [(low.value, high.value) for low, high in zip(*box, strict=True)]
        # All constraints but the box's, each with a sign. An equality occurs with both signs.
        self._inequalities: list[tuple[ConstraintReference, int]] = []
        is_hard, inputs = [], {0, *model.inputs}
        faces = {face.reference for face in (*box[0], *box[1])}
        for reference in constraints:
            if reference not in faces:
                row, relation = reference.constraint
                signs = (1, -1) if relation == "=" else (1,)
                self._inequalities += [(reference, sign) for sign in signs]
                is_input_premise = row.keys() <= inputs and reference is not constraints[-1]
                is_hard += [relation == "=" or is_input_premise] * len(signs)
        self._is_hard = np.array(is_hard, dtype=bool)
        rows = [reference.constraint.row for reference, _ in self._inequalities]
        self._columns = model.build_columns(rows) * np.array([sign for _, sign in self._inequalities])
        self._scales: FloatArray | None = None
        self._unconfirmed_count = 0

    def _bound_subproblem(self, subproblem: Subproblem, path: list[ConstraintReference]) -> SubproblemNode:
        relaxation, splits = LinearRelaxation(subproblem), subproblem.phase_splits
        if self._scales is None:
            self._scales = estimate_ranges(relaxation, self._columns)
        split_columns = self.model.build_columns([split.constraint.row for split in splits])
        scales = np.concatenate([self._scales, estimate_ranges(relaxation, split_columns) if splits else []])
        is_hard = np.concatenate([self._is_hard, np.ones(len(splits), dtype=bool)])
        solution = solve_relaxation(relaxation, np.hstack([self._columns, split_columns]) / scales, is_hard)
        input_shares = compute_input_shares(solution, relaxation.input_influence)
        return SubproblemNode(subproblem, path, solution, scales, input_shares)

    def _refute_node(self, node: SubproblemNode) -> bool:
        """Return whether the node's dual solution gives an exact refutation."""
        inequalities = [*self._inequalities, *[(split, 1) for split in node.subproblem.phase_splits]]
        weights: dict[ConstraintReference, Fraction] = {}
        for (reference, sign), weight in zip(
            inequalities, (node.solution.weights / node.scales).tolist(), strict=True
        ):
            if 0 < weight < np.inf:
                largest = get_max_coefficient(reference.constraint.row)
                grid = Fraction(2) ** (frexp(weight)[1] - largest.bit_length() - WEIGHT_BITS)
                rounded = round(Fraction(weight) / largest / grid) * grid
                weights[reference] = weights.get(reference, 0) + sign * rounded
        if node.subproblem.has_finite_bounds:
            with suppress(ReconstructionError, RecursionError):
                node.refutation = self.reconstructor.refute_subproblem(
                    node.subproblem, weights, node.solution
                )
        return node.refutation is not None

    def _build_sequent(self, path: Sequence[ConstraintReference], *extra: Constraint) -> Sequent:
        return Sequent([*[reference.constraint for reference in (*self.constraints, *path)], *extra], [FALSE])

    def _check_point(self, point: FloatArray) -> Counterexample | None:
        """Return a counterexample at `point` or, with exponential backoff, from an exact search near it."""
        slacks = (self._columns / self._scales).T @ self.model.evaluate_points(point[:, None])
        if not slacks.min(initial=0) > -MARGIN_TOLERANCE:
            return None
        if counterexample := confirm_point(
            self.model, self._build_sequent([]).premises, self._intervals, point
        ):
            return counterexample
        self._unconfirmed_count += 1
        if not _is_power_of_two_or_zero(self._unconfirmed_count):
            return None
        neighbourhood: list[Constraint] = []
        for v, x, (low, high) in zip(self.model.inputs, point.tolist(), self._intervals, strict=True):
            if radius := (high - low) * NEIGHBOURHOOD_RADIUS:
                neighbourhood += between(-radius, AffineForm({v: 1}) - Fraction(x), radius)
        outcome = decide_by_regions(
            self.model.circuit, self._build_sequent([], *neighbourhood), 4 * self.model.size
        )
        return outcome if isinstance(outcome, Counterexample) else None

    def _attack_node(self, node: SubproblemNode, iteration: int) -> Counterexample | None:
        """Check the relaxation's optimum and, with exponential backoff, run a gradient attack."""
        counterexample = self._check_point(node.solution.point)
        if counterexample is None and _is_power_of_two_or_zero(iteration):
            centre, radius = node.subproblem.centre, node.subproblem.radius
            _, point = maximize_margin(self.model, self._columns / self._scales, centre, radius, iteration)
            return self._check_point(point)
        return counterexample

    def search_tree(self) -> Task[SubproblemNode | Counterexample]:
        """Return the root of a fully refuted tree, or a point that satisfies the constraints."""
        root = self._bound_subproblem(Subproblem(self.model, self.box, self.reconstructor.shared_root), [])
        tie_breaker, work = count(), self.model.bounding_work
        queue = [(-root.solution.margin, next(tie_breaker), root)]
        for iteration in count():
            if not queue:
                break
            node = heappop(queue)[2]
            is_tight = node.solution.margin < MARGIN_TOLERANCE
            if is_tight and self._refute_node(node):
                yield work
                continue
            if counterexample := self._attack_node(node, iteration):
                return counterexample
            max_neurons = MAX_ENUMERATED_NEURONS if is_tight else 0
            if not node.subproblem.has_finite_bounds or len(node.solution.neurons) <= max_neurons:
                outcome = yield from search_regions(self.model.circuit, self._build_sequent(node.path))
                if isinstance(outcome, Counterexample):
                    return outcome
                node.steps = outcome
            else:
                node.split = select_split(node.subproblem, node.solution, node.input_shares, is_tight)
                for subproblem, assumption in zip(node.split.children, node.split.assumptions, strict=True):
                    node.children.append(
                        child := self._bound_subproblem(subproblem, [*node.path, assumption])
                    )
                    heappush(queue, (-child.solution.margin, next(tie_breaker), child))
            yield work
        return root

    def write_steps(self, root: SubproblemNode, constraint_count: int) -> ProofSteps:
        """Return the steps of a refuted tree, where the kernel knows `constraint_count` constraints."""
        steps: ProofSteps = []
        pending = [(root, constraint_count)]
        while pending:
            node, constraint_count = pending.pop()
            if node.path:
                node.path[-1].position = constraint_count - 1
            for _, (reference, step) in sorted(node.subproblem.lemmas.items()):
                reference.position = constraint_count
                constraint_count += 1
                steps.append(step.resolve_positions())
            if node.split is not None:
                steps.append(SplitStep(node.split.row))
                pending += [(child, constraint_count + 1) for child in reversed(node.children)]
            elif node.refutation is not None:
                steps.append(AbsurdStep(node.refutation.resolve_positions()))
            else:
                positions = [reference.position for reference in (*self.constraints, *node.path)]
                steps += embed_refutation(node.steps, positions, constraint_count)
        return steps
