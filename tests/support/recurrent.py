"""Recurrent networks as plain JSON, with a reference evaluator that shares no code with the package."""

import copy
from fractions import Fraction

from exactnets import Network
from tests.support.dense import TINY


def describe_cell(weight, bias, recurrent=None):
    return {"weight": weight, "bias": bias} | ({} if recurrent is None else {"recurrent": recurrent})


def describe_bidirectional_cell(forward, backward, A=((1,),), B=((1,),)):
    return {"forward": forward, "backward": backward, "A": A, "B": B}


def build_recurrent(*cells, output=([[1]], [0]), kind="rnn", activation="relu"):
    head = {"format": "exactnets.network/1", "kind": kind, "activation": activation}
    return Network.from_json(head | {"cells": cells, "output": describe_cell(*output)})


def create_evaluator(network, phi=lambda z: max(z, 0), number=Fraction):
    """Return a function from input tokens to output tokens, computed from the network's JSON."""

    def parse_numbers(value):
        if isinstance(value, dict):
            return {key: parse_numbers(item) for key, item in value.items()}
        return [parse_numbers(item) for item in value] if isinstance(value, list) else number(Fraction(value))

    def multiply_matrix(matrix, vector):
        return [sum(w * v for w, v in zip(row, vector, strict=True)) for row in matrix]

    def add_vectors(*vectors):
        return [sum(terms) for terms in zip(*vectors, strict=True)]

    def run_cell(cell, tokens):
        states = []
        for x in tokens:
            z = add_vectors(multiply_matrix(cell["weight"], x), cell["bias"])
            if states and "recurrent" in cell:
                z = add_vectors(z, multiply_matrix(cell["recurrent"], states[-1]))
            states.append([phi(entry) for entry in z])
        return states

    data = network.to_json()
    cells, output = parse_numbers(data["cells"]), parse_numbers(data["output"])

    def evaluate(tokens):
        for cell in cells:
            if "forward" in cell:
                pairs = zip(
                    run_cell(cell["forward"], tokens),
                    run_cell(cell["backward"], tokens[::-1])[::-1],
                    strict=True,
                )
                tokens = [
                    add_vectors(multiply_matrix(cell["A"], a), multiply_matrix(cell["B"], b))
                    for a, b in pairs
                ]
            else:
                tokens = run_cell(cell, tokens)
        return [tuple(add_vectors(multiply_matrix(output["weight"], h), output["bias"])) for h in tokens]

    return evaluate


def perturb_json(data, *path, by=TINY):
    """Return a copy of `data` with `by` added to the number at `path`."""
    data = inner = copy.deepcopy(data)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = str(Fraction(inner[path[-1]]) + by)
    return data


def perturb_network(network, *path, by=TINY):
    return Network.from_json(perturb_json(network.to_json(), *path, by=by))


def widen_network(network, neurons):
    """Return a ReLU network with a new first cell of `neurons` neurons, equal for inputs above -100."""
    data, dx = network.to_json(), network.inputs
    weight = [[int(i == j) for j in range(dx)] for i in range(neurons)]
    first = data["cells"][0]
    first["bias"] = [
        Fraction(b) - 100 * sum(map(Fraction, row))
        for row, b in zip(first["weight"], first["bias"], strict=True)
    ]
    first["weight"] = [row + [0] * (neurons - dx) for row in first["weight"]]
    return Network.from_json(data | {"cells": [describe_cell(weight, [100] * neurons), *data["cells"]]})


def add_recurrent_weight(network, k, weight=TINY):
    """Return `network` with one recurrent `weight` added to cell `k`."""
    data = network.to_json()
    size = range(len(data["cells"][k]["bias"]))
    data["cells"][k]["recurrent"] = [[weight if i == j == 0 else 0 for j in size] for i in size]
    return Network.from_json(data)
