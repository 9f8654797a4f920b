"""The parameters and the conditions that all measurements share: a box, and a lower and an upper bound."""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.rationals import abbreviate_rational, parse_rational
from exactnets.trusted.base.validators import (
    Box,
    Vector,
    allow_none,
    check_length,
    expect_list,
    parse_box,
    parse_vector,
)
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter

type LowerBound = Fraction | int
type UpperBound = Fraction | int | None  # None means unbounded

PARAMETERS = [
    Parameter("box", parse_box, None, "[low, high] for each input"),
    Parameter("low", parse_rational, None, "the lower bound"),
    Parameter("high", allow_none(parse_rational), None, "the upper bound, if there is one"),
]


def begin_measurement(problem: Problem, box: Box, low: Fraction, high: Fraction | None) -> Network:
    """Record `low` and `high` as figures, check the dimension of `box`, and return the measured network."""
    problem.version = 2
    problem.figures |= {"low": low, "high": high, "finished": low == high}
    check_length(box, problem.network.inputs, "box", "[low, high] for each input of the network")
    return problem.network


def add_enclosure_conditions(
    problem: Problem,
    low: Fraction,
    high: UpperBound,
    proved_low: LowerBound,
    proved_high: UpperBound,
    suffix: str = "",
) -> None:
    """Add the sufficient conditions low <= proved_low and proved_high <= high. `suffix` ends their names."""
    name = f"a lower bound of at least {abbreviate_rational(low)}{suffix}"
    problem.add_sufficient_condition(name, low <= proved_low, abbreviate_rational(proved_low))
    if high is None:
        return
    name = f"an upper bound of at most {abbreviate_rational(high)}{suffix}"
    if proved_high is None:
        problem.add_sufficient_condition(name, False, "none")
    else:
        problem.add_sufficient_condition(name, proved_high <= high, abbreviate_rational(proved_high))


def read_point_in_box(box: Box, value: object, location: str) -> Vector:
    """Parse `value` as a point, and raise `BadInput` unless it lies in `box`."""
    point = parse_vector(value, location)
    check_length(point, len(box), location, "one for each input")
    if not all(low <= x <= high for x, (low, high) in zip(point, box, strict=True)):
        raise BadInput(f"{location} must be in the box, but is {quote_value(value)}")
    return point


def read_witness_points(witness: Mapping[str, object], box: Box) -> tuple[Vector, ...]:
    """Parse the two points of `witness`, which must lie in `box`."""
    points = expect_list(partial(read_point_in_box, box))(witness.get("points"), "witness.points")
    check_length(points, 2, "witness.points", "the two that show a bound")
    return points
