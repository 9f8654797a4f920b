"""Open gates in a search node: derive each gate's phase, or split the node where it is undecided."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from math import ceil, floor, inf
from typing import NamedTuple

from exactnets.prover.lra.simplex import strip_derivation
from exactnets.prover.lra.tracked_rows import GOAL_KEY, negate_goal, substitute_equalities
from exactnets.prover.proof.steps import (
    AbsurdStep,
    CloseStep,
    CutStep,
    FarkasExplanation,
    FloorStep,
    LinearStep,
    OffStep,
    OneStep,
    OnStep,
    ProofSteps,
    SplitStep,
    UseStep,
    ZeroStep,
)
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row, make_primitive, scale_row
from exactnets.trusted.kernel.rules import Sequent

from .node import InfeasibleNode, SearchNode, list_variables


class GateGoal(NamedTuple):
    """A gate whose argument's row is given as a tracked `goal`, which may read slacks."""

    variable: int
    kind: GateKind
    goal: Row
    denominator: int


class GatePhase(NamedTuple):
    """The phase of a ReLU or step gate throughout a node. `goal` is the reduced argument."""

    is_on: bool
    goal: Row
    explanation: FarkasExplanation


class FloorValue(NamedTuple):
    """A floor gate's value as an integer combination of integers, or None if it stays a free integer."""

    value: AffineForm | None


class UndecidedPhase(NamedTuple):
    """`row` takes both signs in the node, so the node must be split."""

    row: Row


def make_gate_goal(circuit: Circuit, gate: int, row: Row | None = None, scale: int = 1) -> GateGoal:
    """Return the `GateGoal` of `gate`. If given, `row` is `scale` times its argument's row, over slacks."""
    z = circuit.arguments[gate]
    goal = (z.row if row is None else row) | {GOAL_KEY: scale}
    return GateGoal(gate, circuit.kinds[gate], goal, z.denominator)


def _decide_floor(node: SearchNode, gate: GateGoal, goal: Row) -> FloorValue | UndecidedPhase:
    denominator, is_integer = goal[GOAL_KEY] * gate.denominator, node.slack_table.is_integer
    integer_part = AffineForm(
        {
            v: goal[v] // denominator
            for v in list_variables(goal)
            if is_integer(v) and not goal[v] % denominator
        }
    )
    remainder = AffineForm(strip_derivation(goal), denominator) - integer_part
    low, high = node.compute_range(remainder.row)
    if low is None or high is None:
        return FloorValue(None)
    lowest = floor(low / remainder.denominator)
    if node.explain_constraint(remainder < lowest + 1):
        return FloorValue(integer_part + lowest)
    if node.explain_constraint(remainder < lowest + 2):
        return UndecidedPhase((remainder - (lowest + 1)).row)
    return FloorValue(None)


def decide_phase(node: SearchNode, gate: GateGoal) -> GatePhase | FloorValue | UndecidedPhase:
    """Determine the phase of a ReLU, step or floor `gate`. No step is written unless `node` is infeasible."""
    goal = substitute_equalities(gate.goal.copy(), node.pivots)
    if gate.kind is GateKind.FLOOR:
        return _decide_floor(node, gate, goal) if node.slack_table.proof else FloorValue(None)
    if explanation := node.explain_goal(goal):
        return GatePhase(True, goal, explanation)
    if explanation := node.explain_goal(negate_goal(goal), strict=gate.kind is GateKind.STEP):
        return GatePhase(False, goal, explanation)
    return UndecidedPhase(make_primitive(strip_derivation(goal)))


def _equate_with_argument(node: SearchNode, gate: GateGoal, goal: Row) -> None:
    """Assert that `gate` equals its argument. The reduced `goal` is consumed."""
    scale = goal[-2 - node.constraint_count] = goal.pop(GOAL_KEY)
    goal[gate.variable] = -scale * gate.denominator
    node.constraint_count += 1
    node.define_variable(gate.variable, goal)


def _bound_floor(node: SearchNode, gate: GateGoal) -> None:
    """Assert y <= z < y + 1 for the floor gate y with argument z."""
    scale = gate.goal[GOAL_KEY]
    unit = scale * gate.denominator
    fractional_part = AffineForm(strip_derivation(gate.goal)) - AffineForm({gate.variable: unit})
    node.add_step(FloorStep(gate.variable))
    node.constraint_count += 2
    bounds = [Constraint(fractional_part.row, ">="), Constraint((unit - fractional_part).row, ">")]
    node.import_constraints(list(enumerate(bounds, node.constraint_count - 2)), scale)


def _fix_floor(node: SearchNode, gate: GateGoal, value: AffineForm) -> None:
    """Assert that a floor gate equals `value`, by a lemma that cuts off all lower and all higher integers."""
    scale = gate.goal[GOAL_KEY]
    unit = scale * gate.denominator
    fractional_part = AffineForm(strip_derivation(gate.goal)) - value * unit
    difference = AffineForm({gate.variable: 1}) - value
    sequent = Sequent([fractional_part >= 0, fractional_part < unit], [difference.equals(0)])
    row, constant = {v: c for v, c in difference.row.items() if v}, value.row.get(0, 0)
    steps: ProofSteps = [
        FloorStep(gate.variable),
        CutStep(row, constant - 1),
        AbsurdStep([1, 0, 1, 3, scale, 4, unit]),
        CutStep(scale_row(row, -1), -constant - 1),
        AbsurdStep([1, 1, 1, 2, scale, 5, unit]),
        CloseStep([[[1, 4, 1], [1, 5, 1]]]),
    ]
    fact_index = node.slack_table.add_lemma("a floor's value", sequent, steps)
    node.add_step(UseStep(fact_index, node.explain_constraints(sequent.premises)))
    equality = difference.row | {-2 - node.constraint_count: 1}
    node.constraint_count += 1
    node.define_variable(gate.variable, substitute_equalities(equality, node.pivots))


