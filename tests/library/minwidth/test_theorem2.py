"""Theorem 2: the minimum width for the ReLU-like activations."""

from copy import deepcopy
from fractions import Fraction as F
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, Certificate, InvalidCertificate, Network, approximate, check_lemma, verify
from exactnets.library.minwidth.definitions.substitution import (
    bound_substitution_error,
    substitute_activation,
)
from exactnets.library.minwidth.theorem2.statement import bound_activation_error
from exactnets.precision.measurement import measure_precision
from exactnets.trusted.networks.activation import parse_activation
from tests.support.ball_arithmetic import ACTIVATION_NAMES, evaluate_dense, get_midpoint

entries = st.fractions(-3, 3, max_denominator=20)
pairs = st.lists(entries, min_size=2, max_size=2)
layers = st.lists(st.tuples(st.tuples(pairs, pairs), pairs), min_size=1, max_size=4)


@cache
def check_small_instance(name="selu"):
    return check_lemma("theorem2", targets="x^2", eps="1/10", activation=name)


@settings(max_examples=60)
@given(st.sampled_from(ACTIVATION_NAMES), layers, pairs, pairs, st.integers(1, 5))
def test_propagated_error_bounds_the_true_error(name, drawn_layers, x, shift, n):
    original = Network.from_arrays(*zip(*drawn_layers, strict=True))
    phi = parse_activation(name, "activation")
    shift = [s / 1000 for s in shift]
    substituted = substitute_activation(original, phi, n)
    errors, box = bound_substitution_error(
        original, phi, n, [(x_i - 1, x_i) for x_i in x], list(map(abs, shift))
    )
    outputs = evaluate_dense(substituted.to_json(), [a + b for a, b in zip(x, shift, strict=True)])
    assert substituted.width == original.width
    for y, true, error, (low, high) in zip(outputs, original(x), errors, box, strict=True):
        assert abs(get_midpoint(y) - true) <= error + F(1, 10**200) and low <= true <= high


def test_the_change_is_a_norm_over_the_box_and_the_outputs():
    """Far to the left, ELU is alpha/n below ReLU everywhere."""
    original = Network.from_arrays([[[1]], [[3], [4]]], [[0], [0, 0]])
    assert bound_activation_error(original, parse_activation("elu", "phi"), 8, ((F(-13), F(-9)),), 2) == F(
        5 * 2, 8
    )


@pytest.mark.parametrize("name", ACTIVATION_NAMES)
def test_quadrature_stays_below_the_bound(name):
    result = check_small_instance(name)
    assert result and (result.network.width, result.network.activation.name) == (2, name)
    data = result.network.to_json()
    points = [F(2 * k + 1, 122) for k in range(61)]
    mean = (
        sum(
            (get_midpoint(evaluate_dense(data, [x])[0]).limit_denominator(10**9) - x * x) ** 2 for x in points
        )
        / 61
    )
    assert (result.error_bound / 3) ** 2 < mean <= result.error_bound**2 <= F(1, 100)
    assert 0 < result.figures["activation_error"] <= F(1, 2560)
    assert ("lower_bound" in result.figures) == (name not in ("gelu", "silu", "mish"))
    assert "lower_bound" in result.figures or "The paper has no lower bound" in " ".join(result.notes)


@settings(max_examples=6)
@given(st.sampled_from(ACTIVATION_NAMES), st.integers(1, 3), st.integers(1, 3), st.integers(1, 3))
def test_drawn_parameters(name, dx, dy, p):
    result = check_lemma("theorem2", activation=name, dx=dx, dy=dy, p=p, eps=F(dy, 2))
    assert result and result.network.width == max(dx, dy, 2) and result.error_bound <= F(dy, 2)


