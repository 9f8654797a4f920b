"""Find a box that encloses the inputs which a goal's premises allow."""

from collections.abc import Sequence
from fractions import Fraction

from exactnets.prover.circuits.cone_of_influence import collect_constraint_cone
from exactnets.prover.circuits.input_box import InputBox
from exactnets.prover.lra.region_enumeration import decide_by_regions, embed_refutation
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.steps import ProofStep, ProofSteps, SplitStep
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import FALSE, AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent

from .float_model import FloatModel
from .references import BoxFace, BoxFaces, ConstraintReference

MAX_PREMISE_GATES = 24  # a premise with a larger cone is not searched for bounds
MAX_SEARCH_NODES = 5000
MAX_DOUBLINGS, BISECTION_COUNT = 40, 7


def find_stated_box(model: FloatModel, premises: Sequence[ConstraintReference]) -> BoxFaces | None:
    """Return the box that `premises` state explicitly, or None if it is unbounded or empty."""
    box = InputBox(model.circuit, [premise.constraint for premise in premises])
    if not box.has_finite_bounds(model.inputs):
        return None
    faces = {key: BoxFace(bound, premises[box.premise_indices[key]]) for key, bound in box.bounds.items()}
    return [faces[v, 1] for v in model.inputs], [faces[v, -1] for v in model.inputs]


def _select_connected(cones: dict[ConstraintReference, set[int]], variable: int) -> list[ConstraintReference]:
    """Return the premises whose `cones` are connected to `variable` through shared variables."""
    component, size = {variable}, 0
    while size < len(component):
        size = len(component)
        component = component.union(*[cone for cone in cones.values() if cone & component])
    return [premise for premise, cone in cones.items() if cone & component]


def _find_upper_bound(
    circuit: Circuit, premises: list[Constraint], x: AffineForm
) -> tuple[Constraint, ProofSteps] | None:
    """Return `x >= b` with its refutation from `premises`, for a b slightly above the supremum of `x`."""

    def refute_with(*extra: Constraint) -> ProofSteps | Counterexample | None:
        return decide_by_regions(circuit, Sequent([*premises, *extra], [FALSE]), MAX_SEARCH_NODES)

    if not isinstance(feasible := refute_with(), Counterexample):
        return None
    attained = x.evaluate_at(dict(zip(circuit.inputs, feasible.point, strict=True)))
    step_size, bisection_count, best = Fraction(1, 1024), 0, None
    for _ in range(MAX_DOUBLINGS + BISECTION_COUNT):
        candidate = x >= attained + step_size
        if (outcome := refute_with(candidate)) is None or bisection_count == BISECTION_COUNT:
            break
        if isinstance(outcome, Counterexample):
            attained += step_size
        else:
            best = candidate, outcome
        bisection_count += best is not None
        step_size = step_size * 2 if best is None else step_size / 2
    return best


def derive_implied_bounds(
    circuit: Circuit, premises: list[ConstraintReference], inputs: Sequence[int]
) -> ProofSteps | None:
    """Append to `premises` the bounds that premises such as abs(x) <= 1 only imply, and return their steps.

    Return None if no bound is found for one of `inputs`.
    """
    box, steps = InputBox(circuit, [premise.constraint for premise in premises]), list[ProofStep]()
    missing = [(v, sign) for sign in (1, -1) for v in inputs if (v, sign) not in box.bounds]
    cones = (
        {p: set(collect_constraint_cone(circuit, [p.constraint])) - {0} for p in premises} if missing else {}
    )
    cones = {p: cone for p, cone in cones.items() if len(cone.difference(inputs)) <= MAX_PREMISE_GATES}
    for variable, sign in missing:
        connected = _select_connected(cones, variable)
        bound = _find_upper_bound(circuit, [p.constraint for p in connected], AffineForm({variable: -sign}))
        if bound is None:
            return None
        outside, refutation = bound
        positions = [*[premise.position for premise in connected], len(premises)]
        steps += [SplitStep(outside.row), *embed_refutation(refutation, positions, len(premises) + 1)]
        premises.append(ConstraintReference(outside.list_negations()[0], len(premises)))
    return steps
