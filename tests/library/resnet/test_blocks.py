"""Residual networks as files and as circuits, and Proposition A.3."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, Network, check_lemma, prove, verify
from exactnets.builders.residual import ResidualBuilder
from tests.support.dense import HAT, TINY, rationals
from tests.support.residual import (
    append_blocks,
    build_resnet,
    create_residual_evaluator,
    perturb_block,
    resnets,
)

ABS = build_resnet(([-1], 0, [2]))


@given(resnets(), st.data())
def test_a_resnet_agrees_with_its_file(network, data):
    x = [data.draw(rationals(-9, 9)) for _ in range(network.inputs)]
    assert network(x) == create_residual_evaluator(network)(*x)
    assert Network.from_json(network.to_json()) == network
    assert (network.width, network.depth) == (min(network.depth, 1), len(network.to_json()["blocks"]))


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        (([[1], [2]], [0, 0], [[1, 1]]), "a block has one neuron"),
        (([[1], [2]], 0, [1]), r"blocks\[0\].u\[0\]"),
        (([1, 2], 0, [1]), r"blocks\[0\].u has 2 entries"),
        (([1, 2], 0, [1, 1]), r"blocks\[0\].v has 2 entries"),
        (([1], "x", [1]), r"blocks\[0\].b"),
    ],
)
def test_a_block_of_another_shape_is_refused(block, cause):
    with pytest.raises(BadInput, match=cause):
        build_resnet(block)


def test_the_builder_refuses_a_value_that_a_block_overwrote():
    net = ResidualBuilder(1)
    (x,) = net.x
    net.block(0, 1, x)
    with pytest.raises(BadInput, match="no longer holds"):
        net.block(0, 1, x)


def test_the_builder_reads_text_of_the_current_state():
    net = ResidualBuilder(2)
    net.block(0, "2", "-x1")
    net.add_block([0, "1/2"], "x1 - 1")
    assert net.finish("x2") == build_resnet(([-1, 0], 0, [2, 0]), ([1, 0], -1, [0, "1/2"]), weight=[[0, 1]])


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda net: net.block(1, 1, "x"), "from 0 to 0"),
        (lambda net: net.add_block([1, 1], "x"), "block 1: v has 2 entries"),
        (lambda net: net.block(0, 1, "abs(x)"), "must be linear"),
        (lambda net: net.finish(), "needs an output"),
    ],
)
def test_the_builder_refuses_misuse(misuse, cause):
    with pytest.raises(BadInput, match=cause):
        misuse(ResidualBuilder(1))


def test_prove_takes_a_resnet():
    assert prove(ABS, show="y == abs(x)")
    result = prove(perturb_block(ABS, 0, "v"), show="y == abs(x)")
    assert verify(result.certificate).verdict == "refuted" and result.counterexample[0] < 0


@given(st.sampled_from([min, max]), rationals(), rationals(), rationals(-99, 99))
def test_a3_takes_the_min_or_max_with_a_line(operation, alpha, beta, R):
    result = check_lemma("A3", operation=operation.__name__, alpha=alpha, beta=beta)
    assert result and (result.network.width, result.network.depth) == (1, 1)
    assert create_residual_evaluator(result.network)(R) == (operation(R, alpha * R + beta),)


@given(rationals(), rationals(-99, 99))
def test_a3_with_a_constant(c, R):
    for operation, expected in (("shift", R + c), ("min", min(R, c)), ("max", max(R, c))):
        result = check_lemma("A3", operation=operation, c=c)
        assert result and create_residual_evaluator(result.network)(R) == (expected,)


@pytest.mark.parametrize("operation", ["shift", "min", "max"])
@pytest.mark.parametrize("key", ["u", "b", "v"])
def test_a3_refutes_a_perturbed_weight(operation, key):
    network = check_lemma("A3", operation=operation).network
    broken = perturb_block(network, 0, key)
    result = check_lemma("A3", operation=operation, network=broken)
    assert verify(result.certificate).verdict == "refuted"
    assert broken(result.counterexample) != network(result.counterexample)


@pytest.mark.parametrize(("network", "side"), [(build_resnet(), -1), (build_resnet(weight=[[0]]), 1)])
def test_a3_refutes_a_network_that_is_right_on_one_side(network, side):
    assert side * check_lemma("A3", c=0, network=network).counterexample[0] > 0


def test_a3_refutes_a_second_block():
    result = check_lemma("A3", network=append_blocks(check_lemma("A3").network, ([0], 0, [0])))
    assert result.verdict == "refuted" and "depth" in result.reasons[0]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"operation": "floor"}, "expected shift, min, max"),
        ({"c": 1, "alpha": TINY}, "takes no alpha"),
        ({"operation": "shift", "beta": Fraction(3)}, "takes no alpha and no beta"),
        ({"operation": "shift", "c": None}, "needs its constant"),
        ({"network": HAT}, "kind must be resnet"),
    ],
)
def test_a3_bad_input_names_its_cause(parameters, cause):
    with pytest.raises(BadInput, match=cause):
        check_lemma("A3", **parameters)
