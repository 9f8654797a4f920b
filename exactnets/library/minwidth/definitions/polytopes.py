"""The setting of Lemmas 11, 19 and 20: a polytope P, a half-space H, points outside P, and the cap P \\ H."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from operator import mul
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import abbreviate_rational, parse_rational
from exactnets.trusted.base.validators import (
    Vector,
    allow_none,
    check_length,
    expect_distinct,
    expect_integer,
    expect_list,
    parse_matrix,
    parse_object,
    parse_positive,
    parse_vector,
)
from exactnets.trusted.kernel.forms import ZERO, AffineForm, Constraint, compute_dot_product, equate_all
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import SatisfiesConstraints, make_coordinate_forms
from exactnets.trusted.specification.statement import Parameter, ParameterValues

from .narrow_networks import format_vector

MAX_N = 12
MAX_POINTS = 500
MAX_FACETS = 2000


class CapGeometry(NamedTuple):
    """A polytope `P`, a half-space `H` and `points`, in R^n.

    A row (a_1, ..., a_n, b) denotes the half-space a.x + b >= 0. `H` is one row, and `P` has one for each
    facet.
    """

    n: int
    P: Sequence[Vector]
    H: Vector
    points: Sequence[Vector]


def read_geometry(parameters: ParameterValues) -> CapGeometry:
    a = parameters["a"]
    return CapGeometry(len(a), parameters["polytope"], (*a, parameters["b"]), parameters["points"])


def evaluate_half_space(row: Vector, point: Vector) -> Fraction:
    """Return a.x + b at x = `point`, where `row` is (a_1, ..., a_n, b)."""
    return sum(map(mul, row[:-1], point, strict=True), row[-1])


def contains_point(rows: Sequence[Vector], point: Vector) -> bool:
    """Return whether `point` lies in every half-space of `rows`."""
    return all(evaluate_half_space(row, point) >= 0 for row in rows)


def encode_embedded_polytope(rows: Sequence[Vector], dimension: int) -> list[Constraint]:
    """Return constraints on R^dimension's coordinates: the first n satisfy `rows`, and the rest are 0."""
    z = make_coordinate_forms(dimension)
    n = len(rows[0]) - 1
    return [*encode_polytope(rows, z[:n]), *[z_j.equals(0) for z_j in z[n:]]]


def encode_polytope(rows: Sequence[Vector], x: Sequence[AffineForm]) -> list[Constraint]:
    """Return the constraints that `x` lies in every half-space of `rows`."""
    return [compute_dot_product(row[:-1], x) + row[-1] >= 0 for row in rows]


def check_hypotheses(
    polytope: Sequence[Vector], a: Vector, points: Sequence[Vector], n: int | None, **others: object
) -> None:
    """Raise BadInput unless all dimensions agree, `a` is nonzero, and `points` lie outside `polytope`."""
    dimension = len(polytope[0]) - 1
    check_limit(dimension, MAX_N, "coordinates of the polytope")
    check_limit(len(polytope), MAX_FACETS, "rows of the polytope")
    check_length(polytope[0], (n or max(dimension, 1)) + 1, "polytope[0]", "a_1, ..., a_n and b")
    check_length(a, dimension, "a", "one for each coordinate of the polytope")
    if not any(a):
        raise BadInput(f"a must not be zero, but all {len(a)} of its entries are 0")
    for i, point in enumerate(points):
        check_length(point, dimension, f"points[{i}]", "one for each coordinate of the polytope")
        if contains_point(polytope, point):
            raise BadInput(f"points[{i}] must lie outside the polytope, but {format_vector(point)} is in it")


def check_nonempty(problem: Problem, rows: Sequence[Vector], set_name: str) -> None:
    """Check that `witness.fixed` satisfies `rows`. Without that key, note that the set may be empty.

    A claim that a set stays fixed is vacuous if the set is empty.
    """
    if not isinstance(problem.witness, Mapping) or "fixed" not in problem.witness:
        problem.notes.append(f"It is not known whether any point lies in {set_name}.")
        return
    point = parse_vector(problem.witness["fixed"], "witness.fixed")
    check_length(point, len(rows[0]) - 1, "witness.fixed", "one for each coordinate of the polytope")
    if not contains_point(rows, point):
        raise BadInput(f"witness.fixed must lie in {set_name}, but {format_vector(point)} does not")
    problem.version = 2


