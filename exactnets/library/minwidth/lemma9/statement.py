"""Lemma 9, Brouwer's theorem, for one network on the unit cube."""

from exactnets.library.minwidth.definitions.geometry import create_unit_cube
from exactnets.library.minwidth.definitions.narrow_networks import format_vector, require_hidden_layer
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import check_length, parse_object, parse_vector
from exactnets.trusted.kernel.forms import constrain_to_box, equate_all
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import (
    SatisfiesConstraints,
    evaluate_network_output,
    make_coordinate_forms,
)
from exactnets.trusted.specification.statement import Statement


def require_self_map(network: Network) -> DenseNetwork:
    """Return `network`, or raise BadInput unless it is a piecewise-linear dense network from R^d to R^d."""
    f = require_hidden_layer(network)
    if f.inputs != f.outputs:
        raise BadInput(f"the network must map a space to itself, but maps R^{f.inputs} to R^{f.outputs}")
    if not f.activation.is_piecewise_linear:
        raise BadInput(f"the network's activation must be relu or leaky_relu, but is {f.activation}")
    return f


def encode_claims(problem: Problem) -> None:
    f = require_self_map(problem.network)
    cube = create_unit_cube(f.inputs)
    x = problem.add_inputs(f.inputs)
    y = problem.run_network(f, x)
    problem.add_claim(
        "the network maps the cube into itself",
        constrain_to_box(x, cube),
        constrain_to_box(y, cube),
        "hypothesis",
    )

    point = parse_vector(parse_object(problem.witness, "witness", ["point"])["point"], "witness.point")
    check_length(point, f.inputs, "witness.point", "one for each input")
    z = make_coordinate_forms(f.inputs)
    output = evaluate_network_output(f, point)
    problem.add_sufficient_condition(
        "a point of the cube", SatisfiesConstraints(point, constrain_to_box(z, cube)), format_vector(point)
    )
    description = f"that {format_vector(point)} goes to {format_vector(output)}"
    problem.add_sufficient_condition(
        "a fixed point", SatisfiesConstraints(output, equate_all(z, point)), description
    )
    problem.figures["fixed_point"] = point
    problem.notes.append(f"The network maps the cube into itself, and fixes {format_vector(point)}.")


STATEMENT = Statement(
    "Brouwer's fixed point",
    "A ReLU or Leaky-ReLU `network` that maps the unit cube into itself has f(x) = x at a point of the cube.",
    [],
    encode_claims,
)
