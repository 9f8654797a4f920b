"""Proposition E.1: a ReLU network no wider than its input is positive nowhere, or on infinite measure."""

from collections.abc import Mapping, Sequence

from exactnets.library.minwidth.definitions.narrow_networks import (
    check_width_below,
    format_vector,
    require_hidden_layer,
)
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import (
    Box,
    Vector,
    check_length,
    expect_choice,
    parse_box,
    parse_object,
    parse_vector,
)
from exactnets.trusted.kernel.forms import AffineForm, constrain_to_box
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem, make_indexed_names
from exactnets.trusted.specification.side_conditions import (
    SatisfiesConstraints,
    make_coordinate_forms,
    make_nonzero_test,
)
from exactnets.trusted.specification.statement import Statement

NOWHERE, ALONG_THE_RAY = "the output is nowhere positive", "the output stays positive along the ray"


def validate_narrow_network(network: Network) -> DenseNetwork:
    """Return `network`, or raise `BadInput` unless it is a dense ReLU network to R of width at most dx."""
    f = require_hidden_layer(network)
    if f.activation.name != "relu":
        raise BadInput(f"the network's activation must be relu, but is {f.activation}")
    if f.outputs != 1:
        raise BadInput(f"the network's number of outputs must be 1, but is {f.outputs}")
    check_width_below(f, f.inputs + 1, "dx + 1")
    return f


def _claim_positive_ray(
    problem: Problem, f: DenseNetwork, x: Sequence[AffineForm], box: Box, ray: Vector, output_name: str
) -> None:
    """Claim that f(x + t*ray) > 0 for x in `box` and t >= 0. That set has infinite measure."""
    lows, highs = zip(*box, strict=True)
    above_lows = [high > low for high, low in zip(make_coordinate_forms(f.inputs), lows, strict=True)]
    problem.add_sufficient_condition(
        "a box with no side of length 0", SatisfiesConstraints(highs, above_lows)
    )
    problem.add_sufficient_condition("a ray that is not 0", make_nonzero_test(ray))
    t = problem.add_input("t")
    (y,) = problem.run_network(f, [x_i + t * v_i for x_i, v_i in zip(x, ray, strict=True)], output_name)
    problem.add_claim(ALONG_THE_RAY, [*constrain_to_box(x, box), t >= 0], [y > 0], "support")


def claim_positive_set(
    problem: Problem,
    network: Network,
    witness: object,
    input_name: str,
    output_name: str,
    location: str = "witness",
) -> None:
    """Claim that `network` is nowhere positive, or positive on a box swept along a ray, as `witness` says."""
    f = validate_narrow_network(network)
    x = [problem.add_input(name) for name in make_indexed_names(input_name, f.inputs)]
    if isinstance(witness, Mapping) and "positive" in witness:
        expect_choice("nowhere")(
            parse_object(witness, location, ["positive"])["positive"], f"{location}.positive"
        )
        (y,) = problem.run_network(f, x, output_name)
        problem.add_claim(NOWHERE, [], [y <= 0], "support")
        problem.figures["measure"] = "0"
        problem.notes.append(f"The dense network of width {f.width} is nowhere positive.")
        return

    fields = parse_object(witness, location, ["box", "ray"])
    box = parse_box(fields["box"], f"{location}.box")
    ray = parse_vector(fields["ray"], f"{location}.ray")
    check_length(box, f.inputs, f"{location}.box", "one for each input")
    check_length(ray, f.inputs, f"{location}.ray", "one for each input")
    _claim_positive_ray(problem, f, x, box, ray, output_name)
    problem.figures |= {"measure": "infinite", "box": box, "ray": ray}
    low_corner, high_corner = map(format_vector, zip(*box, strict=True))
    problem.notes.append(
        f"The dense network of width {f.width} is positive at {input_name} + t*{format_vector(ray)} "
        f"for all t >= 0 and all {input_name} in the box from {low_corner} to {high_corner}: "
        "a set of infinite measure."
    )


def encode_claims(problem: Problem) -> None:
    claim_positive_set(problem, problem.network, problem.witness, "x", "y")


STATEMENT = Statement(
    "A narrow network has no bounded positive set",
    "Take a dense ReLU `network` from R^dx to R of width at most dx. Either it is nowhere positive, or it is "
    "positive at x + t*v for all t >= 0 and all x in a box, where v is not 0. So the measure of its positive "
    "set is 0 or infinite.",
    [],
    encode_claims,
)
