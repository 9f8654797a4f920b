"""Describe the certified figures of a measurement as sentences."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.checker.verification import Query

MAX_PRINTED_COORDINATES = 12


def _format_point(point: Vector) -> str:
    coordinates = [abbreviate_rational(value) for value in point[:MAX_PRINTED_COORDINATES]]
    if len(point) > MAX_PRINTED_COORDINATES:
        coordinates.append("...")
    return f"({', '.join(coordinates)})"


def _format_decimal(value: Fraction, rounding: str = ROUND_FLOOR) -> str:
    return f"{Context(12, rounding).divide(value.numerator, value.denominator):g}"


def _describe_bounds(quantity: str, low: str, high: str | None, finished: bool) -> str:
    upper = "" if high is None else f", and at most {high}"
    bounds = low if finished and low == high else f"at least {low}{upper}"
    return f"{'The' if finished else 'Not finished: the'} {quantity} is {bounds}."


def describe_measurement(query: Query) -> Iterator[str]:
    """Yield the notes of the proved measurement `query`. Any other query has none."""
    if not query.id.startswith("measure."):
        return
    figures = query.problem.figures
    low, high, finished = figures["low"], figures["high"], figures["finished"]
    upper, points = None if high is None else abbreviate_rational(high), figures.get("points", ())
    match query.id:
        case "measure.output_range":
            subject = "The values run" if finished else "Not finished: all values lie in the span"
            yield f"{subject} from {abbreviate_rational(low)} to {upper}."
            network, output = query.problem.network, query.parameters["output"]
            for value, point in zip(figures["values"], points, strict=True):
                is_attained = value in (network(point) if output is None else [network(point)[output - 1]])
                predicate = (
                    "is attained at" if is_attained else "is not attained: it is only a limit, at a jump at"
                )
                yield f"The value {abbreviate_rational(value)} {predicate} {_format_point(point)}."
        case "measure.lipschitz":
            yield _describe_bounds("Lipschitz constant", abbreviate_rational(low), upper, finished)
            if low > 0:
                yield f"The lower bound is met between {' and '.join(map(_format_point, points))}."
        case "measure.pieces":
            yield _describe_bounds(
                f"number of {figures['counts']}", abbreviate_rational(low), upper, finished
            )
        case "measure.error":
            upper = None if high is None else _format_decimal(high, ROUND_CEILING)
            yield _describe_bounds(f"L^{query.parameters['p']} error", _format_decimal(low), upper, finished)
            yield from (f"The lower bound is met at {_format_point(x)}." for x in points)
