"""Theorems 24, 25 and 26, and `approximate` on sequences."""

import re
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, Certificate, InvalidCertificate, Network, approximate, check_lemma, verify
from exactnets.library.minwidth.theorem24 import word_table
from tests.support.dense import HAT, TINY, rationals
from tests.support.recurrent import (
    add_recurrent_weight,
    build_recurrent,
    create_evaluator,
    describe_cell,
    perturb_json,
    perturb_network,
    widen_network,
)
from tests.support.sequence_quadrature import compute_running_mean, estimate_distance, reverse_tokens

MEAN = "sum(x[s], (s, 1, t))/t"
SMALL = {"T": 2, "eps": "2/5"}
ACTIVATIONS = {
    "softplus": lambda z: max(z, 0) + mpmath.log1p(mpmath.exp(-abs(z))),
    "leaky_relu": lambda z: max(z, z / 100),
    "elu": lambda z: z if z > 0 else mpmath.expm1(z),
    "celu": lambda z: z if z > 0 else mpmath.expm1(z),
    "selu": lambda z: (
        mpmath.mpf("1.0507009873554804934193349852946")
        * (z if z > 0 else mpmath.mpf("1.6732632423543772848170429916717") * mpmath.expm1(z))
    ),
    "gelu": lambda z: z * mpmath.ncdf(max(min(z, 50), -50)),
    "silu": lambda z: z / (1 + mpmath.exp(-z)),
    "mish": lambda z: z * mpmath.tanh(ACTIVATIONS["softplus"](z)),
}


def check_small_instance(id):
    return check_lemma(id, **SMALL)


@pytest.mark.parametrize(
    ("kind", "text", "target"),
    [("rnn", MEAN, compute_running_mean), ("brnn", "x[T + 1 - t]", reverse_tokens)],
)
def test_quadrature_stays_below_the_bound_on_three_tokens(kind, text, target):
    result = approximate(text, "1/10", 2, kind=kind, T=3)
    assert (result.network.kind, result.network.width) == (kind, 2)
    assert (
        result.error_bound / 3
        < estimate_distance(result.network, target, 3)
        <= result.error_bound
        <= Fraction(1, 10)
    )


@settings(max_examples=8)
@given(st.sampled_from(["rnn", "brnn"]), rationals(-1, 1), rationals(-1, 1), st.integers(1, 3))
def test_quadrature_stays_below_the_bound_on_a_box(kind, a, b, p):
    text = f"({a})*x*x[t - 1] + ({b})*abs(x) - 2*t"
    result = approximate(text, "3/4", p, kind=kind, T=2, box=[-1, "1/2"])

    def target(x, t):
        return [float(a) * x[t][0] * x[0][0] * t + float(b) * abs(x[t][0]) - 2 * (t + 1)]

    assert (
        estimate_distance(result.network, target, 2, p, [(-1, 0.5)])
        <= result.error_bound + 1e-9
        <= 0.75 + 1e-9
    )


@pytest.mark.parametrize(
    ("texts", "target"),
    [
        (["x", "x[t - 1]", "sin(x)"], lambda x, t: [x[t][0], t * x[0][0], np.sin(x[t][0])]),
        (["x1*x3[1]/2"], lambda x, t: [x[t][0] * x[0][2] / 2]),
    ],
)
def test_the_width_is_the_minimum(texts, target):
    result = approximate(texts, "1/3", kind="rnn", T=2)
    assert result.network.width == 3 and estimate_distance(result.network, target, 2) <= result.error_bound


@pytest.mark.parametrize("name", ACTIVATIONS)
@pytest.mark.parametrize("kind", ["rnn", "brnn"])
def test_another_activation_stays_near_its_original(kind, name):
    result = approximate(MEAN, "1/3", kind=kind, T=2, activation=name)
    assert (result.verdict, result.network.activation.name, result.network.width) == ("proved", name, 2)
    original = Network.from_json(result.certificate.data["witness"]["original"])
    with mpmath.workprec(300):
        f = create_evaluator(
            result.network, ACTIVATIONS[name], lambda q: mpmath.mpf(q.numerator) / q.denominator
        )
        for tokens in ([[0], [1]], [[0.75], [0.25]], [[0.5 - 2**-14], [0.5]]):
            for (y,), (z,) in zip(f(tokens), create_evaluator(original, number=float)(tokens), strict=True):
                assert abs(y - z) < 1 / 3 / 64


@pytest.mark.parametrize(
    ("path", "by", "message"),
    [
        (("network", "cells", 0, "weight", 0, 0), TINY, "fact"),
        (("network", "output", "bias", 0), TINY, "fact"),
        (("witness", "drives", 1, 0), TINY, "fact"),
        (("witness", "outputs", 1, 2, 0), TINY, "fact"),
        (("witness", "range", 0, 1), -TINY, "fact"),
        (("witness", "cells", "axes", 0, 0, 1), TINY, "fact"),
        (("witness", "cells", "axes", 0, 0, 1), Fraction(1, 100), "disjoint cells"),
        (("witness", "cells", "axes", 0, 0, 1), Fraction(-1, 4), "an error bound"),
        (("parameters", "eps"), Fraction(-1, 4), "an error bound"),
    ],
)
@pytest.mark.parametrize("id", ["theorem24", "theorem26"])
def test_forged_certificate_is_rejected(id, path, by, message):
    with pytest.raises(InvalidCertificate, match=message):
        verify(Certificate(perturb_json(check_small_instance(id).certificate.data, *path, by=by)))


