"""Steps and floors, neuron by neuron, and the activations that are not ReLU-like."""

from fractions import Fraction
from pathlib import Path
from runpy import run_path

import mpmath
import numpy as np
import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, Network, approximate, check_lemma, evaluate, load_network, prove, verify
from exactnets.cli import main
from exactnets.lemma import DenseBuilder
from exactnets.trusted.analysis.activations import enclose_half_line
from exactnets.trusted.kernel.circuit import Circuit
from tests.second import lowering
from tests.support import mixed
from tests.support.dense import HAT, TINY


def make_hat(activation):
    return Network.from_json(HAT.to_json() | {"activation": activation})


@given(mixed.network_files(2, 2), mixed.points(2))
def test_values_and_gates_agree_with_the_reference(file, x):
    network, circuit = Network.from_json(file), Circuit()
    assert Network.from_json(network.to_json())(x) == network(x) == mixed.evaluate_file(file, x)
    assert evaluate(network, x, bits=53) == tuple(map(float, mixed.evaluate_file(file, x)))
    network.add_gates(circuit, [circuit.add_input(), circuit.add_input()])
    gates = [(kind, z.denominator, z.row) for kind, z in zip(circuit.kinds, circuit.arguments, strict=True)]
    assert gates[3:] == lowering.list_gates(file, [{1: 1}, {2: 1}], 3)


def test_the_values_at_a_jump():
    network = Network.from_arrays([[[1], [1]], [[1, 0], [0, 1]]], [[0, 0], [0, 0]], [["step", "floor"]])
    assert [network(x) for x in (-TINY, 0, 1 - TINY, 1)] == [(0, -1), (1, 0), (1, 0), (1, 1)]


@pytest.mark.parametrize(
    ("activation", "written", "version"),
    [
        ([["relu", "ReLU"]], "relu", 1),
        ("gelu", "gelu", 1),
        ("tanh", "tanh", 2),
        ("sigmoid", "sigmoid", 2),
        (["step"], "step", 2),
        ([["relu", "floor"]], [["relu", "floor"]], 2),
        ([["relu", mixed.LEAKY]], [["relu", mixed.LEAKY]], 2),
    ],
)
def test_only_a_file_that_needs_the_new_version_has_it(activation, written, version):
    file = make_hat(activation).to_json()
    assert (file["activation"], file["format"]) == (written, f"exactnets.network/{version}")


def test_a_certificate_has_the_version_of_its_network():
    result = prove(make_hat([["relu", mixed.LEAKY]]), "x >= 1", "y == 2 - 2*x")
    assert verify(result.certificate) and result.certificate.data["format"] == "exactnets.certificate/2"


@pytest.mark.parametrize(
    ("activation", "message"),
    [
        ([["relu"]], r"activation\[0\] has 1 entries, but needs 2: one for each neuron"),
        (["relu", "step"], "has 2 entries, but needs 1: one for each hidden layer"),
        ([["relu", "gelu"]], "mixes gelu with another"),
        ([["relu", ["step"]]], r"activation\[0\]\[1\] must be an object"),
        ("mixed", "activation is 'mixed'"),
    ],
)
def test_an_invalid_activation_is_rejected(activation, message):
    with pytest.raises(BadInput, match=message):
        make_hat(activation)


def test_a_recurrent_network_has_no_jumps():
    one = {"weight": [[1]], "bias": [0]}
    file = {
        "format": "exactnets.network/2",
        "kind": "rnn",
        "activation": "step",
        "cells": [one],
        "output": one,
    }
    with pytest.raises(BadInput, match="only a dense network"):
        Network.from_json(file)


@pytest.mark.parametrize(
    "id",
    ["lemma6", "lemma7", "lemma8", "lemma9", "lemma14", "lemma16", "lemma22", "theorem3", "E1"],
)
def test_a_step_neuron_is_not_accepted_as_a_relu(id):
    result = check_lemma(id)
    file = result.network.to_json()
    if file["kind"] != "dense" or result.network.depth * result.network.width < 2:
        pytest.fail("the default network has no room for a mixture")
    each = [[file["activation"]] * len(layer["bias"]) for layer in file["layers"][:-1]]
    each[-1][-1] = "step"
    with pytest.raises(BadInput, match="activation"):
        check_lemma(id, network=file | {"activation": each}, witness=result.certificate.data["witness"])


