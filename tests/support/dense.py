"""Dense networks as plain JSON, with a reference evaluator that shares no code with the package."""

import copy
from fractions import Fraction

from hypothesis import strategies as st

from exactnets import Network

TINY = Fraction(1, 10**30)


def rationals(low=-4, high=4):
    return st.fractions(low, high, max_denominator=12)


def build_dense(*layers, activation="relu"):
    """Return the network whose layers are the given (weight, bias) pairs."""
    serialized = [
        {"weight": [[str(w) for w in row] for row in weight], "bias": [str(b) for b in bias]}
        for weight, bias in layers
    ]
    data = {"format": "exactnets.network/1", "kind": "dense", "activation": activation, "layers": serialized}
    return Network.from_json(data)


HAT = build_dense(([[2], [2]], [0, -1]), ([[1, -2]], [0]))


def create_evaluator(network):
    """Return a function that evaluates the JSON of the ReLU `network` in Fractions."""
    layers = [
        ([[Fraction(w) for w in row] for row in layer["weight"]], [Fraction(b) for b in layer["bias"]])
        for layer in network.to_json()["layers"]
    ]

    def evaluate(*x):
        for layer_index, (weight, bias) in enumerate(layers):
            x = [max(value, 0) for value in x] if layer_index else x
            x = [
                sum(w * v for w, v in zip(row, x, strict=True)) + b
                for row, b in zip(weight, bias, strict=True)
            ]
        return tuple(x)

    return evaluate


def perturb_json(data, layer, row, column=None, by=TINY):
    """Return a copy of a network's JSON with `by` added to one weight, or to a bias if `column` is None."""
    data = copy.deepcopy(data)
    part = data["layers"][layer]
    entries, i = (part["bias"], row) if column is None else (part["weight"][row], column)
    entries[i] = str(Fraction(entries[i]) + by)
    return data


def perturb_network(network, layer, row, column=None, by=TINY):
    return Network.from_json(perturb_json(network.to_json(), layer, row, column, by))


def widen_network(network, layer=0, neurons=1):
    """Return an equivalent network with `neurons` unused neurons added to one hidden layer."""
    data = copy.deepcopy(network.to_json())
    current, following = data["layers"][layer : layer + 2]
    for _ in range(neurons):
        current["weight"].append(["0"] * len(current["weight"][0]))
        current["bias"].append("0")
        for row in following["weight"]:
            row.append("0")
    return Network.from_json(data)
