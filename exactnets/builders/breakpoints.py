"""The breakpoints of a piecewise-linear expression in one variable."""

from collections.abc import Sequence
from fractions import Fraction

from exactnets.trusted.analysis.pieces import enumerate_circuit_pieces
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.syntax.lowering import Lowering
from exactnets.trusted.syntax.parser import limit_recursion, parse_expression
from exactnets.trusted.syntax.tree import Node


def find_point_past_breakpoints(circuit: Circuit, direction: int) -> Fraction:
    """Return a point beyond which, in `direction` (1 or -1), no ReLU or step of `circuit` switches.

    An argument is affine beyond the breakpoints of the earlier gates, so two values give its root.
    """
    point = Fraction(direction)
    at_point, at_next = circuit.evaluate_variables([point]), circuit.evaluate_variables([point + direction])
    for kind, argument in zip(circuit.kinds, circuit.arguments, strict=True):
        if kind not in (GateKind.RELU, GateKind.STEP):
            continue
        value, next_value = argument.evaluate_at(at_point), argument.evaluate_at(at_next)
        if value != next_value and (distance := value / (value - next_value)) >= 0:
            point += direction * (distance + 1)
            at_point = circuit.evaluate_variables([point])
            at_next = circuit.evaluate_variables([point + direction])
    return point


def find_target_knots(target: str, interval: tuple[Fraction, Fraction]) -> tuple[Vector, Vector]:
    """Return the fewest knots and values whose polyline equals the continuous `target` on `interval`."""
    return compute_polyline(parse_expression(target, "target"), ["x", "x1"], "target", interval)


def compute_polyline(
    term: Node, names: Sequence[str], location: str, interval: tuple[Fraction, Fraction] | None = None
) -> tuple[Vector, Vector]:
    """Return the fewest knots and values whose polyline equals `term`, in which all `names` are one variable.

    Without an `interval`, the first and last segments extend to infinity. Raise `BadInput` unless `term` is
    continuous and piecewise linear.
    """
    circuit = Circuit()
    lowering = Lowering(circuit, dict.fromkeys(names, circuit.add_input()), location)
    with limit_recursion(location):
        branches = lowering.lower_term(term)
    if not {GateKind.STEP, GateKind.FLOOR, GateKind.PRODUCT}.isdisjoint(circuit.kinds):
        raise BadInput(f"{location} is not linear between kinks: it has a product, a step or a floor")

    def evaluate_term(point: Fraction) -> Fraction:
        values = circuit.evaluate_variables([point])
        for conditions, form in branches:
            if form is not None and all(condition.is_satisfied(values) for condition in conditions):
                return form.evaluate_at(values)
        raise BadInput(f"{location}: no branch of a Piecewise applies at x = {abbreviate_rational(point)}")

    # A ReLU of each branch condition makes the condition's roots breakpoints of the circuit.
    for row in dict.fromkeys(AffineForm(row) for conditions, _ in branches for row, _ in conditions):
        circuit.add_relu(row)
    low, high = interval or (
        find_point_past_breakpoints(circuit, -1),
        find_point_past_breakpoints(circuit, 1),
    )
    if low == high:
        return (low, low + 1), (evaluate_term(low), evaluate_term(low))

    knots, values = [low], [evaluate_term(low)]
    previous_slope = None
    for cell, _ in enumerate_circuit_pieces(circuit, [], ((low, high),)):
        left, right = knots[-1], max(vertex.point[1] for vertex in cell.vertices)
        left_value, right_value = values[-1], evaluate_term(right)
        # The term is affine on the open interval, so two interior points give its limits at both ends.
        first, second = evaluate_term((2 * left + right) / 3), evaluate_term((left + 2 * right) / 3)
        for end, value, limit in (
            (left, left_value, 2 * first - second),
            (right, right_value, 2 * second - first),
        ):
            if value != limit:
                raise BadInput(f"{location} must be continuous, but jumps at x = {abbreviate_rational(end)}")
        slope = (right_value - left_value) / (right - left)
        if slope == previous_slope:
            del knots[-1], values[-1]
        knots.append(right)
        values.append(right_value)
        previous_slope = slope
    return tuple(knots), tuple(values)
