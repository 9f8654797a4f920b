"""The hierarchy of boxes, and the proof of a goal from the residual circuit on its box."""

from collections.abc import Iterable
from fractions import Fraction
from math import ceil, floor

from exactnets.prover.circuits.cone_of_influence import collect_fanin, collect_variables
from exactnets.prover.circuits.input_box import InputBox
from exactnets.prover.elaboration.elaborator import Elaborator
from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.lra.context import LraContext
from exactnets.prover.proof.hints import Hint
from exactnets.prover.tactics.protocol import SolverContext, TacticRun
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.rules import Sequent

from .specialization import GRID_SCALE, GridBox, ResidualCircuit, build_unspecialized, specialize_circuit

MIN_BOX_COUNT = 8
MAX_INPUTS = 8
MAX_RELATIVE_WIDTH = Fraction(1, 128)  # of a goal's box, relative to the hull of all boxes
BRANCHING_FACTOR = 4
MAX_RESIDUAL_GATES = 5  # on a goal's own box, where their phases are enumerated


def _compute_hull(boxes: Iterable[GridBox]) -> GridBox:
    return tuple(
        (axis[0][0], min(low for _, low, _ in axis), max(high for _, _, high in axis))
        for axis in zip(*boxes, strict=True)
    )


def _compute_width(box: GridBox) -> int:
    return max(high - low for _, low, high in box)


class BoxHierarchy:
    """A tree whose leaves are the small boxes of the context's goals. It is empty if there are too few."""

    def __init__(self, context: SolverContext) -> None:
        self.circuit = circuit = context.circuit
        self.parents: dict[GridBox, GridBox | None] = {}
        self.variables = collect_variables(*[side for goal in context.goals for side in goal])
        cone = collect_fanin(circuit, self.variables)
        self.inputs = [v for v in cone if circuit.kinds[v] is GateKind.REAL]
        gates = [v for v in cone if circuit.kinds[v] in (GateKind.RELU, GateKind.LINEAR)]
        if not 0 < len(self.inputs) <= MAX_INPUTS or {*self.inputs, *gates} != set(cone) - {0}:
            return
        boxes = sorted({box for goal in context.goals if (box := self.find_goal_box(goal))})
        max_width = MAX_RELATIVE_WIDTH * _compute_width(_compute_hull(boxes)) if boxes else 0
        small_boxes = [box for box in boxes if _compute_width(box) <= max_width]
        if len(small_boxes) >= MIN_BOX_COUNT:
            self._build_subtree(small_boxes, None)
            self.proof = SpeculativeProof(context.proof)
            root = build_unspecialized(circuit, gates, sorted(self.variables.intersection(gates)))
            self._residuals: dict[GridBox | None, ResidualCircuit] = {None: root}

    def find_goal_box(self, goal: Sequent) -> GridBox | None:
        """Return the box of `goal`, rounded outwards to the grid, or None if it is unbounded or empty."""
        box = InputBox(self.circuit, goal.premises)
        if not box.has_finite_bounds(self.inputs):
            return None
        return tuple(
            (v, floor(box.bounds[v, 1] * GRID_SCALE), ceil(box.bounds[v, -1] * GRID_SCALE))
            for v in self.inputs
        )

    def _build_subtree(self, boxes: list[GridBox], parent: GridBox | None) -> None:
        self.parents.setdefault(hull := _compute_hull(boxes), parent)
        if len(boxes) > 1:
            axis = max(range(len(hull)), key=lambda i: hull[i][2] - hull[i][1])
            boxes, group_size = sorted(boxes, key=lambda box: box[axis]), ceil(len(boxes) / BRANCHING_FACTOR)
            for start in range(0, len(boxes), group_size):
                self._build_subtree(boxes[start : start + group_size], hull)

    def get_residual(self, box: GridBox | None) -> ResidualCircuit:
        """Return the residual circuit on `box`, which is computed from its ancestors' on first use."""
        if box is not None and box not in self._residuals:
            parent = self.get_residual(self.parents[box])
            self._residuals[box] = specialize_circuit(self.proof, parent, box) if parent.gates else parent
        return self._residuals[box]


def prove_by_partial_evaluation(context: SolverContext, goal: Sequent) -> TacticRun:
    """Decide a `goal` on one of many small boxes, if few gates stay undecided there. It reports no work."""
    yield from ()
    if len(context.goals) < MIN_BOX_COUNT:
        return None
    hierarchy = context.get_shared(BoxHierarchy)
    if not hierarchy.parents or (box := hierarchy.find_goal_box(goal)) not in hierarchy.parents:
        return None
    residual = hierarchy.get_residual(box)
    if len(residual.gates) > MAX_RESIDUAL_GATES or not collect_variables(*goal) <= hierarchy.variables:
        return None
    hints: Hint = [residual.lemma or (), [gate.variable for gate in residual.gates]]
    outcome = Elaborator(LraContext(hierarchy.proof.circuit), goal).decide_sequent(hints)
    return hierarchy.proof.commit_steps(outcome) if isinstance(outcome, list) else outcome
