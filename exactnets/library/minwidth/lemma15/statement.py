"""Lemma 15: width 2 gives any continuous piecewise-linear function on an interval."""

from fractions import Fraction

from exactnets.library.minwidth.definitions.defaults import choose_default_knots, repeat_to_length
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.validators import (
    Vector,
    allow_none,
    check_length,
    expect_increasing,
    parse_interval,
    parse_string,
    parse_vector,
)
from exactnets.trusted.kernel.forms import FALSE, between
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement
from exactnets.trusted.syntax.lowering import Lowering
from exactnets.trusted.syntax.parser import limit_recursion, parse_expression

Interval = tuple[Fraction, Fraction]


def check_hypotheses(
    target: str | None, interval: Interval | None, knots: Vector | None, values: Vector | None
) -> None:
    if target is None and interval is None and knots is not None and values is not None:
        check_length(values, len(knots), "values", "one for each knot")
    elif target is None or interval is None or knots is not None or values is not None:
        raise BadInput(
            "give either knots and values, or a target and its interval"
            f"; found target = {quote_value(target)}, interval = {quote_value(interval)}, "
            f"knots = {quote_value(knots)}, values = {quote_value(values)}"
        )


def encode_claims(
    problem: Problem, target: str | None, interval: Interval, knots: Vector, values: Vector
) -> None:
    (x,), (y,) = problem.run_relu_network(1, 1, width=2)
    if target is None:
        for k in range(1, len(knots)):
            slope = (values[k] - values[k - 1]) / (knots[k] - knots[k - 1])
            line = (x - knots[k - 1]) * slope + values[k - 1]
            problem.add_claim(f"piece {k}", between(knots[k - 1], x, knots[k]), [y.equals(line)])
        return
    reader = Lowering(problem.circuit, {"x": x, "x1": x}, "target")
    domain = between(interval[0], x, interval[1])
    with limit_recursion("target"):
        pieces = reader.lower_term(parse_expression(target, "target"))
    for case, value in pieces:
        if value is None:
            problem.add_claim("a branch of the target applies", domain + case, [FALSE], role="hypothesis")
        else:
            problem.add_claim("f is the target", domain + case, [y.equals(value)])


STATEMENT = Statement(
    "Piecewise-linear functions",
    "A ReLU network of width 2 equals the function on the whole interval. The function joins the points "
    "(knots[i], values[i]) by straight lines, or is the target.",
    [
        Parameter(
            "target", allow_none(parse_string), None, "an expression in x, in place of knots and values"
        ),
        Parameter(
            "interval",
            allow_none(parse_interval),
            lambda given: None if given["target"] is None else [0, 1],
            "of the target",
        ),
        Parameter(
            "knots",
            allow_none(expect_increasing(2)),
            lambda given: (
                choose_default_knots(given, [0, "1/4", "1/2", 1], 2) if given["target"] is None else None
            ),
            "increasing points",
        ),
        Parameter(
            "values",
            allow_none(parse_vector),
            lambda given: repeat_to_length([0, 1, "-1/2", "1/3"], given["knots"]) if given["knots"] else None,
            "one for each knot",
        ),
    ],
    encode_claims,
    check_hypotheses,
)
