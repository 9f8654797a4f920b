"""Section F: a fully connected network of width d + 1 represents a ResNet with one neuron a block."""

from fractions import Fraction

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import parse_boolean, parse_object, parse_positive
from exactnets.trusted.kernel.forms import constrain_to_box, equate_all
from exactnets.trusted.networks.network import NETWORK_FORMAT, Network
from exactnets.trusted.networks.reader import parse_network as read_network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement

MAX_WEIGHTS = 20_000_000

# max(0, 1 - |x1| - |x2|)
PYRAMID = {
    "format": NETWORK_FORMAT,
    "kind": "resnet",
    "blocks": [
        {"u": [-1, 0], "b": 0, "v": [2, 0]},
        {"u": [0, -1], "b": 0, "v": [0, 2]},
        {"u": [0, 1], "b": 0, "v": [1, 0]},
        {"u": [1, 0], "b": -1, "v": [-1, 0]},
    ],
    "output": {"weight": [[-1, 0]], "bias": [1]},
}


def check_hypotheses(network: Network, N: Fraction) -> None:
    if network.kind != "resnet":
        raise BadInput(f"the network's kind must be resnet, but is {network.kind}")
    check_limit((network.depth + 2) * (network.inputs + 1) ** 2, MAX_WEIGHTS, "weights in the dense network")


def encode_claims(problem: Problem, network: Network, N: Fraction) -> None:
    d = network.inputs
    x, y = problem.run_relu_network(d, network.outputs, width=d + 1)
    R = problem.run_network(network, x, "R")
    problem.add_claim("equal on the cube", constrain_to_box(x, [(-N, N)] * d), equate_all(y, R))

    # The witness may say that both networks vanish outside the cube. If it is wrong, nothing is refuted.
    witness = parse_object({} if problem.witness is None else problem.witness, "witness", [], ["vanishes"])
    problem.figures["everywhere"] = vanishes = parse_boolean(
        witness.get("vanishes", False), "witness.vanishes"
    )
    if vanishes:
        for name, outputs in (("the ResNet vanishes outside", R), ("the dense network vanishes outside", y)):
            for side in [side for x_i in x for side in (x_i <= -N, x_i >= N)]:
                problem.add_claim(name, [side], [output.equals(0) for output in outputs], role="support")
    cube = f"[-{abbreviate_rational(N)}, {abbreviate_rational(N)}]^{d}"
    problem.notes.append(
        f"The networks are equal on all of R^{d}, since both vanish outside {cube}."
        if vanishes
        else f"The networks are equal on {cube}. The ResNet is not shown to vanish outside it."
    )


STATEMENT = Statement(
    "From a ResNet to a dense network",
    "A fully connected ReLU network of width d + 1 equals the given ResNet R on the cube [-N, N]^d. It "
    "equals R on all of R^d if R is shown to vanish outside the cube.",
    [
        Parameter("network", read_network, PYRAMID, "a ResNet on R^d; max(0, 1 - |x1| - |x2|)"),
        Parameter("N", parse_positive, 1, "half the side of the cube"),
    ],
    encode_claims,
    check_hypotheses,
)