def open_gate(node: SearchNode, gate: GateGoal, phase: GatePhase | FloorValue) -> None:
    """Assert the value that `gate` has in `phase`."""
    y = gate.variable
    if isinstance(phase, FloorValue):
        if phase.value is None:
            _bound_floor(node, gate)
        else:
            _fix_floor(node, gate, phase.value)
    elif phase.is_on and gate.kind is GateKind.RELU:
        node.add_step(OnStep(y, phase.explanation))
        _equate_with_argument(node, gate, phase.goal)
    else:
        step_type = OffStep if gate.kind is GateKind.RELU else OneStep if phase.is_on else ZeroStep
        node.add_step(step_type(y, phase.explanation))
        node.pivots[y] = {y: 1, -2 - node.constraint_count: 1} | ({0: -1} if phase.is_on else {})
        node.constraint_count += 1


def open_linear(node: SearchNode, gate: GateGoal) -> None:
    """Assert that a linear `gate` equals its argument."""
    node.add_step(LinearStep(gate.variable))
    _equate_with_argument(node, gate, substitute_equalities(gate.goal.copy(), node.pivots))


def split_on_integer(node: SearchNode, row: Row, bound: int) -> list[SearchNode]:
    """Return the feasible children for `row <= bound` and `row >= bound + 1`."""
    return node.create_children(CutStep(row, bound), [AffineForm(row) <= bound, AffineForm(row) >= bound + 1])


def split_on_row(node: SearchNode, row: Row) -> list[SearchNode]:
    """Return the feasible children for `row >= 0` and `row < 0`."""
    step = SplitStep(node.slack_table.expand_slacks(row))
    return node.create_children(step, [AffineForm(row) >= 0, AffineForm(row) < 0])


def get_integer_bounds(node: SearchNode, variable: int) -> tuple[float, float]:
    """Return the lower and upper bound of a free integer `variable`, which may be infinite."""
    low, high = node.box.get(variable), node.box.get(-variable)
    return (
        -inf if low is None else -low.row.get(0, 0) // low.row[variable],
        inf if high is None else high.row.get(0, 0) // -high.row[variable],
    )


def _iterate_integer_slopes(node: SearchNode, row: Row) -> Iterator[tuple[int, Fraction]]:
    """Yield integers on which `row` may depend, with its slope in each.

    They are the integer with the largest coefficient in `row`, and those that a bound couples to its reals.
    """
    is_integer = node.slack_table.is_integer
    if integers := [v for v in list_variables(row) if is_integer(v)]:
        steepest = max(integers, key=lambda v: abs(row[v]))
        yield steepest, Fraction(row[steepest])
    seen = set()
    for bound, _ in node.general_bounds:
        coupled = [v for v in list_variables(bound) if is_integer(v)]
        for real in list_variables(bound) if coupled else ():
            if real in row and not is_integer(real):
                slopes = {v: row.get(v, 0) - Fraction(row[real] * bound[v], bound[real]) for v in coupled}
                steepest = max(slopes, key=lambda v: abs(slopes[v]))
                if slopes[steepest] and (steepest, slopes[steepest]) not in seen:
                    seen.add((steepest, slopes[steepest]))
                    yield steepest, slopes[steepest]


def find_deciding_cut(node: SearchNode, row: Row) -> tuple[int, int] | None:
    """Return an integer variable that dominates `row`, and the cut nearest to where `row` changes sign.

    A variable dominates if a unit change of it moves `row` at least as far as all other terms together.
    """
    for variable, slope in _iterate_integer_slopes(node, row):
        remainder = AffineForm(row) / slope - AffineForm({variable: 1})
        low, high = node.compute_range(remainder.row)
        if low is not None and high is not None and high - low <= remainder.denominator:
            first, last = get_integer_bounds(node, variable)
            if (bound := min(ceil(-low / remainder.denominator), last) - 1) >= first:
                return variable, int(bound)
    return None


def split_node(node: SearchNode, row: Row) -> list[SearchNode]:
    """Split `node` on an integer that decides the sign of `row` if there is one, and otherwise on `row`."""
    if cut := find_deciding_cut(node, row):
        variable, bound = cut
        return split_on_integer(node, {variable: 1}, bound)
    return split_on_row(node, row)


def propagate_gates(root: SearchNode, gates: Sequence[GateGoal]) -> Iterator[SearchNode]:
    """Open `gates` in order, splitting `root` as needed, and yield the feasible leaves."""
    pending = [(root, 0)]
    while pending:
        node, first_index = pending.pop()
        with suppress(InfeasibleNode):
            for index in range(first_index, len(gates)):
                gate = gates[index]
                if gate.kind is GateKind.LINEAR:
                    open_linear(node, gate)
                elif isinstance(phase := decide_phase(node, gate), UndecidedPhase):
                    pending += [(child, index) for child in reversed(split_node(node, phase.row))]
                    break
                else:
                    open_gate(node, gate, phase)
            else:
                yield node
