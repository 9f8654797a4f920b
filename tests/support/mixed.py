"""Networks with steps and floors as plain JSON, with an independent evaluator and z3 encoding."""

import math
from fractions import Fraction

from hypothesis import strategies as st

LEAKY = {"name": "leaky_relu", "alpha": "-1/2"}
CONTINUOUS = ["relu", "relu", LEAKY]
ALL_ACTIVATIONS = ["relu", LEAKY, "step", "floor"]

# Few, small values, so that breakpoints often coincide with one another and with the vertices of a box.
numbers = st.sampled_from(["1", "-1", "0", "1/2", "-1/2", "2", "-3/2"])


@st.composite
def network_files(draw, inputs, outputs=1, activations=ALL_ACTIVATIONS, width=3, depth=2):
    sizes = [inputs, *draw(st.lists(st.integers(1, width), min_size=1, max_size=depth)), outputs]
    layers = [
        {
            "weight": [[draw(numbers) for _ in range(m)] for _ in range(n)],
            "bias": [draw(numbers) for _ in range(n)],
        }
        for m, n in zip(sizes, sizes[1:], strict=False)
    ]
    neuron_activations = [[draw(st.sampled_from(activations)) for _ in range(n)] for n in sizes[1:-1]]
    return {
        "format": "exactnets.network/2",
        "kind": "dense",
        "activation": neuron_activations,
        "layers": layers,
    }


def _evaluate_layers(file, x, number, choose, floor):
    def activate(name, z):
        if name == "floor":
            return floor(z)
        if name == "step":
            return choose(z >= 0, number(1), number(0))
        return choose(z >= 0, z, z * number(0 if name == "relu" else name["alpha"]))

    for k, layer in enumerate(file["layers"]):
        x = [
            sum((number(w) * v for w, v in zip(row, x, strict=True)), number(b))
            for row, b in zip(layer["weight"], layer["bias"], strict=True)
        ]
        if k < len(file["layers"]) - 1:
            names = (
                file["activation"][k] if type(file["activation"]) is list else [file["activation"]] * len(x)
            )
            x = [activate(name, z) for name, z in zip(names, x, strict=True)]
    return tuple(x)


def evaluate_file(file, x):
    return _evaluate_layers(file, x, Fraction, lambda test, yes, no: yes if test else no, math.floor)


def encode_in_z3(file, x):
    import z3

    return _evaluate_layers(file, x, z3.RealVal, z3.If, lambda z: z3.ToReal(z3.ToInt(z)))


def points(inputs):
    return st.lists(st.integers(-8, 8).map(lambda n: Fraction(n, 4)), min_size=inputs, max_size=inputs)


def encode_activation_pattern(file, x):
    """Return the z3 term for each neuron's case: the sign of its argument, or the value of its floor."""
    import z3

    cases = []

    def choose(test, yes, no):
        cases.append(test)
        return z3.If(test, yes, no)

    def floor(z):
        cases.append(z3.ToInt(z))
        return z3.ToReal(cases[-1])

    _evaluate_layers(file, x, z3.RealVal, choose, floor)
    return cases