def state_cap_collapse(
    problem: Problem,
    x: Sequence[AffineForm],
    y: Sequence[AffineForm],
    P: Sequence[Vector],
    H: Vector,
    delta: Fraction,
) -> Vector:
    """State that y = x on the part of P in H, and that y is constant on a fraction `delta` of the cap.

    Return that constant, which is the witness's "image".
    """
    kept_part = [*P, H]
    witness = parse_object(problem.witness, "witness", ["gap", "deep", "image"], ["fixed"])
    check_nonempty(problem, kept_part, "the kept part")
    gap = parse_positive(witness["gap"], "witness.gap")
    deep_point = parse_vector(witness["deep"], "witness.deep")
    new_point = parse_vector(witness["image"], "witness.image")
    check_length(deep_point, len(x), "witness.deep", "one for each input")
    check_length(new_point, len(y), "witness.image", "one for each output")

    embedded_x = [*x, *[ZERO] * (len(y) - len(x))]
    problem.add_claim("the kept part stays fixed", encode_polytope(kept_part, x), equate_all(y, embedded_x))
    S = [*encode_polytope(P, x), compute_dot_product(H[:-1], x) + H[-1] <= -gap]
    problem.add_claim("S goes to one point", S, equate_all(y, new_point))

    # The cap is convex. Contracting it towards one of its points at depth D, by 1 - gap/D, maps it into S.
    D = -evaluate_half_space(H, deep_point)
    is_deep = contains_point(P, deep_point) and D > gap
    problem.add_sufficient_condition(
        "a point of the polytope that is deeper than the gap", is_deep, format_vector(deep_point)
    )
    fraction = (1 - gap / D) ** len(x) if is_deep else Fraction(0)
    found = f"only {abbreviate_rational(fraction)} shown"
    problem.add_sufficient_condition(
        f"a share of at least {abbreviate_rational(delta)} in S", fraction >= delta, found
    )

    is_outside = SatisfiesConstraints(new_point, encode_embedded_polytope(kept_part, len(y)), negated=True)
    problem.add_necessary_condition(
        "the new point outside the kept part", is_outside, format_vector(new_point)
    )
    return new_point


def _read_fraction_below_one(value: object, location: str) -> Fraction:
    if (delta := parse_positive(value, location)) >= 1:
        raise BadInput(f"{location} must be below 1, but is {abbreviate_rational(delta)}")
    return delta


DELTA = Parameter("delta", _read_fraction_below_one, "9/10", "the fraction of the cap that maps to one point")


def create_default_points(n: int) -> list[list[int]]:
    """Return three points outside the unit cube of R^n: one in the default half-space, and two outside it."""
    return [[2] * n, [-1] * n, [-2] + [0] * (n - 1)]


def create_parameters(min_dimension: int, create_points: Callable[[int], object]) -> list[Parameter]:
    """Return the shared parameters. The defaults are the unit cube, sum(x) >= 1/2 and `create_points(n)`."""

    def create_cube_rows(given: ParameterValues) -> list[list[int]]:
        axes = range(given["n"] or 2)
        return [[*[sign * (i == j) for i in axes], int(sign < 0)] for j in axes for sign in (1, -1)]

    def read_rows(value: object, location: str) -> tuple[Vector, ...]:
        rows = parse_matrix(value, location)
        if len(rows[0]) <= min_dimension:
            raise BadInput(
                f"{location} needs n >= {min_dimension}, so at least {min_dimension + 1} entries in a row, "
                f"but has {len(rows[0])}"
            )
        return rows

    return [
        Parameter(
            "n", allow_none(expect_integer(min_dimension, MAX_N)), None, "the dimension; that of the polytope"
        ),
        Parameter(
            "polytope", read_rows, create_cube_rows, "P: a row [a_1, ..., a_n, b] for each side a.x + b >= 0"
        ),
        Parameter(
            "a", parse_vector, lambda given: [1] * (len(given["polytope"][0]) - 1), "H is a.x + b >= 0"
        ),
        Parameter("b", parse_rational, "-1/2", "the offset of H"),
        Parameter(
            "points",
            expect_distinct(expect_list(parse_vector, 0, MAX_POINTS)),
            lambda given: create_points(len(given["a"])),
            "outside P",
        ),
    ]
