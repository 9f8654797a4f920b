"""ResNets as plain JSON, with a reference evaluator that shares no code with the package."""

from fractions import Fraction

from hypothesis import strategies as st

from exactnets import Network
from tests.support.dense import TINY, rationals


def build_resnet(*blocks, weight=((1,),), bias=(0,)):
    """Return the ResNet whose blocks are the given (u, b, v) triples."""
    return Network.from_json(
        {
            "format": "exactnets.network/1",
            "kind": "resnet",
            "blocks": [{"u": u, "b": b, "v": v} for u, b, v in blocks],
            "output": {"weight": weight, "bias": bias},
        }
    )


def get_blocks_and_output(network):
    """Return the (u, b, v) triples, and the output map as keyword arguments of `build_resnet`."""
    data = network.to_json()
    blocks = [
        (list(map(Fraction, block["u"])), Fraction(block["b"]), list(map(Fraction, block["v"])))
        for block in data["blocks"]
    ]
    weight = [list(map(Fraction, row)) for row in data["output"]["weight"]]
    return blocks, {"weight": weight, "bias": list(map(Fraction, data["output"]["bias"]))}


def create_residual_evaluator(network):
    """Return a function that evaluates the JSON of the ResNet `network` in Fractions."""
    blocks, output = get_blocks_and_output(network)

    def apply_row(weights, x, bias):
        return sum(w * x_i for w, x_i in zip(weights, x, strict=True) if w) + bias

    def evaluate(*x):
        for u, b, v in blocks:
            if (z := apply_row(u, x, b)) > 0:
                x = [x_i + v_i * z for x_i, v_i in zip(x, v, strict=True)]
        return tuple(apply_row(row, x, b) for row, b in zip(output["weight"], output["bias"], strict=True))

    return evaluate


def append_blocks(network, *blocks):
    """Return `network` with `blocks` inserted before its output map."""
    before, output = get_blocks_and_output(network)
    return build_resnet(*before, *blocks, **output)


def perturb_block(network, block, key, i=0, by=TINY):
    """Return `network` with `by` added to u[i], b or v[i] of one block, as `key` selects."""
    data = network.to_json()
    entries, i = (data["blocks"][block], "b") if key == "b" else (data["blocks"][block][key], i)
    entries[i] = str(Fraction(entries[i]) + by)
    return Network.from_json(data)


@st.composite
def resnets(draw, max_blocks=5):
    d, outputs = draw(st.integers(1, 3)), draw(st.integers(1, 2))
    number = st.one_of(st.just(0), rationals(-2, 2))
    row = st.lists(number, min_size=d, max_size=d)
    blocks = draw(st.lists(st.tuples(row, number, row), max_size=max_blocks))
    return build_resnet(
        *blocks, weight=[draw(row) for _ in range(outputs)], bias=[draw(number) for _ in range(outputs)]
    )
