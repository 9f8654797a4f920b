"""Theorem A.2, on an instance: a step function near a target. With C.1, a ResNet near it."""

from fractions import Fraction

from exactnets.library.minwidth.definitions.approximation_goal import (
    ApproximationGoal,
    is_refutation_witness,
    pose_refutation,
)
from exactnets.library.minwidth.definitions.lp_error import bound_error_integral, bound_root, compute_volume
from exactnets.library.minwidth.lemma4 import statement as lemma4
from exactnets.library.minwidth.lemma6.statement import MAX_P
from exactnets.library.resnet.definitions import grid
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import (
    Box,
    check_length,
    expect_integer,
    parse_boolean,
    parse_object,
    parse_positive,
    parse_string,
)
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement

DX, BOX = [parameter for parameter in lemma4.PARAMETERS if parameter.name in ("dx", "box")]


def check_hypotheses(dx: int | None, target: str, box: Box, eps: Fraction, p: int, resnet: bool) -> None:
    check_limit(len(box), grid.MAX_AXES, "inputs")
    lemma4.check_goal_parameters(dx, 1, targets=[target], box=box, eps=eps, p=p)


def encode_claims(
    problem: Problem, target: str, box: Box, eps: Fraction, p: int, resnet: bool, **others: object
) -> None:
    goal = ApproximationGoal("resnet", [target], box, eps, p)
    if resnet and is_refutation_witness(problem):
        pose_refutation(problem, goal)
        return
    witness = parse_object(problem.witness, "witness", ["knots", "values", "parts", *["delta"] * resnet])
    knots = grid.read_grid_knots(witness["knots"], "witness.knots")
    check_length(knots, len(box), "witness.knots", "one list for each input")
    for i, (axis, side) in enumerate(zip(knots, box, strict=True)):
        if (axis[0], axis[-1]) != side:
            raise BadInput(
                f"witness.knots[{i}] must begin and end where the box does"
                f", at {abbreviate_rational(side[0])} and {abbreviate_rational(side[1])}, "
                f"but ranges from {abbreviate_rational(axis[0])} to {abbreviate_rational(axis[-1])}"
            )
    h = grid.flatten_values(
        grid.read_nested_values(witness["values"], "witness.values"), knots, "witness.values"
    )
    parts = expect_integer(1, lemma4.MAX_ENCLOSURES)(witness["parts"], "witness.parts")
    check_limit(len(h) * parts ** len(box), lemma4.MAX_ENCLOSURES, "parts of cells in the witness")

    band_fraction, H = Fraction(0), max(map(abs, h))
    if resnet:  # the ResNet equals h outside the bands, and lies in [-H, H] inside them
        delta = parse_positive(witness["delta"], "witness.delta")
        for i, axis in enumerate(knots):
            grid.check_delta(axis, delta, f"witness.knots[{i}]")
        grid.claim_step_function(problem, knots, h, delta, role="support")
        band_fraction = grid.compute_band_measure(knots, delta) / compute_volume(box)

    # Outside the box both functions are 0, so the error on the box is the error on R^d.
    enclose = lemma4.create_target_enclosure(goal)
    cells = zip(grid.enumerate_cells(knots), [(value,) for value in h], strict=True)
    problem.add_error_bound(
        bound_root(bound_error_integral(enclose, cells, p, box, band_fraction, ((-H, H),), parts), p), eps
    )
    problem.figures["cells"] = len(h)


STATEMENT = Statement(
    "A step function near a target",
    "A step function h on a grid has ||h - f||_p <= eps on all of R^d, where f is the target on the box and "
    "0 outside it. With `resnet`, the same holds of a ResNet with one neuron a block. The paper has p = 1.",
    [
        DX,
        Parameter("target", parse_string, lambda p: f"x1*x{p['dx'] or 1}", "an expression in x1, x2, ..."),
        BOX._replace(default=lambda p: lemma4.choose_default_box({**p, "targets": [p["target"]]})),
        Parameter("eps", parse_positive, "1/20", "the error allowed"),
        Parameter("p", expect_integer(1, MAX_P), 1, "the norm; an integer"),
        Parameter("resnet", parse_boolean, False, "whether to prove it of the ResNet that C.1 makes of h"),
    ],
    encode_claims,
    check_hypotheses,
)
