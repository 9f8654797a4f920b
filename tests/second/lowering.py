"""An independent lowering of a dense or residual network to gates, following docs/certificates.md.

A value is a dict from a variable to a non-zero Fraction. This module does not import exactnets.
"""

from fractions import Fraction
from math import lcm

from tests.second.checker import read_pairs, read_rational


def _sum_multiples(pairs):
    total = {}
    for factor, value in pairs:
        for variable, coefficient in value.items():
            total[variable] = total.get(variable, 0) + factor * coefficient
    return {variable: coefficient for variable, coefficient in total.items() if coefficient != 0}


def _apply_neuron(weights, bias, values):
    return _sum_multiples(zip(map(read_rational, [bias, *weights]), [{0: 1}, *values], strict=True))


def _apply_layer(layer, values):
    return [
        _apply_neuron(row, bias, values) for row, bias in zip(layer["weight"], layer["bias"], strict=True)
    ]


def _normalize_name(text):
    return text.strip().lower()


def _get_activation(network, layer, neuron):
    given = network.get("activation", "relu")
    for index in (layer, neuron):
        given = given[index] if type(given) is list else given
    return {"name": given} if type(given) is str else given


def is_described(network):
    """Return whether docs/certificates.md specifies the gates of `network`."""
    hidden = enumerate(network.get("layers", [])[:-1])
    names = {
        _normalize_name(_get_activation(network, k, j)["name"])
        for k, h in hidden
        for j in range(len(h["bias"]))
    }
    return _normalize_name(network["kind"]) in ("dense", "resnet") and names <= {
        "relu",
        "leaky_relu",
        "step",
        "floor",
    }


def count_inputs(network):
    return len(network.get("layers", [network.get("output")])[0]["weight"][0])


def list_gates(network, values, first):
    """Return the gates of `network` as (kind, D, Z), for the inputs `values`, from variable `first` on."""
    gates = []

    def add_gate(kind, z):
        D = lcm(*(Fraction(coefficient).denominator for coefficient in z.values()))
        gates.append((kind, D, {variable: coefficient * D for variable, coefficient in z.items()}))
        return {first + len(gates) - 1: 1}

    def apply_activation(z, activation):
        if _normalize_name(activation["name"]) != "leaky_relu":
            return add_gate(_normalize_name(activation["name"]), z)
        r, alpha = add_gate("relu", z), read_rational(activation.get("alpha", "0.01"))
        return add_gate("linear", _sum_multiples([(alpha, z), (1 - alpha, r)]))

    if _normalize_name(network["kind"]) == "dense":
        *hidden, last = network["layers"]
        for k, layer in enumerate(hidden):
            values = [
                apply_activation(z, _get_activation(network, k, j))
                for j, z in enumerate(_apply_layer(layer, values))
            ]
    else:
        last = network["output"]
        for block in network["blocks"]:
            r = add_gate("relu", _apply_neuron(block["u"], block["b"], values))
            values = [
                x if v == 0 else add_gate("linear", _sum_multiples([(1, x), (v, r)]))
                for x, v in zip(values, map(read_rational, block["v"]), strict=True)
            ]
    for z in _apply_layer(last, values):
        add_gate("linear", z)
    return gates


def contains_network(circuit, network, inputs, last):
    """Return whether `circuit` has the gates of `network` at `inputs`, ending at variable `last`."""
    if len(inputs) != count_inputs(network):
        return False
    first = last + 1 - len(list_gates(network, [{}] * len(inputs), 1))
    found = circuit[max(first - 1, 0) : last]
    if first < 1 or any(len(entry) == 1 for entry in found):
        return False
    return [(kind, D, dict(read_pairs(row))) for kind, D, *row in found] == list_gates(network, inputs, first)
