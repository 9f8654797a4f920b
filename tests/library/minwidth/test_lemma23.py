"""Lemma 23, against FLINT's ball arithmetic."""

from copy import deepcopy
from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, Certificate, InvalidCertificate, Network, check_lemma, verify
from exactnets.library.minwidth.definitions.substitution import bound_uniform_error
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.analysis.activations import enclose_activation, get_asymptotic_slope
from exactnets.trusted.analysis.intervals import get_endpoints, make_interval
from exactnets.trusted.networks.activation import parse_activation
from tests.support.ball_arithmetic import (
    ACTIVATION_NAMES,
    evaluate_activation,
    evaluate_dense,
    get_midpoint,
    to_ball,
)
from tests.support.dense import TINY

numbers = st.builds(lambda m, e: m * F(2) ** e, st.fractions(-4, 4, max_denominator=99), st.integers(-9, 24))


def compute_relu_distance(network, x):
    return abs(get_midpoint(evaluate_dense(network.to_json(), [x])[0] - to_ball(max(x, 0))))


def compute_max_error(network, low, high):
    """Return the maximum distance from ReLU, by ternary search on each side of 0, where it is unimodal."""
    best = max(compute_relu_distance(network, x) for x in (low, F(0), high))
    for end in (low, high):
        a, b = F(0), end
        for _ in range(110):
            left, right = (2 * a + b) / 3, (a + 2 * b) / 3
            a, b = (
                (left, b)
                if compute_relu_distance(network, left) < compute_relu_distance(network, right)
                else (a, right)
            )
        best = max(best, compute_relu_distance(network, a))
    return best


def build_activation_chain(name, *maps):
    return Network.from_arrays([[[w]] for w, _ in maps], [[b] for _, b in maps], name)


@settings(max_examples=200)
@given(st.sampled_from(ACTIVATION_NAMES), numbers, numbers, st.sampled_from(["1/3", "5/7"]))
def test_enclosures_and_uniform_bounds_agree_with_flint(name, a, b, alpha):
    given = parse_activation(
        {"name": name, "alpha": alpha} if name in ACTIVATION_NAMES[:5] else name, "activation"
    )
    for z in (a, (a + b) / 2, b):
        truth = evaluate_activation(to_json_value(given), to_ball(z))
        for low, high in (
            get_endpoints(enclose_activation(given, make_interval(a, b), 40)),
            get_endpoints(enclose_activation(given, make_interval(z, z), 90)),
        ):
            assert not truth < to_ball(low) and not truth > to_ball(high)
        assert high - low < F(1, 2**60)
        if name != "leaky_relu":
            assert not abs(truth / to_ball(get_asymptotic_slope(given)) - to_ball(max(z, 0))) > to_ball(
                bound_uniform_error(given, 1)
            )


@pytest.mark.parametrize("name", ACTIVATION_NAMES)
def test_every_activation_reaches_eps_1e_minus_9(name):
    result = check_lemma("lemma23", activation=name, eps="1e-9", interval=[-100, 100])
    assert result and verify(result.certificate) and result.network.width == 1
    points = [sign * F(7, 10) ** k * 100 for k in range(80) for sign in (-1, 1)]
    assert max(compute_relu_distance(result.network, x) for x in points) <= result.error_bound <= F(1, 10**9)


@given(
    st.sampled_from(ACTIVATION_NAMES),
    numbers,
    numbers,
    st.integers(0, 60),
    st.fractions("1/9", "8/9", max_denominator=9),
)
def test_drawn_parameters(name, a, b, digits, alpha):
    extra_parameters = {"alpha": alpha} if name in ACTIVATION_NAMES[:5] else {}
    result = check_lemma(
        "lemma23", activation=name, interval=sorted([a, b]), eps=F(1, 10**digits), **extra_parameters
    )
    assert (
        result
        and max(compute_relu_distance(result.network, a), compute_relu_distance(result.network, b))
        <= result.error_bound + TINY**9
    )


@pytest.mark.parametrize("name", ACTIVATION_NAMES)
def test_verdict_changes_at_the_true_error(name):
    given = {"activation": name, "interval": [-1, 1]}
    network = check_lemma("lemma23", eps="1/10", **given).network
    error = compute_max_error(network, F(-1), F(1)).limit_denominator(10**35)
    assert check_lemma("lemma23", network=network, eps=error * F(101, 100), **given)
    result = check_lemma("lemma23", network=network, eps=error - TINY, **given)
    assert result.verdict == verify(result.certificate).verdict == "refuted"
    assert compute_relu_distance(network, *result.counterexample) > error - TINY


def test_bound_within_the_bisection_tolerance_is_unknown(monkeypatch):
    monkeypatch.setattr("exactnets.library.minwidth.lemma23.statement.MAX_BISECTIONS", 30)
    network = build_activation_chain("silu", (1, 0), (1, 0))
    eps = compute_max_error(network, F(-2), F(2)).limit_denominator(10**35) + TINY
    assert check_lemma("lemma23", activation="silu", network=network, eps=eps).verdict == "unknown"


