"""The cells of an encoder: a grid, or the pieces that a sequence of half-space cuts removes from a box.

The kernel has no notion of volume. It proves that each cell lies in a box, which bounds the cell's diameter,
and the uncovered measure is computed by rational arithmetic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from math import isqrt, prod

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import MAX_BITS, abbreviate_rational, count_bits, parse_rational
from exactnets.trusted.base.validators import (
    Box,
    Vector,
    check_length,
    expect_list,
    parse_box,
    parse_object,
    parse_positive,
    parse_vector,
)
from exactnets.trusted.kernel.forms import (
    FALSE,
    AffineForm,
    Constraint,
    between,
    compute_dot_product,
    constrain_to_box,
)
from exactnets.trusted.specification.problem import Problem, Value

MAX_CELLS = 100_000
MAX_DX = 64


@dataclass(frozen=True)
class HalfSpaceCut:
    """A cut that keeps the half-space a.x + b >= 0.

    The witness claims that `box` contains the removed piece.
    """

    a: Vector
    b: Fraction
    box: Box
    gap: Fraction = Fraction(0)  # the cell is the part of the piece where a.x + b <= -gap

    def to_json(self) -> dict[str, object]:
        data: dict[str, object] = {"a": self.a, "b": self.b, "box": self.box}
        if self.gap:
            data["gap"] = self.gap
        return data


@dataclass(frozen=True)
class EncoderCells:
    """Cell i lies in `boxes[i]`, and the cells cover all of `domain` but at most `uncovered_fraction` of it.

    Both hold only once the claims and side conditions of `state_cells` do. One of `axes` and `cuts` is empty.
    """

    domain: Box
    axes: Sequence[Box]
    cuts: Sequence[HalfSpaceCut]
    boxes: Sequence[Box]
    uncovered_fraction: Fraction


def require_witness(problem: Problem) -> Value:
    """Return `problem.witness`, or raise BadInput if there is none."""
    if problem.witness is None:
        raise BadInput("this result is stated in terms of cells, so a given network needs a witness too")
    return problem.witness


def read_nondegenerate_box(value: object, location: str) -> Box:
    """Read a box whose sides all have positive length."""
    sides = parse_box(value, location)
    for j, (low, high) in enumerate(sides):
        if low == high:
            raise BadInput(f"{location}[{j}] must have low < high, but both are {abbreviate_rational(low)}")
    return sides


def read_cuts(value: object, location: str, dimension: int, *, with_gaps: bool) -> tuple[HalfSpaceCut, ...]:
    """Read a list of cuts in R^dimension. Each has the key "gap" if and only if `with_gaps` is true."""
    keys = ["a", "b", "box", "gap"] if with_gaps else ["a", "b", "box"]

    def read_cut(value: object, location: str) -> HalfSpaceCut:
        data = parse_object(value, location, keys)
        a = parse_vector(data["a"], f"{location}.a")
        piece_box = parse_box(data["box"], f"{location}.box")
        check_length(a, dimension, f"{location}.a", "one for each coordinate")
        check_length(piece_box, dimension, f"{location}.box", "one for each coordinate")
        if not any(a):
            raise BadInput(f"{location}.a must not be zero, but all {len(a)} of its entries are 0")
        gap = parse_positive(data["gap"], f"{location}.gap") if with_gaps else Fraction(0)
        return HalfSpaceCut(a, parse_rational(data["b"], f"{location}.b"), piece_box, gap)

    return expect_list(read_cut, limit=MAX_CELLS)(value, location)


def _sum_bounded(terms: Sequence[Fraction]) -> Fraction:
    """Return the sum of `terms`, or raise BadInput as soon as a partial sum exceeds MAX_BITS."""
    total = Fraction(0)
    for term in terms:
        total += term
        check_limit(count_bits(total), MAX_BITS, "bits in the measure of the cells")
    return total


def read_cells(value: object, location: str, domain: Box) -> EncoderCells:
    """Read `{"axes": ...}` or `{"cuts": ...}`. Every side of `domain` must have positive length."""
    data = parse_object(value, location, [], ["axes", "cuts"])
    if len(data) != 1:
        raise BadInput(f'{location} needs either "axes" or "cuts", but has {len(data)} keys')
    side_lengths = [high - low for low, high in domain]

    if "cuts" in data:
        cuts = read_cuts(data["cuts"], f"{location}.cuts", len(domain), with_gaps=True)
        # A line along axis j intersects the slab -gap < a.x + b < 0 in a length of at most gap/|a_j|.
        slab_fractions = [
            cut.gap / max(abs(a_j) * length for a_j, length in zip(cut.a, side_lengths, strict=True))
            for cut in cuts
        ]
        return EncoderCells(domain, (), cuts, [cut.box for cut in cuts], _sum_bounded(slab_fractions))

    axes = expect_list(parse_box)(data["axes"], f"{location}.axes")
    check_length(axes, len(domain), f"{location}.axes", "one for each input")
    check_limit(prod(map(len, axes)), MAX_CELLS, f"cells in {location}")
    covered_fractions = [
        _sum_bounded([high - low for low, high in axis]) / length
        for axis, length in zip(axes, side_lengths, strict=True)
    ]
    return EncoderCells(domain, axes, (), list(product(*axes)), Fraction(1) - prod(covered_fractions))


def state_piece_boxes(
    problem: Problem, cuts: Sequence[HalfSpaceCut], x: Sequence[AffineForm], K_0: Sequence[Constraint]
) -> list[list[Constraint]]:
    """Claim that each cut's box contains its piece. Return the remainders K_0, ..., K_m as constraints on x.

    K_i is the part of K_0 where m_i >= 0, and m_i is the minimum of a.x + b over the first i cuts.
    """
    K = [list(K_0)]
    m = None
    for i, cut in enumerate(cuts, 1):
        height = compute_dot_product(cut.a, x) + cut.b
        problem.add_claim(
            f"the box of piece {i}", [*K[-1], height < 0], constrain_to_box(x, cut.box), role="support"
        )
        m = problem.define_variable(f"m{i}", height if m is None else problem.circuit.add_minimum(m, height))
        K.append([*K_0, m >= 0])
    return K


def are_intervals_separated(axes: Sequence[Box]) -> bool:
    """Return whether the intervals of each axis increase, with a gap between each two."""
    return all(left[1] < right[0] for axis in axes for left, right in pairwise(axis))


def _state_grid_cells(
    problem: Problem, cells: EncoderCells, x: Sequence[AffineForm]
) -> list[list[Constraint]]:
    is_disjoint = are_intervals_separated(cells.axes)
    found = "" if is_disjoint else "intervals that intersect, or are out of order"
    problem.add_sufficient_condition("disjoint cells", is_disjoint, found)

    is_inside = all(
        low <= axis[0][0] and axis[-1][1] <= high
        for axis, (low, high) in zip(cells.axes, cells.domain, strict=True)
    )
    found = "" if is_inside else "an interval that extends past the domain"
    problem.add_sufficient_condition("cells inside the domain", is_inside, found)

    slabs = [[between(low, x_j, high) for low, high in axis] for x_j, axis in zip(x, cells.axes, strict=True)]
    return [[constraint for slab in cell for constraint in slab] for cell in product(*slabs)]


def _state_cut_cells(
    problem: Problem, cells: EncoderCells, x: Sequence[AffineForm]
) -> list[list[Constraint]]:
    # Cut i has a.x + b < 0 on cell i and a.x + b >= 0 on every later cell, so the cells are disjoint. Since
    # K_m is empty, each point lies in a piece, and so in a cell or in a slab.
    *K, K_m = state_piece_boxes(problem, cells.cuts, x, constrain_to_box(x, cells.domain))
    problem.add_claim("the cuts leave nothing", K_m, [FALSE], role="support")
    return [
        [*K_i, compute_dot_product(cut.a, x) + cut.b <= -cut.gap]
        for K_i, cut in zip(K, cells.cuts, strict=True)
    ]


def state_cells(problem: Problem, cells: EncoderCells, x: Sequence[AffineForm]) -> list[list[Constraint]]:
    """State that the cells are disjoint and as `EncoderCells` describes.

    Return each cell as constraints on x.
    """
    if cells.axes:
        return _state_grid_cells(problem, cells, x)
    return _state_cut_cells(problem, cells, x)


def compute_squared_diameter(sides: Box) -> Fraction:
    return sum([(high - low) ** 2 for low, high in sides], Fraction(0))


def check_diameters(problem: Problem, boxes: Sequence[Box], alpha: Fraction) -> None:
    """Add the sufficient condition that each of `boxes` has diameter at most `alpha`."""
    largest = max(map(compute_squared_diameter, boxes))
    found = f"a box whose squared diameter is {abbreviate_rational(largest)}"
    problem.add_sufficient_condition(
        f"diameters at most {abbreviate_rational(alpha)}", largest <= alpha**2, found
    )


def check_covered_measure(problem: Problem, cells: EncoderCells, beta: Fraction) -> None:
    """Add the sufficient condition that the cells cover at least the fraction 1 - beta of their domain."""
    found = f"only {abbreviate_rational(1 - cells.uncovered_fraction)} accounted for"
    problem.add_sufficient_condition(
        f"cells of measure at least {abbreviate_rational(1 - beta)}", cells.uncovered_fraction <= beta, found
    )


def choose_default_diameter(dx: int) -> Fraction:
    """Return a diameter below that of the unit cube in R^dx, but large enough that few cells are needed."""
    if dx <= 3:
        return Fraction(3, 4) if dx <= 2 else Fraction(7, 5)
    return Fraction(isqrt(10_000 * dx - 5000), 100)
