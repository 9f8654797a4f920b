"""The piecewise constant functions of Definition A.1, and the clauses that B.1, B.3 and C.1 share."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise, product
from math import prod
from typing import TypeGuard

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import abbreviate_rational, parse_rational
from exactnets.trusted.base.validators import (
    Box,
    Vector,
    check_length,
    expect_increasing,
    expect_list,
    parse_positive,
)
from exactnets.trusted.kernel.forms import AffineForm, between, constrain_to_box
from exactnets.trusted.specification.problem import ClaimRole, Problem, Value
from exactnets.trusted.specification.statement import Parameter

MAX_AXES = 40
MAX_CELLS = 100_000

Knots = Sequence[Vector]  # one increasing vector for each axis
NestedValues = Value  # a Fraction, or a tuple of these


def _is_list(value: object) -> TypeGuard[Sequence[object]]:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def read_grid_knots(value: object, location: str) -> Knots:
    """Parse a list of increasing knots for each axis. For a single axis, the outer list is optional."""
    if _is_list(value) and len(value) and not _is_list(value[0]):
        value = [expect_increasing(2)(value, location)]
    knots = expect_list(expect_increasing(2), limit=MAX_AXES)(value, location)
    check_limit(prod(len(axis) - 1 for axis in knots), MAX_CELLS, "cells")
    return knots


def read_nested_values(value: object, location: str, depth: int = 0) -> NestedValues:
    """Parse a number, or lists of numbers that are nested to any depth up to `MAX_AXES`."""
    if not _is_list(value):
        return parse_rational(value, location)
    check_limit(depth + 1, MAX_AXES, "levels of lists in the values")
    return expect_list(
        lambda entry, entry_location: read_nested_values(entry, entry_location, depth + 1), limit=MAX_CELLS
    )(value, location)


def flatten_values(
    values: NestedValues, knots: Knots, location: str = "values", axis: int = 0
) -> list[Fraction]:
    """Return `values` in the order of `enumerate_cells`. They must have the grid's shape."""
    if axis == len(knots):
        if isinstance(values, tuple):
            raise BadInput(f"{location} must be a number, but is a list: the knots have no axis {axis + 1}")
        return [values]
    if not isinstance(values, tuple):
        raise BadInput(
            f"{location} must be a list, with one entry for each cell of axis {axis + 1}"
            f", but is {abbreviate_rational(values)}"
        )
    check_length(values, len(knots[axis]) - 1, location, f"one for each cell of axis {axis + 1}")
    return [
        h for i, part in enumerate(values) for h in flatten_values(part, knots, f"{location}[{i}]", axis + 1)
    ]


def nest_values(values: Sequence[object], knots: Knots) -> NestedValues:
    """Return the flat `values` in the shape of the grid. This is the inverse of `flatten_values`."""
    for axis in knots[:0:-1]:
        values = [tuple(values[i : i + len(axis) - 1]) for i in range(0, len(values), len(axis) - 1)]
    return tuple(values)


def enumerate_cells(knots: Knots, delta: Fraction = Fraction(0)) -> Iterator[Box]:
    """Yield the delta-interior of each cell, in row-major order."""
    return product(*[[(a + delta, b - delta) for a, b in pairwise(axis)] for axis in knots])


def get_cell_names(knots: Knots) -> list[str]:
    numbers = map(", ".join, product(*[map(str, range(1, len(axis))) for axis in knots]))
    return [f"cell {number}" if len(knots) == 1 else f"cell ({number})" for number in numbers]


def compute_min_cell_width(knots: Knots) -> Fraction:
    return min(b - a for axis in knots for a, b in pairwise(axis))


def check_delta(axis: Vector, delta: Fraction, location: str) -> None:
    """Raise `BadInput` unless 2*delta is below the width of every cell of `axis`."""
    width, k = min((b - a, k) for k, (a, b) in enumerate(pairwise(axis)))
    if 2 * delta >= width:
        raise BadInput(
            f"2*delta = {abbreviate_rational(2 * delta)} must be below the width of the narrowest cell, "
            f"but {location}[{k + 1}] - {location}[{k}] = {abbreviate_rational(width)}"
        )