@pytest.mark.parametrize("id", ["theorem24", "theorem25", "theorem26"])
def test_changed_target_or_recurrent_weight_is_rejected(id):
    data = check_small_instance(id).certificate.data
    with pytest.raises(InvalidCertificate, match="an error bound"):
        verify(Certificate(data | {"parameters": data["parameters"] | {"targets": ["1 - x"]}}))
    m = next(k for k, one in enumerate(data["network"]["cells"]) if "recurrent" in one or "A" in one)
    direction_path = ["backward"] if id == "theorem26" else []
    with pytest.raises(InvalidCertificate, match="original" if id == "theorem25" else "fact"):
        verify(Certificate(perturb_json(data, "network", "cells", m, *direction_path, "recurrent", 0, 0)))


def test_the_change_of_activation_counts_towards_the_error():
    data = check_small_instance("theorem25").certificate.data
    original = Network.from_json(data["witness"]["original"])
    witness = {
        key: value
        for key, value in data["witness"].items()
        if key not in ("original", "n", "narrow", "lower")
    }
    relu = check_lemma("theorem24", network=original, witness=witness, narrow=None, **SMALL)
    assert relu.error_bound < verify(Certificate(data)).error_bound
    with pytest.raises(InvalidCertificate, match="an error bound"):
        verify(Certificate(data | {"parameters": data["parameters"] | {"eps": str(relu.error_bound)}}))


@pytest.mark.parametrize(
    ("change", "verdict", "message"),
    [
        (lambda network: widen_network(network, 3), "refuted", "width at most 2"),
        (lambda network: add_recurrent_weight(network, network.depth - 1), "unknown", "only one cell"),
        (lambda network: perturb_network(network, "output", "bias", 0), "unknown", "the witness is wrong"),
    ],
)
@pytest.mark.parametrize("id", ["theorem24", "theorem26"])
def test_a_changed_network_is_not_proved(id, change, verdict, message):
    first = check_small_instance(id)
    result = check_lemma(
        id, network=change(first.network), witness=first.certificate.data["witness"], **SMALL
    )
    assert result.verdict == verdict and message in " ".join(result.reasons)


def test_lower_bound_applies_to_the_first_token():
    assert check_small_instance("theorem24").figures["lower_bound"] == Fraction(1, 3)
    narrow = build_recurrent(describe_cell([[1, 2]], [0], [[5]]))
    assert check_lemma("theorem24", dx=2, narrow=narrow, **SMALL).figures["lower_bound"] == Fraction(1, 2**7)
    data = check_small_instance("theorem24").certificate.data
    other = {"increasing": "decreasing", "decreasing": "increasing"}[data["witness"]["lower"]["monotone"]]
    with pytest.raises(InvalidCertificate, match=other):
        verify(Certificate(data | {"witness": data["witness"] | {"lower": {"monotone": other}}}))


@pytest.mark.parametrize("name", ["gelu", "silu", "mish"])
def test_the_paper_has_no_lower_bound_for_one_input_and_one_output(name):
    result = check_lemma("theorem25", activation=name, T=1)
    assert "lower_bound" not in result.figures and "no lower bound" in " ".join(result.notes)
    assert "lower_bound" in check_lemma("theorem25", activation=name, T=1, dx=2).figures


@pytest.mark.parametrize(("kind", "targets"), [("rnn", [MEAN]), ("brnn", ["x[1]*x", "x"])])
def test_suggested_eps_is_feasible(kind, targets, monkeypatch):
    monkeypatch.setattr(word_table, "MAX_ENTRIES", 100)
    with pytest.raises(BadInput, match="past the limit") as error:
        approximate(targets, "1/100", kind=kind)
    assert approximate(targets, re.search(r"eps = (\S+) would fit", str(error.value))[1], kind=kind)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x[T + 1 - t]"], r"t = 1 looks ahead to x1\[3\].*brnn"),
        ([MEAN, "--T", 32], r"10\^\d+ entries .* past the limit"),
        (["log(x[t - 1])"], "log.* cannot be shown defined"),
        ([MEAN, "--encoder", "paper"], "grid encoder only"),
        ([MEAN, "--T", 1000], "past the limit"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, message):
    assert re.search(
        message, cli("approximate", *arguments, "--eps", "1/10", "--kind", "rnn").get_error_line()
    )


@pytest.mark.parametrize(
    ("narrow", "message"),
    [
        (HAT, "kind must be rnn"),
        (build_recurrent(describe_cell([[1], [1]], [0, 0]), output=([[1, 1]], [0])), "width"),
    ],
)
def test_the_narrow_network_must_be_a_narrow_rnn(narrow, message):
    with pytest.raises(BadInput, match=message):
        check_lemma("theorem24", narrow=narrow)


def test_a_target_may_be_sympy():
    x, (s, t) = sympy.IndexedBase("x"), sympy.symbols("s t")
    result = approximate(sympy.Sum(x[s], (s, 1, t)) / t, "2/5", kind="rnn", T=2)
    assert result.network == check_small_instance("theorem24").network