def test_approximate(cli):
    run = cli("approximate", "x1*x2", "--eps", "1/4", "--activation", "gelu", "--json", "--out", ".")
    (line,) = run.lines
    assert (run.code, line["id"], line["width"]) == (0, "minwidth.theorem2", 2)
    assert verify(line["certificate"]).error_bound == F(line["error_bound"]) <= F(1, 4)
    assert approximate("x", eps="1/4", activation={"name": "elu", "alpha": 2}).network.activation.alpha == 2


def test_leaky_relu_multiplies_the_depth_up_to_a_limit():
    result = check_small_instance("leaky_relu")
    assert (
        result.network.depth
        == int(result.certificate.data["witness"]["n"]) * check_small_instance().network.depth
    )
    with pytest.raises(BadInput, match=r"needs about [\d,]+ layers for each of \d+ ReLU layers"):
        approximate("x^2", eps="1/10", activation={"name": "leaky_relu", "alpha": "0.99999"})


def test_the_smooth_network_needs_few_bits():
    assert measure_precision(check_small_instance("gelu").query, 8).bits < 53


def perturb_bias(layer):
    layer["bias"][0] = str(F(layer["bias"][0]) + F(1, 10**30))


def set_scale(data, n):
    """Replace the network by the correct substitution of its original at another `n`."""
    phi = parse_activation(data["network"]["activation"], "activation")
    data["network"] = substitute_activation(Network.from_json(data["witness"]["original"]), phi, n).to_json()
    data["witness"]["n"] = n


def perturb_network_and_original(data):
    perturb_bias(data["witness"]["original"]["layers"][-1])
    set_scale(data, int(data["witness"]["n"]))


def exclude_activation_error_from_eps(data):
    result = verify(Certificate(data))
    data["parameters"]["eps"] = str(result.error_bound - result.figures["activation_error"] / 2)


@pytest.mark.parametrize("name", ["selu", "leaky_relu"])
@pytest.mark.parametrize(
    ("forge", "message"),
    [
        (lambda data: perturb_bias(data["network"]["layers"][1]), "h_n for each ReLU"),
        (lambda data: perturb_bias(data["network"]["layers"][-1]), "h_n for each ReLU"),
        (lambda data: data["witness"].update(n=2**70), "h_n for each ReLU"),
        (lambda data: set_scale(data, 1), "an error bound"),
        (exclude_activation_error_from_eps, "an error bound"),
        (perturb_network_and_original, "invalid certificate"),
        (lambda data: data["parameters"].update(targets=["x^3"]), "an error bound"),
        (lambda data: data["parameters"]["activation"].update(alpha="1/2"), "activation must be"),
        (lambda data: data["witness"].update(original=data["network"]), "must be a dense ReLU network"),
        (lambda data: data["witness"].update(narrow=data["network"]), "width"),
    ],
)
def test_forgeries(name, forge, message):
    data = deepcopy(check_small_instance(name).certificate.data)
    forge(data)
    with pytest.raises(InvalidCertificate, match=message):
        verify(Certificate(data))


def test_a_wider_network_is_refuted_and_another_one_is_unknown():
    result = check_small_instance()
    given = {"targets": "x^2", "eps": "1/10", "activation": "selu"}
    data = deepcopy(result.certificate.data)
    assert check_lemma("theorem2", network=result.network, witness=data["witness"], **given)
    perturb_bias(data["network"]["layers"][0])
    assert (
        check_lemma("theorem2", network=data["network"], witness=data["witness"], **given).verdict
        == "unknown"
    )
    first, second = data["witness"]["original"]["layers"][:2]
    for _ in range(2):
        first["weight"].append(["0"])
        first["bias"].append("0")
        second["weight"] = [[*row, "0"] for row in second["weight"]]
    set_scale(data, int(data["witness"]["n"]))
    wide = check_lemma("theorem2", network=data["network"], witness=data["witness"], **given)
    assert wide.verdict == "refuted" and "width" in wide.reasons[0]


def test_note_reports_the_substitution():
    notes = check_lemma("theorem2", targets="x", eps="1/2").notes
    assert any(note.startswith("Each ReLU of the original") for note in notes)
