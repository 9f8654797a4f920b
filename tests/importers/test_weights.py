"""Networks from .nnet and .npz files, and the advice for files that are not read."""

import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, Network, load_network
from tests.support.paths import ROOT

HAT = (
    "// a hat\n"
    + "2,1,1,2, 1,2,1, 0, -1.0, 3.0, -1.0,0.1, 4.0,10.0, 2.0, 2.0, 0.0, -1.0, 1.0,-2.0, 0.0, ".replace(
        " ", "\n"
    )
)


@given(st.fractions(-3, 5, max_denominator=9))
def test_an_nnet_file_clips_normalizes_and_denormalizes(tmp_path_factory, x):
    path = tmp_path_factory.mktemp("nnet") / "HAT.NNET"
    path.write_text(HAT.replace("\n", "\r\n\r\n"))
    t = (min(max(x, -1), 3) + 1) / F(4)
    assert load_network(path)([x]) == (10 * (1 - abs(2 * t - 1)) + F(1, 10),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HAT[:-5], "ends before a bias of layer 2"),
        (HAT + "7,\n", "line 15 comes after"),
        (HAT.replace("1.0,-2.0", "1.0"), "line 13: expected 2 numbers, found 1"),
        (HAT.replace("4.0", "0"), "the range 0"),
        (HAT.replace("3.0", "abc"), "line 6, number 1"),
    ],
)
def test_a_malformed_nnet_file_is_rejected(cli, tmp_path, text, message):
    (tmp_path / "n.nnet").write_text(text)
    assert message in cli("prove", "n.nnet", "--show", "y >= 0").get_error_line()


W, V, A, B = np.array([[1, 2], [3, -4], [0.5, 6]]), np.array([[1, -1, 2]]), np.ones(3), np.zeros(1)
SQUARE = W[:2]


@pytest.mark.parametrize(
    ("arrays", "weights", "biases"),
    [
        ({"w10": V, "b10": B, "w2": W, "b2": A}, [W, V], [A, B]),
        ({"in/kernel": W.T, "in/bias": A, "head/kernel": V.T, "head/bias": B}, [W, V], [A, B]),
        ({"0.weight": SQUARE, "0.bias": A[:2]}, [SQUARE], [A[:2]]),
        ({"head.bias": B, "head.weight": V, "in.weight": W, "in.bias": A}, [W, V], [A, B]),
        ({"W1": W, "b1": A[:, None], "W2": V, "b2": B[:, None]}, [W, V], [A, B]),
        ({"W1": W.T, "b1": A[None], "W2": V.T, "b2": 0.0}, [W, V], [A, B]),
        ({"arr_0": W, "arr_1": A, "arr_2": V, "arr_3": B}, [W, V], [A, B]),
        (
            {
                "dense_1/kernel": W[1:].T,
                "dense_1/bias": A[1:],
                "dense/kernel": SQUARE.T,
                "dense/bias": -A[1:],
            },
            [SQUARE, W[1:]],
            [-A[1:], A[1:]],
        ),
        ({"coefs_0": SQUARE.T, "intercepts_0": A[:2]}, [SQUARE], [A[:2]]),
    ],
)
def test_an_npz_file_is_read(tmp_path, arrays, weights, biases):
    np.savez_compressed(tmp_path / "n.npz", **arrays, activation="tanh")
    assert load_network(tmp_path / "n.npz") == Network.from_arrays(weights, biases, "tanh")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"w": SQUARE, "b": A[:2]}, "a row or a column"),
        ({"w": W, "b": A, "running_mean": A}, "one matrix and one vector"),
        ({"w": np.array([{}], dtype=object)}, "plain arrays"),
        ({"up.weight": W, "up.bias": A, "down.weight": W.T, "down.bias": A[:2]}, "more than one layer order"),
        ({"up.weight": W, "up.bias": A, "out.weight": W, "out.bias": A}, "no layer order"),
        ({"first": W, "u": A, "second": V, "v": B}, "order of the biases"),
        ({"w": W * np.nan, "b": A}, "not a finite number"),
    ],
)
def test_an_ambiguous_or_malformed_npz_file_is_rejected(tmp_path, arrays, message):
    np.savez(tmp_path / "n.npz", **arrays)
    with pytest.raises(BadInput, match=message):
        load_network(tmp_path / "n.npz")


@pytest.mark.parametrize("name", ["n.pt", "n.PKL", "n.keras", "n.safetensors"])
def test_unsupported_formats_get_export_advice(cli, tmp_path, name):
    (tmp_path / name).write_bytes(pickle.dumps([1]))
    assert "onnx" in cli("prove", name, "--show", "y >= 0").get_error_line().lower()


def test_no_advice_fetches_this_package_from_an_index():
    files = [*ROOT.glob("exactnets/**/*.py"), *ROOT.glob("docs/**/*.md"), ROOT / "README.md"]
    assert [path for path in files if "exactnets[" in path.read_text(encoding="utf-8")] == []


def test_export_reads_what_prove_reads(cli):
    np.savez("n.npz", W0=np.eye(2), b0=np.zeros(2), W1=np.ones((1, 2)), b1=np.zeros(1))
    assert cli("export", "n.npz", "--to", "json", "--out", "n.json").code == 0
    assert load_network("n.json")([2, -3]) == (2,)


def test_the_unused_flag_of_an_nnet_file_may_be_text(tmp_path):
    (tmp_path / "n.nnet").write_text(HAT.replace("\n0,\n", "\nnot used, at all\n"))
    assert load_network(tmp_path / "n.nnet")([1]) == (F(101, 10),)


@given(st.permutations(range(24)))
def test_the_order_within_an_npz_archive_has_no_effect(tmp_path_factory, permutation):
    weights = [np.array([[1, index], [0, 2]]) for index in range(11)] + [np.ones((1, 2))]
    biases = [np.full(len(weight), index) for index, weight in enumerate(weights)]
    layers = [f"hidden.{index}" for index in range(11)] + ["head"]
    arrays = [(f"{layer}.weight", weight) for layer, weight in zip(layers, weights, strict=True)]
    arrays += [(f"{layer}.bias", bias) for layer, bias in zip(layers, biases, strict=True)]
    path = tmp_path_factory.mktemp("npz") / "n.npz"
    np.savez(path, **dict(arrays[index] for index in permutation))
    assert load_network(path) == Network.from_arrays(weights, biases)
