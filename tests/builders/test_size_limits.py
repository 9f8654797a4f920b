"""Builders and combinators check a network's size before they allocate it."""

import tracemalloc
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, Network, nets
from exactnets.builders import size_limits
from exactnets.builders.size_limits import bound_product_weights, count_weights, multiply_maps
from exactnets.lemma import Block, Claim, Construction, DenseBuilder, ResidualBuilder, Statement
from tests.support import mixed
from tests.support.dense import HAT
from tests.support.residual import build_resnet

WIDTH = 5000
MAX_ALLOCATED_BYTES = 16 * 2**20
WEIGHT_LIMIT = "non-zero weights in a network"
NEURON_LIMIT = "neurons in a network"

FAN_OUT = nets.affine([[1]] * WIDTH)
FAN_IN = nets.affine([[1] * WIDTH])
WIDE = Network.from_arrays([[[1]] * WIDTH, [[1] * WIDTH]], [[0] * WIDTH, [0]])
DEEP = nets.repeat(HAT, 2000)
ABS = build_resnet(([-1], 0, [2]))


def create_block(network):
    return Block(Statement("A block", {"trivial": Claim("true", "true")}), Construction(network))


def add_dense_layer():
    net = DenseBuilder(WIDTH)
    net.layer(*[FAN_IN.layers[0].rows[0]] * WIDTH)


def place_after_wide_sum():
    DenseBuilder(WIDTH).place(create_block(WIDE)(FAN_IN.layers[0].rows[0]))


OVERSIZED = {
    "repeat": (lambda: nets.repeat(WIDE, 2), WEIGHT_LIMIT),
    "repeat deep": (lambda: nets.repeat(DEEP, 2000), NEURON_LIMIT),
    "repeat affine": (lambda: nets.repeat(nets.affine([[3]]), 5_000_000), "digits in a weight"),
    "compose": (lambda: nets.compose(WIDE, WIDE), WEIGHT_LIMIT),
    "compose affine": (lambda: nets.compose(FAN_OUT, FAN_IN), WEIGHT_LIMIT),
    "compose intermediate": (lambda: nets.compose(FAN_IN, FAN_OUT, FAN_IN), WEIGHT_LIMIT),
    "compose many": (lambda: nets.compose(*[WIDE] * 1001), NEURON_LIMIT),
    "compose long weights": (
        lambda: nets.compose(nets.affine([[10**9000]] * 600), nets.affine([[1] * 600])),
        "bytes in the weights",
    ),
    "stack": (lambda: nets.stack(*[WIDE] * 1001), NEURON_LIMIT),
    "stack padding": (lambda: nets.stack(DEEP, *[HAT] * 2000), NEURON_LIMIT),
    "identity": (lambda: nets.identity(2000, 2000), NEURON_LIMIT),
    "dense inputs": (lambda: DenseBuilder(10**9), "inputs: 1,000,000,000 is past"),
    "residual inputs": (lambda: ResidualBuilder(10**9), "inputs: 1,000,000,000 is past"),
    "layer": (add_dense_layer, WEIGHT_LIMIT),
    "place": (place_after_wide_sum, WEIGHT_LIMIT),
}


@pytest.mark.parametrize(("build", "message"), OVERSIZED.values(), ids=OVERSIZED)
def test_an_oversized_network_is_rejected_before_allocation(build, message):
    tracemalloc.start()
    try:
        with pytest.raises(BadInput, match=message):
            build()
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < MAX_ALLOCATED_BYTES


def build_dense_chain():
    net = DenseBuilder(1)
    net.name(s="x")
    for _ in range(4):
        net.layer("s", "s", "s")
        net.name(s="h1 + h2 + h3")
    return net.finish("s")


def build_residual_chain():
    net = ResidualBuilder(2)
    for _ in range(3):
        net.block(0, 1, "x1 + x2")
    return net.finish("x1")


def place_residual_blocks():
    net = ResidualBuilder(1)
    for _ in range(3):
        net.place(create_block(ABS)("x"))
    return net.finish("x")


@pytest.mark.parametrize(
    ("build", "weight_count"),
    [
        (lambda: nets.repeat(HAT, 3), 3 + 2 * 5 + 2),
        (lambda: nets.compose(HAT, HAT), 3 + 5 + 2),
        (lambda: nets.stack(HAT, HAT), 2 * 5),
        (build_dense_chain, 3 + 3 * 9 + 3),
        (build_residual_chain, 3 * 4 + 1),
        (place_residual_blocks, 3 * 2 + 1),
    ],
    ids=["repeat", "compose", "stack", "dense", "residual", "residual place"],
)
def test_the_weight_limit_is_inclusive(monkeypatch, build, weight_count):
    expected = build()
    monkeypatch.setattr(size_limits, "MAX_NONZERO_WEIGHTS", weight_count)
    assert build() == expected
    monkeypatch.setattr(size_limits, "MAX_NONZERO_WEIGHTS", weight_count - 1)
    with pytest.raises(BadInput, match=WEIGHT_LIMIT):
        build()


@pytest.mark.parametrize(
    "build",
    [lambda: nets.from_expression("max(x1, x2, x3, x4)"), lambda: nets.compose(ABS)],
)
def test_conversions_to_a_dense_network_check_the_weight_limit(monkeypatch, build):
    monkeypatch.setattr(size_limits, "MAX_NONZERO_WEIGHTS", 5)
    with pytest.raises(BadInput, match=WEIGHT_LIMIT):
        build()


@given(mixed.network_files(2, 2, width=4, depth=1))
def test_the_product_bound_is_an_upper_bound(data):
    inner, outer = Network.from_json(data).layers
    assert count_weights([multiply_maps(outer, inner)]) <= bound_product_weights(inner.rows, [outer])


@given(st.integers(1, 20), mixed.points(2))
def test_repeating_an_affine_map_equals_iterating_it(times, point):
    expected = x1, x2 = point
    for _ in range(times):
        expected = x1, x2 = x1 + x2 / 2 + 1, -x1
    assert nets.repeat(nets.affine([[1, "1/2"], [-1, 0]], [1, 0]), times)(point) == expected


def test_a_translation_is_repeated_millions_of_times():
    assert nets.repeat(nets.affine([[1]], ["1/3"]), 3_000_001)([0]) == (Fraction(3_000_001, 3),)


def test_a_repeated_weight_may_have_as_many_digits_as_a_number_in_a_file():
    assert nets.repeat(nets.affine([[10]]), 99_999)([1]) == (10**99_999,)
    with pytest.raises(BadInput, match="digits in a weight"):
        nets.repeat(nets.affine([[10]]), 100_010)