def check_grid_hypotheses(knots: Knots, values: NestedValues, delta: Fraction) -> None:
    flatten_values(values, knots)
    for i, axis in enumerate(knots):
        check_delta(axis, delta, f"knots[{i}]")


def run_one_neuron_resnet(problem: Problem, d: int) -> tuple[list[AffineForm], AffineForm]:
    """Require the paper's "ResNet with one neuron in each block" from R^d to R, and return its x and y.

    Every network of the kind "resnet" has that shape, because its parser rejects any other.
    """
    network = problem.expect_network(d, 1, "resnet")
    x = problem.add_inputs(d)
    return x, problem.run_network(network, x)[0]


def claim_plateaus(
    problem: Problem,
    x: Sequence[AffineForm],
    y: AffineForm,
    knots: Knots,
    values: Sequence[Fraction],
    delta: Fraction,
    role: ClaimRole = "claim",
) -> None:
    """Claim that y is 0 outside the grid, whose cells are half-open, and has its value inside each cell."""
    for x_i, axis in zip(x, knots, strict=True):
        for side in (x_i < axis[0], x_i >= axis[-1]):
            problem.add_claim("zero outside", [side], [y.equals(0)], role)
    for name, interior, value in zip(
        get_cell_names(knots), enumerate_cells(knots, delta), values, strict=True
    ):
        problem.add_claim(name, constrain_to_box(x, interior), [y.equals(value)], role)


def compute_band_measure(knots: Knots, delta: Fraction) -> Fraction:
    """Return the measure of the part of the grid that lies in no cell's delta-interior."""
    grid_volume = prod(axis[-1] - axis[0] for axis in knots)
    return Fraction(grid_volume - prod(axis[-1] - axis[0] - 2 * delta * (len(axis) - 1) for axis in knots))


def claim_step_function(
    problem: Problem, knots: Knots, values: Sequence[Fraction], delta: Fraction, role: ClaimRole = "claim"
) -> Fraction:
    """Claim the clauses of B.1 and C.1, and return the bound that they give on the integral of |R - h|.

    R and h differ in the bands alone, and there by at most 2H. For d = 1 that makes 4 M delta H.
    """
    x, y = run_one_neuron_resnet(problem, len(knots))
    H = max(map(abs, values))
    claim_plateaus(problem, x, y, knots, values, delta, role)
    problem.add_claim("the bound", [], between(-H, y, H), role)
    return 2 * H * compute_band_measure(knots, delta)


def create_default_values(knots: Knots) -> NestedValues:
    """Return values for the grid that include both signs, a zero and duplicates."""
    pattern = ("1/2", -1, 2, 0, "1/2")
    return nest_values([pattern[k % 5] for k in range(prod(len(axis) - 1 for axis in knots))], knots)


def create_uniform_knots(values: NestedValues) -> list[list[Fraction]]:
    """Return the knots of a uniform grid on the unit cube with the shape of `values`."""
    knots, values = [], read_nested_values(values, "values")
    while isinstance(values, tuple):
        knots.append([Fraction(k, len(values)) for k in range(len(values) + 1)])
        values = values[0]
    return knots or [[Fraction(0), Fraction(1)]]


PARAMETERS = [
    Parameter(
        "knots",
        read_grid_knots,
        lambda p: (
            create_uniform_knots(p["values"]) if "values" in p else [[0, "1/4", 1], [0, "1/3", "1/2", 1]]
        ),
        "an increasing list for each axis",
    ),
    Parameter(
        "values",
        read_nested_values,
        lambda p: create_default_values(p["knots"]),
        "h on each cell; first axis outermost",
    ),
    Parameter(
        "delta", parse_positive, lambda p: compute_min_cell_width(p["knots"]) / 8, "1/8 of the narrowest cell"
    ),
]
