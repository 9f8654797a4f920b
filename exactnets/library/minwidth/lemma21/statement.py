"""Lemma 21: a network narrower than its input or its output stays far from a simple target.

Nothing here reads the activation. docs/witnesses.md derives both constants.
"""

from fractions import Fraction

from exactnets.library.minwidth.definitions.narrow_networks import (
    check_width_below,
    format_vector,
    require_hidden_layer,
)
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Vector, check_length, parse_object, parse_vector
from exactnets.trusted.kernel.forms import compute_dot_product
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import (
    SatisfiesConstraints,
    make_coordinate_forms,
    make_nonzero_test,
)
from exactnets.trusted.specification.statement import Statement


def require_narrow_network(network: Network) -> DenseNetwork:
    """Return `network`, or raise BadInput unless it is dense and its width is below max(dx, dy)."""
    f = require_hidden_layer(network)
    check_width_below(f, max(f.inputs, f.outputs), "max(dx, dy)")
    return f


def _check_constant_direction(problem: Problem, f: DenseNetwork, v: Vector) -> Fraction:
    """Check that `f` is constant along `v`, and return the resulting lower bound."""
    # Scale v to an h whose largest entry is 1/4 in magnitude. On a set of measure 2^-dx or more, x - h, x and
    # x + h lie in the cube, and the second difference of |x|^2 - f(x)_1 is 2|h|^2 >= 1/8. Its integral over
    # that set is at most 4 times the L^1 distance.
    null_space = [(row - row.get_coefficient(0)).equals(0) for row in f.layers[0].rows]
    changing_neurons = [
        i
        for i, constraint in enumerate(null_space, 1)
        if not SatisfiesConstraints(v, [constraint]).is_satisfied()
    ]
    problem.add_sufficient_condition("a direction that is not 0", make_nonzero_test(v))
    found = f"that neuron {changing_neurons[0]} changes" if changing_neurons else ""
    problem.add_sufficient_condition(
        "a direction along which the first layer is constant", SatisfiesConstraints(v, null_space), found
    )
    problem.notes.append(
        f"The network of width {f.width} is constant along {format_vector(v)}, "
        f"so on the cube its first output is at L^1 distance at least 2^-{f.inputs + 5} "
        "from the sum of squares."
    )
    return Fraction(1, 2 ** (f.inputs + 5))


def _check_hyperplane(problem: Problem, f: DenseNetwork, a: Vector) -> Fraction:
    """Check that `a` is normal to a hyperplane that contains the range of `f`, and return the lower bound."""
    # A point p is |a.p - c|/|a_j| from the hyperplane in the 1-norm, where a_j is the largest entry in size.
    # For p = 0 and p = e_j these add up to 1 or more, and each is the target on a slab of measure 1/(dy + 1).
    offset = compute_dot_product(a, f.layers[-1].rows).get_coefficient(0)
    bound = Fraction(1, f.outputs + 1)
    problem.add_sufficient_condition("a normal that is not 0", make_nonzero_test(a))
    columns = [
        compute_dot_product(column, make_coordinate_forms(f.outputs)).equals(0)
        for column in zip(*f.layers[-1].weight, strict=True)
    ]
    problem.add_sufficient_condition(
        "a normal a for which a.y reads no hidden neuron", SatisfiesConstraints(a, columns)
    )
    problem.notes.append(
        f"The network of width {f.width} always has {format_vector(a)}.y = {abbreviate_rational(offset)}, "
        f"so on the cube it is at L^1 distance at least {bound} from the step function "
        "that takes 0 and the unit vectors on equal slabs."
    )
    return bound


def certify_lower_bound(
    problem: Problem, network: Network, witness: object, location: str = "witness"
) -> Fraction:
    """Check a witness for the input, the output or both, whichever is wider than `network`.

    Return the best bound.
    """
    f = require_narrow_network(network)
    keys = [key for key, dimension in (("direction", f.inputs), ("normal", f.outputs)) if f.width < dimension]
    data = parse_object(witness, location, keys)
    bounds = []
    if f.width < f.inputs:
        v = parse_vector(data["direction"], f"{location}.direction")
        check_length(v, f.inputs, f"{location}.direction", "one for each input")
        bounds.append(_check_constant_direction(problem, f, v))
    if f.width < f.outputs:
        a = parse_vector(data["normal"], f"{location}.normal")
        check_length(a, f.outputs, f"{location}.normal", "one for each output")
        bounds.append(_check_hyperplane(problem, f, a))
    return max(bounds)


def encode_claims(problem: Problem) -> None:
    problem.figures["lower_bound"] = certify_lower_bound(problem, problem.network, problem.witness)


STATEMENT = Statement(
    "Width below max(dx, dy) is not enough",
    "Take a dense `network` with any activation. If its width is below dx, it is constant along a direction, "
    "and its first output is at L^1 distance at least 2^-(dx+5) from x1^2 + ... + x_dx^2 on the unit cube. "
    "If its width is below dy, its outputs lie in a hyperplane, and it is at L^1 distance at least 1/(dy+1), "
    "in the 1-norm, from the step function that takes 0, e_1, ..., e_dy on equal slabs of the cube.",
    [],
    encode_claims,
)