def test_leaky_relu_is_proved_at_eps_and_refuted_when_perturbed():
    given = {"activation": "leaky_relu", "interval": [-100, 100], "eps": "1e-4"}
    result = check_lemma("lemma23", **given)
    assert result and result.network.depth == 3 and result.network([-100]) == (F(-1, 10**4),)
    perturbed = build_activation_chain("leaky_relu", (1, 0), (1, 0), (1, 0), (1, -TINY))
    assert check_lemma("lemma23", network=perturbed, **given).counterexample == (-100,)


def test_user_network():
    shifted = build_activation_chain("elu", (50, 0), ("1/2", 3), ("1/25", "-3/25"))
    assert check_lemma("lemma23", activation="elu", network=shifted, eps="1/49")
    assert check_lemma("lemma23", activation="elu", network=shifted, eps="1/51").verdict == "refuted"
    steep = build_activation_chain("gelu", (1000, 0), (F(1, 1000) + TINY, 0))
    assert check_lemma("lemma23", activation="gelu", network=steep)
    assert check_lemma("lemma23", activation="gelu", network=steep, interval=[0, "1e29"]).verdict == "refuted"
    wide = Network.from_arrays([[[1000], [0]], [["1/1000", 0]]], [[0, 0], [0]], "gelu")
    assert "width" in check_lemma("lemma23", activation="gelu", network=wide).reasons[0]


@pytest.mark.parametrize(
    "given",
    [
        {"activation": "elu"},
        {"activation": "celu", "alpha": 2, "eps": "1/10"},
        {"activation": "selu", "alpha": "1/2"},
        {"activation": "elu", "alpha": 2, "eps": "1.6"},
        {"activation": "selu", "interval": [0, 5]},
    ],
)
def test_the_printed_iterates_take_the_first_n_that_reaches_eps(given):
    result = check_lemma("lemma23", as_printed=True, **given)
    assert result
    shorter = result.network.to_json()
    del shorter["layers"][-1]
    assert (
        result.network.depth == 1
        or compute_relu_distance(Network.from_json(shorter), F(-10)) > result.parameters["eps"]
    )


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"activation": "selu"},
        {"activation": "selu", "eps": "1.13"},
        {"activation": "elu", "alpha": 2, "eps": "1.59"},
        {"activation": "elu", "alpha": "1.01", "interval": ["-0.015", 1]},
        {"activation": "elu", "alpha": 2, "interval": [-9, -8]},
    ],
)
def test_the_printed_iterates_fail_for_every_n(given):
    result = check_lemma("lemma23", as_printed=True, **given)
    assert verify(result.certificate).verdict == "refuted" and "for every n" in result.reasons[0]
    (x,), data = result.counterexample, result.network.to_json()
    data["layers"] += data["layers"][-1:] * 50
    assert result.parameters["interval"][0] <= x < -result.parameters["eps"]
    assert compute_relu_distance(Network.from_json(data), x) > result.parameters["eps"]


def test_forged_certificates():
    stuck = check_lemma("lemma23", as_printed=True).certificate.data
    valid = check_lemma("lemma23", activation="elu", alpha=2).certificate.data
    converging = check_lemma("lemma23", as_printed=True, activation="elu").certificate.data
    refuted = {key: stuck[key] for key in ("verdict", "counterexample", "witness")}
    forgeries = [valid | refuted, converging | refuted, valid | refuted | {"witness": {"point": "-1"}}]
    for data, change in ((valid, {"eps": "1/101"}), (stuck, {"interval": [0, 1]}), (stuck, {"eps": 2})):
        forgeries.append(deepcopy(data))
        forgeries[-1]["parameters"] |= change
    forgeries.append(forgeries[-2] | {"witness": {"point": "-1"}})
    for data in forgeries:
        with pytest.raises(InvalidCertificate):
            verify(Certificate(data))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"activation": "relu"}, "activation is 'relu'"),
        ({"activation": "gelu", "alpha": 1}, "gelu has no parameter alpha"),
        ({"activation": "leaky_relu", "alpha": 1}, "0 < alpha < 1"),
        ({"activation": "leaky_relu", "alpha": "0.999999"}, "needs about 6,907,7"),
        ({"activation": "elu", "eps": "1e-9", "as_printed": True}, "needs about 1,999,999,99"),
        ({"eps": "1e-400"}, "past the limit"),
        ({"network": build_activation_chain("elu", (1, 0), (1, 0))}, "must be softplus"),
        ({"network": build_activation_chain({"name": "softplus", "alpha": 2}, (1, 0), (1, 0))}, "alpha = 2"),
        ({"network": build_activation_chain("softplus", (1, 0))}, "a hidden layer"),
    ],
)
def test_bad_input(given, message):
    with pytest.raises(BadInput, match=message):
        check_lemma("lemma23", **given)
