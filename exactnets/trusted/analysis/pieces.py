"""Partition a box into the half-open polytopes on which a network is affine."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from math import floor, isqrt, lcm
from operator import and_
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm, Row
from exactnets.trusted.networks.network import Network

MAX_FREE_DIMENSIONS = 12  # of a box that is partitioned, which then has 2^12 vertices


class PolytopeVertex(NamedTuple):
    """`point` starts with the constant 1. Bit i of `facets` is set if inequality i is tight there."""

    point: Vector
    facets: int


def compute_centroid(vertices: Sequence[PolytopeVertex]) -> Vector:
    """Return the mean of `vertices`. An inequality is tight there exactly if it is tight at all of them."""
    columns = zip(*[vertex.point for vertex in vertices], strict=True)
    return tuple(sum(column, Fraction(0)) / len(vertices) for column in columns)


class HalfOpenPolytope(NamedTuple):
    """The convex hull of `vertices`, without the facets in the bit mask `open_facets`. It is never empty.

    It is defined by `facet_count` inequalities. `is_full_dimensional` is relative to the enclosing box.
    """

    vertices: Sequence[PolytopeVertex]
    facet_count: int
    open_facets: int = 0
    is_full_dimensional: bool = True

    def select_face(self, form: AffineForm, value: Fraction) -> list[PolytopeVertex]:
        """Return the vertices at which `form` equals `value`, which must be its minimum or its maximum."""
        return [vertex for vertex in self.vertices if form.evaluate_at(vertex.point) == value]

    def intersects_face(self, face: Sequence[PolytopeVertex]) -> bool:
        """Return whether the polytope contains a point of `face`. If so, it contains the centroid."""
        return not reduce(and_, [vertex.facets for vertex in face], self.open_facets)

    def split_by_sign(self, form: AffineForm) -> tuple[HalfOpenPolytope, HalfOpenPolytope]:
        """Return the subsets where `form` < 0 and where `form` >= 0. Both must be non-empty."""
        new_facet = 1 << self.facet_count
        evaluated = [(vertex, form.evaluate_at(vertex.point)) for vertex in self.vertices]
        below = [pair for pair in evaluated if pair[1] < 0]
        above = [pair for pair in evaluated if pair[1] > 0]
        boundary = [
            PolytopeVertex(vertex.point, vertex.facets | new_facet)
            for vertex, value in evaluated
            if not value
        ]
        for (u, a), (v, b) in product(below, above):
            # An edge lies on at least d - 1 facets, and no third vertex lies on all of those.
            shared = u.facets & v.facets
            may_be_edge = shared.bit_count() >= len(u.point) - 2
            if may_be_edge and sum(w.facets & shared == shared for w in self.vertices) == 2:
                t = a / (a - b)
                crossing = tuple(p + t * (q - p) for p, q in zip(u.point, v.point, strict=True))
                boundary.append(PolytopeVertex(crossing, shared | new_facet))
        return (
            HalfOpenPolytope(
                [vertex for vertex, _ in below] + boundary,
                self.facet_count + 1,
                self.open_facets | new_facet,
                self.is_full_dimensional,
            ),
            HalfOpenPolytope(
                [vertex for vertex, _ in above] + boundary,
                self.facet_count + 1,
                self.open_facets,
                self.is_full_dimensional and bool(above),
            ),
        )


def count_free_dimensions(box: Box) -> int:
    return sum(low < high for low, high in box)


def make_box_polytope(box: Box) -> HalfOpenPolytope:
    check_limit(
        count_free_dimensions(box),
        MAX_FREE_DIMENSIONS,
        "non-degenerate sides of a box that is partitioned into pieces",
    )
    endpoints = [{low: 1, high: 2} if low < high else {low: 3} for low, high in box]  # endpoint -> facet bits
    vertices = [
        PolytopeVertex((Fraction(1), *point), sum(endpoints[i][x] << 2 * i for i, x in enumerate(point)))
        for point in product(*endpoints)
    ]
    return HalfOpenPolytope(vertices, 2 * len(box))


class AffinePiece(NamedTuple):
    """On `cell`, the network equals the forms `outputs`, in which variable i is the non-fixed input i."""

    cell: HalfOpenPolytope
    outputs: list[AffineForm]

    def find_differences(self, outputs: Sequence[AffineForm]) -> Iterator[Vector]:
        """Yield the vertices where the piece differs from `outputs`. With none, they agree on the cell."""
        differences = [y - z for y, z in zip(self.outputs, outputs, strict=True)]
        return (
            x[1:]
            for x, _ in self.cell.vertices
            if any(difference.evaluate_at(x) for difference in differences)
        )


def _linearize_gate(kind: GateKind, z: AffineForm, cell: HalfOpenPolytope) -> tuple[bool, AffineForm]:
    """Return (True, form) if the non-ReLU gate is affine on `cell`, or (False, form to split by)."""
    if kind is GateKind.LINEAR:
        return True, z
    values = [z.evaluate_at(vertex.point) for vertex in cell.vertices]
    low, high = min(values), max(values)

    def attains_level(level: int) -> bool:
        return high > level or (high == level and cell.intersects_face(cell.select_face(z, high)))

    if kind is GateKind.STEP:
        return (True, ONE) if low >= 0 else (False, z) if attains_level(0) else (True, ZERO)
    if kind is not GateKind.FLOOR:
        raise BadInput(f"a {kind} gate is not piecewise affine")
    if attains_level(floor(low) + 1):
        return False, z - max(floor(low) + 1, floor((low + high) / 2))
    return True, ONE * floor(low)


def clear_denominators(point: Sequence[Fraction]) -> tuple[int, ...]:
    """Return `point` multiplied by the least common denominator of its entries."""
    denominator = lcm(*[entry.denominator for entry in point])
    return tuple([entry.numerator * (denominator // entry.denominator) for entry in point])


def _linearize_relu(z: AffineForm, integer_vertices: Sequence[Sequence[int]]) -> tuple[bool, AffineForm]:
    """As `_linearize_gate`. Scaling z and the vertices by positive numbers preserves the signs of z."""
    values = [sum([weight * vertex[i] for i, weight in z.row.items()]) for vertex in integer_vertices]
    return (True, ZERO) if max(values) <= 0 else (min(values) >= 0, z)


def select_median_root(rows: Sequence[Row], variable: int) -> int:
    """Return the index of the first of `rows` whose root is the median of a sample of their roots.

    Each row must reference `variable`, and no other variable except the constant.
    """
    sample = sorted(rows[:: isqrt(len(rows))], key=lambda row: Fraction(row.get(0, 0), row[variable]))
    median = sample[len(sample) // 2]
    constant, slope = median.get(0, 0), median[variable]
    return next(i for i, row in enumerate(rows) if row.get(0, 0) * slope == constant * row[variable])


class ResidualCell(NamedTuple):
    """A circuit restricted to `cell`.

    `gates` lists in order each gate that is not yet known to be affine there, with its argument. On `cell`,
    those arguments and `outputs` equal the original ones, and reference only free inputs and `gates`.
    """

    cell: HalfOpenPolytope
    gates: Sequence[tuple[int, AffineForm]]
    outputs: list[AffineForm]


class GateEliminator:
    """Replaces the gates of `circuit` by their affine forms on subsets of `box`. Inputs must precede gates.

    A gate is eliminated on the largest cell where it is affine, so its cost is not repeated in each piece.
    """

    def __init__(self, circuit: Circuit, box: Box) -> None:
        self.circuit, self.box, self.is_line = circuit, box, count_free_dimensions(box) == 1
        self.variables = [AffineForm({variable: 1}) for variable in range(len(circuit))]
        self.forms = self.variables.copy()  # scratch: each pass sets an entry before it reads it
        for index, (low, high) in enumerate(box, 1):
            self.forms[index] = self.variables[index] if low < high else ONE * low
        # Saved witnesses depend on the order of the cells. Within a degenerate cell of a plane, that order
        # depends on which of several equal forms a gate has, so there the gates are eliminated in order.
        self.looks_ahead = self.is_line or {GateKind.STEP, GateKind.FLOOR}.isdisjoint(circuit.kinds)

    def create_root(self, outputs: Sequence[AffineForm], cell: HalfOpenPolytope) -> ResidualCell:
        """Return the whole circuit on `cell`. This must precede any call of `eliminate_gates`."""
        gates = range(len(self.box) + 1, len(self.circuit))
        arguments = [(gate, self.circuit.arguments[gate]) for gate in gates]
        if count_free_dimensions(self.box) < len(self.box):
            arguments = [(gate, z.substitute_forms(self.forms)) for gate, z in arguments]
        return ResidualCell(cell, arguments, [y.substitute_forms(self.forms) for y in outputs])

    def eliminate_gates(self, residual: ResidualCell) -> tuple[ResidualCell, AffineForm | None]:
        """Eliminate gates that are affine on the cell. Also return a form to split by, if a gate remains.

        That form is the first remaining gate's. On a line it is a median one, which balances the recursion
        and gives the same cells, since each breakpoint is still split by the first gate that has it.
        """
        cell, forms, kinds, input_count = residual.cell, self.forms, self.circuit.kinds, len(self.box)
        integer_vertices = [clear_denominators(vertex.point) for vertex in cell.vertices]
        remaining: list[tuple[int, AffineForm]] = []
        splitters: list[AffineForm] = []  # of the first remaining gates, up to one with unknown breakpoints
        eliminated: set[int] = set()
        for gate, z in residual.gates:
            if not z.row.keys().isdisjoint(eliminated):
                z = z.substitute_forms(forms)
            if not remaining or (self.looks_ahead and max(z.row, default=0) <= input_count):
                is_affine, form = (
                    _linearize_relu(z, integer_vertices)
                    if kinds[gate] is GateKind.RELU
                    else _linearize_gate(kinds[gate], z, cell)
                )
                if is_affine:
                    forms[gate] = form
                    eliminated.add(gate)
                    continue
                if len(splitters) == len(remaining) and (kinds[gate] is not GateKind.FLOOR or not remaining):
                    splitters.append(form)
            forms[gate] = self.variables[gate]
            remaining.append((gate, z))
        outputs = [
            y if y.row.keys().isdisjoint(eliminated) else y.substitute_forms(forms) for y in residual.outputs
        ]
        index = 0
        if self.is_line and len(splitters) > 2 and kinds[remaining[0][0]] is not GateKind.FLOOR:
            index = select_median_root([form.row for form in splitters], max(splitters[0].row))
        return ResidualCell(cell, remaining, outputs), splitters[index] if splitters else None


def enumerate_circuit_pieces(
    circuit: Circuit, outputs: Sequence[AffineForm], box: Box, subset: HalfOpenPolytope | None = None
) -> Iterator[AffinePiece]:
    """Yield the cells of `box`, or of its subset `subset`, on which every gate of `circuit` is affine.

    The inputs must precede the gates. If only one input varies, the pieces are in increasing order.
    """
    eliminator = GateEliminator(circuit, box)
    stack = [eliminator.create_root(outputs, subset or make_box_polytope(box))]
    while stack:
        residual, splitter = eliminator.eliminate_gates(stack.pop())
        if splitter is None:
            yield AffinePiece(residual.cell, residual.outputs)
        else:
            halves = residual.cell.split_by_sign(splitter)
            is_increasing = splitter.row[max(splitter.row)] > 0
            stack += [residual._replace(cell=half) for half in (halves[::-1] if is_increasing else halves)]


def enumerate_pieces(
    network: Network, box: Box, subset: HalfOpenPolytope | None = None
) -> Iterator[AffinePiece]:
    """Yield the affine pieces of `network` on `box`, or on its subset `subset`."""
    return enumerate_circuit_pieces(*network.lowered, box, subset)
