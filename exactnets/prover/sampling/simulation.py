"""Exact evaluation of a circuit at a batch of points.

A variable's values are stored as one affine form, whose coefficient i is the value at point i. One
substitution therefore evaluates a gate's argument at all points.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import gcd, lcm
from random import Random

from exactnets.prover.circuits.cone_of_influence import collect_fanin
from exactnets.prover.circuits.input_box import InputBox
from exactnets.prover.lra.simplex import eliminate_variable
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row
from exactnets.trusted.kernel.rules import Sequent

GRID_SIZE = 4093  # a prime, so that points miss the usual breakpoints
UNBOUNDED_RADII = (1, 4, 16, 2, 256)  # the range of an input with no bound, cycled from point to point


def _interpolate_interval(
    weight: Fraction, low: Fraction | None, high: Fraction | None, radius: int
) -> Fraction:
    """Map `weight` in (0, 1) into the interval, where `radius` stands in for a missing bound."""
    if low is None:
        return (2 * weight - 1) * radius if high is None else high - weight * radius
    return low + weight * (radius if high is None else high - low)


def sample_points(circuit: Circuit, box: InputBox, count: int, seed: int = 0) -> list[list[Fraction]]:
    """Return `count` seeded points of `box`.

    Every second one is near the diagonal, where maxima can be low.
    """
    generator, points = Random(seed), []
    domains = [(circuit.kinds[v], *box.get_interval(v)) for v in circuit.inputs]
    for index in range(count):
        span = GRID_SIZE // 8 if index % 2 else GRID_SIZE - 1
        radius = UNBOUNDED_RADII[index % len(UNBOUNDED_RADII)]
        offset, point = generator.randint(1, GRID_SIZE - span), []
        for kind, low, high in domains:
            x = _interpolate_interval(
                Fraction(offset + generator.randrange(span), GRID_SIZE), low, high, radius
            )
            point.append(Fraction(round(x)) if kind is GateKind.INTEGER else x)
        points.append(point)
    return points


class Simulation:
    """Evaluates forms without products at `points`, and caches each gate's values."""

    def __init__(self, circuit: Circuit, points: list[list[Fraction]]) -> None:
        self.circuit, self.points = circuit, points
        self._values: dict[int, AffineForm] = {}

    def add_point(self, point: list[Fraction]) -> None:
        self.points.append(point)
        self._values.clear()

    def _load_inputs(self) -> None:
        self._values[0] = AffineForm(dict.fromkeys(range(len(self.points)), 1))
        for variable, column in zip(self.circuit.inputs, zip(*self.points, strict=True), strict=True):
            denominator = lcm(*[x.denominator for x in column])
            row = {i: x.numerator * (denominator // x.denominator) for i, x in enumerate(column) if x}
            self._values[variable] = AffineForm(row, denominator)

    def _apply_gate(self, kind: GateKind, z: AffineForm) -> AffineForm:
        if kind is GateKind.RELU:
            return AffineForm({i: c for i, c in z.row.items() if c > 0}, z.denominator)
        if kind is GateKind.STEP:
            return AffineForm({i: 1 for i in range(len(self.points)) if z.row.get(i, 0) >= 0})
        if kind is GateKind.FLOOR:
            return AffineForm({i: n for i, c in z.row.items() if (n := c // z.denominator)})
        return z

    def evaluate_expression(self, form: AffineForm) -> AffineForm:
        """Return the values of `form`, as a form whose coefficient i is the value at point i."""
        circuit, values = self.circuit, self._values
        if not values:
            self._load_inputs()
        for gate in collect_fanin(circuit, [v for v in form.row if v not in values], values):
            values[gate] = self._apply_gate(
                circuit.kinds[gate], circuit.arguments[gate].substitute_forms(values)
            )
        return form.substitute_forms(values)

    def find_satisfying_points(self, constraint: Constraint) -> set[int]:
        """Return the indices of the points at which `constraint` holds."""
        row, relation = self.evaluate_expression(AffineForm(constraint.row)).row, constraint.relation
        zeros = set() if relation == ">" else set(range(len(self.points))) - row.keys()
        return zeros if relation == "=" else zeros | {i for i, c in row.items() if c > 0}

    def holds_everywhere(self, constraint: Constraint) -> bool:
        return len(self.find_satisfying_points(constraint)) == len(self.points)

    def find_counterexample(self, sequent: Sequent) -> Counterexample | None:
        """Return the first point that violates `sequent`, if any does."""
        indices = set(range(len(self.points)))
        violating = indices - indices.intersection(*map(self.find_satisfying_points, sequent.conclusions))
        for premise in sequent.premises:
            violating = violating and violating & self.find_satisfying_points(premise)
        return Counterexample(self.points[min(violating)]) if violating else None

    def find_linear_relations(self, variables: Sequence[int]) -> Iterator[Row]:
        """Yield a row that is 0 at all points for each of `variables` that is linear in earlier ones."""
        pivots: list[tuple[int, Row]] = []
        for variable in variables:
            values = self.evaluate_expression(AffineForm({variable: 1}))
            row = {**values.row, ~variable: values.denominator}
            for key, pivot_row in pivots:
                row = eliminate_variable(row, pivot_row, key) if key in row else row
            if (key := max(row)) >= 0:
                pivots.append((key, row))
            else:
                divisor = gcd(*row.values())
                yield {~key: c // divisor for key, c in row.items()}
