"""Networks from arrays, and from stubs of PyTorch's modules."""

import sys
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from exactnets import BadInput, Network


class ModuleStub:
    def __init__(self, *parts, **attributes):
        self.parts = parts
        vars(self).update(attributes)

    def __iter__(self):
        return iter(self.parts)


def make_module(name, *parts, **attributes):
    return type(name, (ModuleStub,), {"__module__": "torch.nn.modules"})(*parts, **attributes)


def make_linear(weight, bias=None, **attributes):
    return make_module(
        "Linear", weight=np.float32(weight), bias=None if bias is None else np.float32(bias), **attributes
    )


def convert_sequential(*parts):
    return Network.from_torch(make_module("Sequential", *parts))


def test_floats_keep_their_binary_values_and_text_its_decimal_one():
    weights = [np.float32([[0.1]]), [[0.1], ["0.1"], [np.int64(3)], [np.float16(0.1)]]]
    network = Network.from_arrays(weights, [np.zeros(1), [0, 0, Fraction(1, 3), 0]])
    h = Fraction(13421773, 2**27)
    assert network([1]) == (h * Fraction(0.1), h / 10, 3 * h + Fraction(1, 3), h * Fraction(819, 2**13))


@pytest.mark.parametrize(
    ("weights", "biases", "message"),
    [
        ([np.array([[1, np.nan]])], [[0]], r"weights\[0\]\[0\]\[1\] is nan"),
        ([[[1]]], [[np.inf]], "not a finite number"),
        ([[[True]]], [[0]], "not a number"),
        ([[[1j]]], [[0]], "not a number"),
        ([np.ones((2, 3))], [np.ones(3)], "one for each row"),
        ([np.ones((2, 3)), np.ones((1, 3))], [np.ones(2), np.ones(1)], "3 columns"),
        ([np.ones((4, 1))], [np.ones((2, 2))], "one row or one column"),
        ([[[1]]], [[0], [0]], "one for each matrix"),
        (np.ones((2, 2)), np.ones(2), "must be a list"),
    ],
)
def test_malformed_arrays_are_rejected(weights, biases, message):
    with pytest.raises(BadInput, match=message):
        Network.from_arrays(weights, biases)


def test_identity_modules_are_skipped():
    first = make_module(
        "Sequential",
        make_module("Flatten"),
        make_linear([[2], [2]], [0, -1]),
        make_module("Identity"),
        make_module("ReLU"),
    )
    network = convert_sequential(first, make_module("Dropout", training=False), make_linear([[1, -2]]))
    assert network == Network.from_arrays([[[2], [2]], [[1, -2]]], [[0, -1], [0]])


def test_a_single_linear_module_is_read():
    assert Network.from_torch(make_linear([[2]], [1])) == Network.from_arrays([[[2]]], [[1]])


def test_an_unknown_activation_is_named():
    with pytest.raises(BadInput, match="^activation is 'swish'"):
        Network.from_arrays([[[1]]], [[0]], "swish")


def test_consecutive_linear_modules_and_activations_are_read():
    leaky = make_module("LeakyReLU", negative_slope=0.25)
    network = convert_sequential(
        leaky, make_linear([[2]], [1]), make_linear([[3], [-1]], [0, -5]), leaky, leaky
    )
    assert network([-4]) == (Fraction(-3, 16), Fraction(-1, 4))
    assert network([1]) == (9, Fraction(-1, 2))


def test_smooth_activations_keep_their_parameters():
    for module, expected in (
        (make_module("ELU", alpha=0.5), {"name": "elu", "alpha": "1/2"}),
        (make_module("CELU", alpha=2), {"name": "celu", "alpha": "2"}),
        (make_module("SELU"), Network.from_arrays([[[1]]], [[0]], "selu").to_json()["activation"]),
        (make_module("SiLU"), "silu"),
        (make_module("Mish"), "mish"),
        (make_module("Tanh"), "tanh"),
        (make_module("Sigmoid"), "sigmoid"),
        (make_module("GELU", approximate="none"), "gelu"),
    ):
        assert (
            convert_sequential(make_linear([[1]]), module, make_linear([[1]])).to_json()["activation"]
            == expected
        )


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (make_module("Softsign"), "module 1 is a Softsign"),
        (make_module("GELU", approximate="tanh"), "is a GELU with approximate='tanh'"),
        (type("ReLU", (type(make_module("ReLU")),), {})(), "test_arrays.ReLU"),
        (make_module("Dropout", training=True), "model.eval"),
        (make_module("ReLU", _forward_hooks={0: print}), "hooks"),
        (make_module("ReLU", _forward_pre_hooks={0: print}), "hooks"),
        (make_module("ReLU", forward=print), "forward"),
        (make_module("LeakyReLU", negative_slope=0.5), "one kind of activation"),
        (make_linear([[1, 1]]), "module 1 takes 2 inputs, but is given 1"),
        (make_linear([[np.nan]]), r"module 1\.weight.*not a finite number"),
    ],
)
def test_unsupported_or_patched_modules_are_rejected(module, message):
    with pytest.raises(BadInput, match=message):
        convert_sequential(make_linear([[1]]), module, make_module("ReLU"), make_linear([[1]]))


@pytest.mark.parametrize("kind", ["_global_forward_hooks", "_global_forward_pre_hooks"])
def test_a_global_forward_hook_is_rejected(monkeypatch, kind):
    registry = SimpleNamespace(_global_forward_hooks={}, _global_forward_pre_hooks={})
    monkeypatch.setitem(sys.modules, "torch.nn.modules.module", registry)
    assert convert_sequential(make_linear([[2]]))(1) == (2,)
    getattr(registry, kind)[0] = print
    with pytest.raises(BadInput, match="forward hook for all modules"):
        convert_sequential(make_linear([[2]]))


@pytest.mark.parametrize(
    "bias", [np.array([[1], [2]]), np.array([[1, 2]]), [[1], [2]], [np.ones(1), np.full(1, 2)]]
)
def test_a_bias_may_be_a_row_or_a_column(bias):
    assert Network.from_arrays([[[3], [4]]], [bias])([1]) == (4, 6)
