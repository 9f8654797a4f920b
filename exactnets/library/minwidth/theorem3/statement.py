"""Theorem 3: width dy is not enough for uniform approximation, where dx < dy <= 2*dx."""

from fractions import Fraction
from typing import NamedTuple

from exactnets.library.minwidth.definitions.geometry import is_in_box
from exactnets.library.minwidth.definitions.monotonicity import check_relu_or_leaky_relu
from exactnets.library.minwidth.definitions.narrow_networks import (
    check_width_below,
    format_vector,
    require_hidden_layer,
)
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Box, check_length, parse_object, parse_vector
from exactnets.trusted.kernel.forms import ZERO, constrain_to_box
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import (
    SatisfiesConstraints,
    evaluate_network_output,
    make_coordinate_forms,
)
from exactnets.trusted.specification.statement import Statement

THIRD = Fraction(1, 3)


class TargetRegion(NamedTuple):
    """A box on which the paper's f* is an affine map."""

    name: str
    box: Box
    target: AffineMap


def list_target_regions(dx: int, dy: int) -> list[TargetRegion]:
    """Return the regions D1 and D2, each with the paper's f* on it."""
    r = dy - dx
    x = make_coordinate_forms(dx)
    one = Fraction(1)
    D1 = ((Fraction(0), THIRD),) * dx
    D2 = ((2 * THIRD, one),) * r + ((one, one),) * (dx - r)
    return [
        TargetRegion("D1", D1, AffineMap(dx, (*[1 - 6 * x_i for x_i in x], *[ZERO] * r))),
        TargetRegion("D2", D2, AffineMap(dx, (*[ZERO] * dx, *[6 * x_i - 5 for x_i in x[:r]]))),
    ]


def require_narrow_network(network: Network) -> DenseNetwork:
    """Return `network`, or raise BadInput unless it satisfies the theorem's hypotheses."""
    f = require_hidden_layer(network)
    if not f.inputs < f.outputs <= 2 * f.inputs:
        raise BadInput(f"the network must have dx < dy <= 2*dx, but has dx = {f.inputs} and dy = {f.outputs}")
    check_width_below(f, f.outputs + 1, "dy + 1")
    check_relu_or_leaky_relu(f)
    return f


def encode_claims(problem: Problem) -> None:
    f = require_narrow_network(problem.network)
    x = parse_vector(parse_object(problem.witness, "witness", ["point"])["point"], "witness.point")
    check_length(x, f.inputs, "witness.point", "one for each input")
    regions = list_target_regions(f.inputs, f.outputs)
    region = next((region for region in regions if is_in_box(x, region.box)), None)  # they are disjoint
    problem.add_sufficient_condition("a point of D1 or D2", region is not None, format_vector(x))
    if region is None:
        return
    y, target = evaluate_network_output(f, x), region.target.evaluate_at(x)
    i = max(range(f.outputs), key=lambda i: abs(y[i] - target[i]))
    error = abs(y[i] - target[i])
    within_third = constrain_to_box(
        make_coordinate_forms(f.outputs), [(t - THIRD, t + THIRD) for t in target]
    )
    problem.add_sufficient_condition(
        "an error above 1/3", SatisfiesConstraints(y, within_third, negated=True), abbreviate_rational(error)
    )
    problem.figures |= {"point": x, "error": error}
    problem.notes.append(
        f"At x = {format_vector(x)} in {region.name}, y{i + 1} is {abbreviate_rational(y[i])} "
        f"and the target is {abbreviate_rational(target[i])}."
    )


STATEMENT = Statement(
    "Width dy is not enough for uniform approximation",
    "Take a ReLU or Leaky-ReLU `network` of width at most dy, where dx < dy <= 2*dx, and put r = dy - dx. "
    "Let f*(x) be (1 - 6*x_1, ..., 1 - 6*x_dx, 0, ..., 0) on D1 = [0, 1/3]^dx, and "
    "(0, ..., 0, 6*x_1 - 5, ..., 6*x_r - 5) on D2 = [2/3, 1]^r x {1}^(dx-r). At some point of D1 or D2, some "
    "output differs from f* by more than 1/3.",
    [],
    encode_claims,
)
