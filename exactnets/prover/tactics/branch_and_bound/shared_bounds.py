"""Neuron bounds that several goals share, proved once as a lemma.

The disjuncts of a property are separate goals over one box, and bounding the neurons is most of their work.
"""

from collections.abc import Hashable, Sequence

from exactnets.prover.circuits.cone_of_influence import collect_fanin, collect_variables
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.steps import (
    ChordStep,
    CloseStep,
    Explanation,
    OffStep,
    OnStep,
    ProofSteps,
    UseStep,
    cite_constraints,
)
from exactnets.prover.tactics.protocol import SolverContext
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import FALSE, AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent

from .float_model import FloatModel
from .input_bounds import find_stated_box
from .proof_reconstruction import ProofReconstructor, assert_gate_axioms
from .references import BoxFace, BoxFaces, ConstraintReference
from .subproblem import LinearRelaxation, Subproblem

MAX_CACHED_DOMAINS = 64
LEMMA_NAME = "the neurons' bounds on a box"


def _get_conclusion(circuit: Circuit, step: OnStep | OffStep | ChordStep) -> Constraint:
    """Return the constraint that the kernel appends for `step`, in exactly the form that its rule gives."""
    z, y = circuit.arguments[step.gate], AffineForm({step.gate: 1})
    match step:
        case OnStep():
            return Constraint({**z.row, step.gate: -z.denominator}, "=")
        case OffStep():
            return Constraint(y.row, "=")
        case ChordStep(low=low, high=high, denominator=denominator):
            above_low = AffineForm(z.row) * denominator - low * z.denominator
            return Constraint((above_low * high - y * ((high - low) * denominator * z.denominator)).row, ">=")


class SharedBounds:
    """A root subproblem, with a lemma that concludes an upper bound for each of its neurons, in order."""

    def __init__(self, proof: ProofBuilder, model: FloatModel, box: BoxFaces) -> None:
        self.proof, (lower, upper) = proof, box
        inputs = [AffineForm({v: 1}) for v in model.inputs]
        self.premises = [x >= face.value for x, face in zip(inputs, lower, strict=True)]
        self.premises += [x <= face.value for x, face in zip(inputs, upper, strict=True)]
        faces = [
            BoxFace(face.value, ConstraintReference(self.premises[i], i))
            for i, face in enumerate(lower + upper)
        ]
        self.root = Subproblem(model, (faces[: len(lower)], faces[len(lower) :]), None)
        LinearRelaxation(self.root)  # tightens the root's bounds
        self._fact_index: int | None = None

    def reference_conclusions(self, constraint_count: int) -> dict[int, ConstraintReference]:
        """Return the lemma's conclusions by gate, for a case that knows `constraint_count` constraints."""
        neurons = self.root.model.neurons.tolist()
        return {
            gate: ConstraintReference(FALSE, position)
            for position, gate in enumerate(neurons, constraint_count)
        }

    def _prove_lemma(self) -> int:
        model = self.root.model
        steps: ProofSteps = []
        axioms, first_position = assert_gate_axioms(model, steps, len(self.premises))
        reconstructor, conclusions = ProofReconstructor(axioms, self.root.box), []
        for gate in model.neurons.tolist():
            reconstructor.get_upper_bound(self.root, gate)
        for position, (_, (reference, deferred)) in enumerate(
            sorted(self.root.lemmas.items()), first_position
        ):
            reference.position = position
            steps.append(step := deferred.resolve_positions())
            conclusions.append(_get_conclusion(model.circuit, step))
        steps.append(CloseStep(cite_constraints(range(first_position, first_position + len(conclusions)))))
        return self.proof.add_lemma(LEMMA_NAME, Sequent(self.premises, conclusions), steps)

    def make_use_step(self, box: BoxFaces) -> UseStep:
        """Return the step that applies the lemma to a goal's `box`. The lemma is proved on first use."""
        if self._fact_index is None:
            self._fact_index = self._prove_lemma()
        explanations: list[Explanation] = []
        for (row, _), face in zip(self.premises, [*box[0], *box[1]], strict=True):
            required, stated = row[max(row)], face.reference.constraint.row[max(row)]
            explanations.append([abs(stated), face.reference.position, required if stated > 0 else -required])
        return UseStep(self._fact_index, explanations)


class SharedBoundsCache:
    """Groups the context's goals by their input premises, and caches bounds for the latest groups."""

    def __init__(self, context: SolverContext) -> None:
        self.proof, self.circuit = context.proof, context.circuit
        self._goals: dict[Hashable, list[Sequent]] = {}
        self._bounds: dict[Hashable, SharedBounds | None] = {}
        for goal in context.goals:
            self._goals.setdefault(self._get_domain_key(goal), []).append(goal)

    def _get_domain_key(self, goal: Sequent) -> Hashable:
        kinds = self.circuit.kinds
        on_inputs = [
            p for p in goal.premises if all(kinds[v] in (GateKind.ONE, GateKind.REAL) for v in p.row)
        ]
        return frozenset((frozenset(row.items()), relation) for row, relation in on_inputs)

    def _compute_bounds(self, goals: Sequence[Sequent], max_variables: int) -> SharedBounds | None:
        variables = collect_fanin(self.circuit, collect_variables(*[side for goal in goals for side in goal]))
        if len(variables) > max_variables or any(
            self.circuit.kinds[v] is GateKind.INTEGER for v in variables
        ):
            return None
        model = FloatModel(self.circuit, variables)
        box = find_stated_box(model, [ConstraintReference(premise) for premise in goals[0].premises])
        return box and SharedBounds(self.proof, model, box)

    def get_bounds(self, goal: Sequent, cone_size: int) -> SharedBounds | None:
        """Return the bounds for `goal`, or None unless other goals share its box and most of its cone."""
        key = self._get_domain_key(goal)
        if key not in self._bounds and len(self._goals.get(key, ())) > 1:
            if len(self._bounds) == MAX_CACHED_DOMAINS:
                del self._bounds[next(iter(self._bounds))]
            self._bounds[key] = self._compute_bounds(self._goals[key], 2 * cone_size)
        return self._bounds.get(key)