@pytest.mark.parametrize("name", ["tanh", "sigmoid", "step", "floor"])
def test_the_theorems_take_relu_like_activations_only(name):
    for id in ("lemma23", "theorem2", "theorem25", "theorem26"):
        with pytest.raises(BadInput, match="activation"):
            check_lemma(id, activation=name)
    with pytest.raises(BadInput, match="ReLU-like"):
        approximate(["x"], eps="1/2", activation=name)


@pytest.mark.parametrize(("name", "function"), [("tanh", mpmath.tanh), ("sigmoid", mpmath.sigmoid)])
@given(x=st.integers(-400, 400))
def test_smooth_activations_agree_with_mpmath(name, function, x):
    network = Network.from_arrays([[[1]], [[1]]], [[0], [0]], name)
    with mpmath.workdps(50):
        true = function(mpmath.mpf(x) / 8)
        for found in (
            evaluate(network, Fraction(x, 8), digits=30),
            evaluate(network, Fraction(x, 8), bits=110),
        ):
            assert abs(true - mpmath.mpf(found[0])) <= abs(true) * 1e-29


def test_the_builder_numbers_mixed_neurons_as_the_circuit_does():
    net = DenseBuilder(1)
    kept = net.carry(net.x[0])
    first = net.layer("x - 1", "x - 1", "3*x", activation=[mixed.LEAKY, "step", "floor"])
    second = net.layer(first[0] + first[1] + first[2], activation="floor")
    network, circuit = net.finish(second[0] + net.release(kept)), Circuit()
    layers = network.add_gates(circuit, [circuit.add_input()]).layers
    assert (layers[0][:3], layers[1][:1]) == (first, second)
    assert (network("1/2"), network(1)) == ((Fraction(3, 2),), (5,))
    with pytest.raises(BadInput, match="layer 1: activation must be relu, leaky_relu, step or floor"):
        DenseBuilder(1).layer("x", activation="gelu")


@pytest.mark.parametrize(
    "activation", [[["step", "floor"]], [["relu", mixed.LEAKY]], "step", "tanh", "sigmoid"]
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_onnx_export_agrees_with_the_network(tmp_path, activation, dtype):
    runtime = pytest.importorskip("onnxruntime")
    network, path, x = make_hat(activation), str(tmp_path / "net.onnx"), [n / 4 for n in range(-6, 7)]
    network.save(tmp_path / "net.json")
    assert main(["export", str(tmp_path / "net.json"), "--to", "onnx", "--dtype", dtype, "--out", path]) == 0
    (found,) = runtime.InferenceSession(path).run(None, {"x": np.array(x, dtype)[:, None]})
    assert np.allclose(found[:, 0], [float(evaluate(network, t)[0]) for t in x], atol=1e-6)
    if activation in ("tanh", "sigmoid"):
        assert load_network(path) == network


def test_a_mixed_network_is_the_same_in_sympy_and_in_smt2(cli):
    network = Network.from_arrays(
        [[[1], [1], [4], [1]], [[1, 10, 100, 1000]]], [[0] * 4, [0]], [["relu", "step", "floor", mixed.LEAKY]]
    )
    network.save("net.json")
    assert [cli("export", "net.json", "--to", to, "--out", to).code for to in ("sympy", "smt2")] == [0, 0]
    in_sympy, definitions = run_path("sympy")["network"], Path("smt2").read_text().replace("(check-sat)", "")
    for x in (-TINY, Fraction(0), Fraction(1, 4) - TINY, Fraction(1, 4)):
        (y,), solver = mixed.evaluate_file(network.to_json(), [x]), z3.Solver()
        at, value = (z3.RealVal(str(number)).sexpr() for number in (x, y))
        solver.from_string(f"{definitions} (assert (= x {at})) (assert (not (= y {value})))")
        assert in_sympy(x) == [y] and solver.check() == z3.unsat


@pytest.mark.parametrize("name", ["step", "floor", "tanh"])
def test_no_other_activation_is_enclosed_as_a_relu_like_one(name):
    with pytest.raises(BadInput, match="ReLU-like"):
        enclose_half_line(make_hat(name).activation, (1, 2, 1), True, 64)
