"""Default values whose lengths match the parameters that the user gave."""

from collections.abc import Sequence, Sized
from fractions import Fraction

from exactnets.trusted.base.rationals import parse_rational
from exactnets.trusted.base.validators import expect_list
from exactnets.trusted.specification.statement import ParameterValues


def choose_default_knots(
    parameters: ParameterValues, standard_knots: Sequence[object], min_count: int
) -> Sequence[object]:
    """Return `standard_knots`, or evenly spaced knots in [0, 1] if the given values differ in number."""
    if parameters.get("values") is None:
        return standard_knots
    count = len(expect_list(parse_rational, min_count)(parameters["values"], "values"))
    if count == len(standard_knots):
        return standard_knots
    return [Fraction(k, max(count - 1, 1)) for k in range(count)]


def repeat_to_length(pattern: Sequence[object], reference: Sized) -> Sequence[object]:
    """Return `pattern`, cycled or truncated to the length of `reference`."""
    return [pattern[k % len(pattern)] for k in range(len(reference))]
