"""Networks for the lower bounds: random ones, often degenerate, and ones that fit almost everywhere."""

import copy
from fractions import Fraction
from itertools import pairwise, product

from hypothesis import strategies as st

from exactnets import check_lemma
from tests.support.dense import TINY, build_dense, rationals

THIRD = Fraction(1, 3)


def describe_leaky_relu(alpha):
    return {"name": "leaky_relu", "alpha": str(alpha)}


ENTRIES = st.sampled_from([Fraction(p, q) for q in (1, 2, 7) for p in (1, -1, 2, -2, 3, -3, 5, -5, 0)])
ROWS = st.sampled_from(["plain"] * 5 + ["zero", "dead", "multiple"])
PIECEWISE = st.just("relu") | rationals(0, 2).map(describe_leaky_relu)
MONOTONE = PIECEWISE | st.sampled_from(["softplus", "elu", "celu", "selu"])
ANY = MONOTONE | st.sampled_from(["gelu", "silu", "mish", describe_leaky_relu(-1)])


@st.composite
def layers(draw, inputs, outputs):
    """Draw a layer. A row may be zero, inactive on the cube, or a multiple of the preceding row."""
    weight, bias = [], []
    for _ in range(outputs):
        kind = draw(ROWS)
        row, b = [draw(ENTRIES) for _ in range(inputs)], draw(ENTRIES)
        if kind == "zero":
            row = [0] * inputs
        elif kind == "dead":
            row, b = [-abs(w) for w in row], -abs(b)
        elif kind == "multiple" and weight:
            row = [b * w for w in weight[-1]]
        weight.append(row)
        bias.append(b)
    return weight, bias


@st.composite
def networks(draw, dx, dy, width, activations=st.just("relu")):  # noqa: B008
    hidden = draw(st.lists(st.just(width) | st.integers(1, width), min_size=1, max_size=4))
    parts = [draw(layers(m, n)) for m, n in pairwise([dx, *hidden, dy])]
    return build_dense(*parts, activation=draw(activations))


def get_layers(network):
    return [
        ([[Fraction(w) for w in row] for row in layer["weight"]], [Fraction(b) for b in layer["bias"]])
        for layer in network.to_json()["layers"]
    ]


def _apply_affine(weight, bias, x):
    return [sum(w * v for w, v in zip(row, x, strict=True)) + b for row, b in zip(weight, bias, strict=True)]


def create_evaluator(network, activation=None):
    """Return a reference evaluator of `network`. If `activation` is given, it replaces the network's own."""
    serialized, parts = network.to_json()["activation"], get_layers(network)
    alpha = Fraction(serialized["alpha"]) if isinstance(serialized, dict) else 0
    activation = activation or (lambda z: z if z > 0 else alpha * z)

    def evaluate(*x):
        for k, part in enumerate(parts):
            x = _apply_affine(*part, [activation(z) for z in x] if k else x)
        return tuple(x)

    return evaluate


def chain_layers(*lists):
    """Return the layers of the composition of networks, each given as a list of layers, innermost first."""
    total = list(lists[0])
    for (weight, bias), *rest in lists[1:]:
        inner, shift = total.pop()
        columns = [_apply_affine(weight, [0] * len(bias), column) for column in zip(*inner, strict=True)]
        total += [
            ([list(row) for row in zip(*columns, strict=True)], _apply_affine(weight, bias, shift)),
            *rest,
        ]
    return total


def get_witness_vector(result, key):
    return [Fraction(entry) for entry in result.certificate.data["witness"][key]]


def forge_certificate(result, **changes):
    """Return a copy of the certificate of `result`, with the fields in `changes` replaced."""
    certificate = copy.deepcopy(result.certificate)
    certificate.data.update(changes)
    return certificate


def evaluate_theorem3_target(x, dy):
    """Theorem 3's f*, or None outside D1 and D2."""
    r = dy - len(x)
    if all(0 <= v <= THIRD for v in x):
        return [1 - 6 * v for v in x] + [0] * r
    if all(2 * THIRD <= v <= 1 for v in x[:r]) and all(v == 1 for v in x[r:]):
        return [0] * len(x) + [6 * v - 5 for v in x[:r]]
    return None


def compute_theorem3_error(network, x):
    y = create_evaluator(network)(*x)
    return max(abs(a - b) for a, b in zip(y, evaluate_theorem3_target(x, len(y)), strict=True))


def _build_digit_layers(dx, ramp):
    """Layers of width dx + 1 from x to the sum of 16^i * floor(12*x_i + 1/2), each floor up to its ramps."""
    identity = [[int(i == j) for j in range(dx + 1)] for i in range(dx + 1)]
    total = [([row[:-1] for row in identity], [0] * (dx + 1))]
    for i in range(dx):  # shift coordinate i past each kink, and accumulate its steps in the last neuron
        consumed = Fraction(0)
        for k, (offset, sign) in product(range(12), [(0, 1), (ramp, -1)]):
            kink = Fraction(2 * k + 1, 24) + offset
            shift = [consumed - kink if j == i else 0 for j in range(dx + 1)]
            gain = [row[:] for row in identity]
            gain[dx][i] = sign * 16**i / ramp
            total = chain_layers(total, [(identity, shift), (gain, [0] * (dx + 1))])
            consumed = kink
    return chain_layers(total, [([identity[dx]], [0])])


def build_staircase(dx, dy, ramp=TINY):
    """A network of width dy within 1/4 of Theorem 3's target on D1 and D2, except on ramps of this length."""
    cells = product([0, 1, 2, 3, 4, 8, 9, 10, 11, 12], repeat=dx)
    values = {n: y for n in cells if (y := evaluate_theorem3_target([Fraction(k, 12) for k in n], dy))}
    decoder = check_lemma(
        "lemma6",
        codewords=[sum(16**i * k for i, k in enumerate(n)) for n in values],
        targets=[[Fraction(v + 1, 2) for v in y] for y in values.values()],
        gamma="1/32",
    ).network
    stretch = [([[2 * (i == j) for j in range(dy)] for i in range(dy)], [-1] * dy)]
    return build_dense(*chain_layers(_build_digit_layers(dx, ramp), get_layers(decoder), stretch))
