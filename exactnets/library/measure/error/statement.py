"""The distance of a network from its targets on a box."""

from collections.abc import Sequence
from fractions import Fraction

from exactnets.library.measure.definitions.bounds import (
    PARAMETERS,
    add_enclosure_conditions,
    begin_measurement,
    read_point_in_box,
)
from exactnets.trusted.analysis.distance import Distance
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.validators import (
    Box,
    allow_none,
    expect_integer,
    expect_list,
    parse_positive,
    parse_string,
)
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.prove import MAX_TOKENS
from exactnets.trusted.specification.statement import Parameter, Statement

DEFAULT_TOLERANCE = "1/50"

read_token_count = allow_none(expect_integer(1, MAX_TOKENS))


def read_norm(value: object, location: str) -> int | str:
    """Parse the exponent of a norm: 1, 2 or "inf"."""
    spelling = str(value).strip().lower().removesuffix(".0")
    if spelling not in ("1", "2", "inf", "infinity", "oo"):
        raise BadInput(f'{location} must be 1, 2 or "inf", but is {quote_value(value)}')
    return int(spelling) if spelling.isdigit() else "inf"


def encode_claims(
    problem: Problem,
    box: Box,
    low: Fraction,
    high: Fraction | None,
    targets: Sequence[str],
    p: int | str,
    tolerance: Fraction,
    T: int | None,
) -> None:
    network = begin_measurement(problem, box, low, high)
    distance = Distance(network, targets, box, p if isinstance(p, int) else None, T)
    proved_low, proved_high = distance.replay_tree(problem.witness, "witness")
    problem.figures["finished"] = high is not None and high <= (1 + tolerance) * low
    if (raw_point := problem.witness.get("point")) is not None:  # `replay_tree` allows it only for p = inf
        point = read_point_in_box(distance.domain, raw_point, "witness.point")
        proved_low = distance.bound_error_at(point)
        problem.figures["points"] = (point,)
    if p == 2:  # the integral is the square of the error, and t * |t| is increasing
        squared_high = None if high is None else high * abs(high)
        add_enclosure_conditions(
            problem, low * abs(low), squared_high, proved_low, proved_high, " on the square"
        )
    else:
        add_enclosure_conditions(problem, low, high, proved_low, proved_high)


STATEMENT = Statement(
    "The error of a network",
    "On the `box`, the L^p distance of the network from the `targets` is from `low` to `high`. For p = inf "
    "it is the supremum of |y_j - target_j| over all points and outputs, and otherwise the p-th root of the "
    "integral of the sum of |y_j - target_j|^p, over the inputs that vary.",
    [
        *PARAMETERS,
        Parameter("targets", expect_list(parse_string), None, "one expression for each output"),
        Parameter("p", read_norm, None, '1, 2 or "inf"'),
        Parameter(
            "tolerance",
            parse_positive,
            DEFAULT_TOLERANCE,
            "the work is finished if high <= (1 + tolerance) * low",
        ),
        Parameter("T", read_token_count, None, "the number of tokens, for a recurrent network"),
    ],
    encode_claims,
)
