"""The linear region of a network around a point, and the exact maximum of an output on it."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.prover.lra.simplex import Infeasible, solve_inequalities
from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm
from exactnets.trusted.networks.network import Network

CROSSING_STEP = Fraction(1, 2**20)  # relative to a side of the box: the step into the adjacent region


class LinearRegion(NamedTuple):
    """The closed polytope on which no form in `halfspaces` is negative.

    In all forms, variable i is input i.
    """

    halfspaces: list[AffineForm]
    outputs: list[AffineForm]


def find_linear_region(network: Network, box: Box, point: Sequence[Fraction]) -> LinearRegion:
    """Return the part of `box` on which every gate of `network` has the phase that it has at `point`."""
    circuit, outputs = network.lowered
    values = circuit.evaluate_variables(point)
    inputs = [AffineForm({i: 1}) if low < high else ONE * low for i, (low, high) in enumerate(box, 1)]
    halfspaces = [side for x, (low, high) in zip(inputs, box, strict=True) for side in (x - low, high - x)]
    expressions = [ONE, *inputs]
    for gate in range(len(expressions), len(circuit)):
        kind, z, value = (
            circuit.kinds[gate],
            circuit.arguments[gate].substitute_forms(expressions),
            values[gate],
        )
        if kind is GateKind.LINEAR:
            expressions.append(z)
        elif kind is GateKind.FLOOR:
            halfspaces += [z - value, value + 1 - z]
            expressions.append(ONE * value)
        else:
            halfspaces.append(z if value else -z)
            expressions.append(ONE * value if kind is GateKind.STEP else z if value else ZERO)
    halfspaces = [form for form in halfspaces if not form.is_constant]
    return LinearRegion(halfspaces, [y.substitute_forms(expressions) for y in outputs])


def _guess_active_set(
    objective: AffineForm, halfspaces: Sequence[AffineForm], input_count: int
) -> list[AffineForm]:
    """Return the `halfspaces` that are active at the floating-point maximum of `objective`."""
    import highspy

    def normalize_row(form: AffineForm) -> list[float]:
        largest = max(map(abs, form.row.values()), default=1)
        return [form.row.get(i, 0) / largest for i in range(input_count + 1)]

    solver, infinity, columns = highspy.Highs(), highspy.kHighsInf, list(range(input_count))
    solver.silent()
    solver.addVars(input_count, [-infinity] * input_count, [infinity] * input_count)
    solver.changeColsCost(input_count, columns, normalize_row(-objective)[1:])
    for constant, *weights in map(normalize_row, halfspaces):
        solver.addRow(-constant, infinity, input_count, columns, weights)
    solver.run()
    statuses = zip(halfspaces, solver.getBasis().row_status, strict=False)
    return [form for form, status in statuses if status != highspy.HighsBasisStatus.kBasic]


def maximize_on_region(objective: AffineForm, halfspaces: Sequence[AffineForm], box: Box) -> Vector:
    """Return a point of the region at which `objective` is exactly maximal.

    The target value starts at the maximum over `box`, and each Farkas certificate lowers it.
    """
    corner = [high if objective.row.get(i, 0) > 0 else low for i, (low, high) in enumerate(box, 1)]
    active = _guess_active_set(objective, halfspaces, len(box))
    surplus = objective - objective.evaluate_at([Fraction(1), *corner])
    while True:
        rows = [form.row for form in (surplus, *active)]
        if isinstance(outcome := solve_inequalities([(row, False) for row in rows]), Infeasible):
            constant = sum(m * rows[j].get(0, 0) for j, m in outcome.multipliers.items())
            surplus -= Fraction(constant, outcome.multipliers[0] * surplus.denominator)
            continue
        values = outcome.compute_point()
        point = [values.get(i, Fraction(0)) if low < high else low for i, (low, high) in enumerate(box, 1)]
        if not (violated := [form for form in halfspaces if form.evaluate_at([Fraction(1), *point]) < 0]):
            return tuple(point)
        active += violated


def ascend_regions(
    network: Network, box: Box, point: Vector, output_index: int, sign: int
) -> Iterator[Vector]:
    """Yield the maximizer of `sign` times an output on the region of `point`, then on better neighbours."""
    best: Fraction | None = None
    while True:
        region = find_linear_region(network, box, point)
        objective = region.outputs[output_index] * sign
        maximizer = maximize_on_region(objective, region.halfspaces, box)
        value = objective.evaluate_at([Fraction(1), *maximizer])
        if best is not None and value <= best:
            return
        yield maximizer
        best, slopes = value, [objective.row.get(i + 1, 0) for i in range(len(box))]
        point = tuple(
            min(max(x + (high - low) * CROSSING_STEP * ((slope > 0) - (slope < 0)), low), high)
            for x, slope, (low, high) in zip(maximizer, slopes, box, strict=True)
        )
