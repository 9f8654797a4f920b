"""Proposition A.3: each basic operation is one residual block."""

from fractions import Fraction
from typing import cast

from exactnets.library.resnet.definitions.grid import run_one_neuron_resnet
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational, parse_rational
from exactnets.trusted.base.validators import allow_none, expect_choice
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.residual import ResidualNetwork
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, ParameterValues, Statement


def _get_default_line(parameters: ParameterValues) -> tuple[Fraction, Fraction]:
    """Return the alpha and beta that the parameter c implies, or the defaults if c is None."""
    if parameters["c"] is None:
        return Fraction(-1, 2), Fraction(1)
    return Fraction(1 if parameters["operation"] == "shift" else 0), parameters["c"]


def check_hypotheses(operation: str, c: Fraction | None, alpha: Fraction, beta: Fraction) -> None:
    if c is None and operation == "shift":
        raise BadInput("a shift needs its constant c")
    if c is not None and (alpha, beta) != _get_default_line({"operation": operation, "c": c}):
        raise BadInput(
            f"{operation} by the constant c = {abbreviate_rational(c)} takes no alpha and no beta; "
            "for min or max with a line, leave c out"
        )


def encode_claims(
    problem: Problem, operation: str, c: Fraction | None, alpha: Fraction, beta: Fraction
) -> None:
    (R,), y = run_one_neuron_resnet(problem, 1)
    problem.require_at_most("depth", problem.network.depth, 1)
    output = cast(ResidualNetwork, problem.network).output  # the block alone must compute the operation
    problem.add_sufficient_condition(
        "an output map that is the identity", output.rows == (AffineForm({1: 1}),)
    )
    line = R * alpha + beta
    if operation == "shift":
        problem.add_claim("shift", [], [y.equals(line)])
    else:
        value_above_line, value_below_line = (R, line) if operation == "max" else (line, R)
        problem.add_claim(operation, [line <= R], [y.equals(value_above_line)])
        problem.add_claim(operation, [line >= R], [y.equals(value_below_line)])


STATEMENT = Statement(
    "The basic operations",
    "One residual block with one neuron computes, for every real R: (a) the shift R + c; (b) min{R, c} or "
    "max{R, c}; (c) min{R, alpha*R + beta} or max{R, alpha*R + beta}. An instance is one of these.",
    [
        Parameter("operation", expect_choice("shift", "min", "max"), "max", "shift, min or max"),
        Parameter(
            "c",
            allow_none(parse_rational),
            lambda p: 1 if p["operation"] == "shift" else None,
            "the constant of (a) and (b); none for (c)",
        ),
        Parameter("alpha", parse_rational, lambda p: _get_default_line(p)[0], "the slope in (c)"),
        Parameter("beta", parse_rational, lambda p: _get_default_line(p)[1], "the offset in (c)"),
    ],
    encode_claims,
    check_hypotheses,
)
