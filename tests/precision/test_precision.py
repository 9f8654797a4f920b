import pickle
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from exactnets import BadInput, Network, check_lemma, prove
from exactnets.precision import evaluate
from exactnets.precision.arithmetic import create_reference_arithmetic, to_fraction
from exactnets.precision.measurement import find_precision_failure, measure_precision
from exactnets.trusted.analysis.activations import enclose_activation
from exactnets.trusted.analysis.intervals import get_endpoints, make_interval, make_point_interval
from exactnets.trusted.networks.activation import parse_activation
from tests.support.ball_arithmetic import ACTIVATION_NAMES, evaluate_dense, get_midpoint

entries = st.fractions(-3, 3, max_denominator=20)
pairs = st.lists(entries, min_size=2, max_size=2)
layers = st.lists(st.tuples(st.tuples(pairs, pairs), pairs), min_size=2, max_size=4)


def evaluate_in_numpy(network, x, dtype):
    """Return the outputs in `dtype`, rounding each operation: the products in order, and then the bias."""
    values = [dtype(float(entry)) for entry in x]
    for k, layer in enumerate(network.layers):
        values = [max(z, dtype(0)) for z in values] if k else values
        values = [
            sum((dtype(float(w)) * v for w, v in zip(row, values, strict=True)), dtype(0)) + dtype(float(b))
            for row, b in zip(layer.weight, layer.bias, strict=True)
        ]
    return [F(float(value)) for value in values]


@pytest.mark.parametrize("name", ["relu", *ACTIVATION_NAMES])
def test_digits_and_bits_agree_with_flint(name):
    @settings(max_examples=8)
    @given(layers, pairs)
    def check_agreement(drawn_layers, x):
        network = Network.from_arrays(*zip(*drawn_layers, strict=True), name)
        both = zip(evaluate(network, x, digits=40), evaluate(network, x, bits=200), strict=True)
        for (to_digits, in_bits), reference in zip(
            both, map(get_midpoint, evaluate_dense(network.to_json(), x)), strict=True
        ):
            assert abs(to_fraction(to_digits) - reference) <= abs(reference) / 10**40 + F(1, 10**280)
            assert abs(to_fraction(in_bits) - reference) < F(1, 10**50)

    check_agreement()


@given(layers, pairs)
def test_24_and_53_bits_match_float32_and_float64(drawn_layers, x):
    network = Network.from_arrays(*zip(*drawn_layers, strict=True))
    for bits, dtype in ((24, np.float32), (53, np.float64)):
        assert list(map(to_fraction, evaluate(network, x, bits=bits))) == evaluate_in_numpy(network, x, dtype)


def test_the_working_precision_rises_through_cancellation():
    """softplus(x + 1) - softplus(x) - 1 is about -(1 - 1/e) * exp(-x)."""
    network = Network.from_arrays([[[1], [1]], [[1, -1]]], [[1, 0], [-1]], "softplus")
    before = mpmath.mp.prec
    assert evaluate(network, 1000, bits=1000) == (0,)
    assert abs(evaluate(network, 1000)[0] / (mpmath.expm1(-1) * mpmath.exp(-1000)) - 1) < 1e-14
    assert evaluate(network, 10**7) == (0,) and mpmath.mp.prec == before


@pytest.mark.parametrize(
    ("id", "x"), [("resnet.C1", ["1/3", "2/3"]), ("lemma28", [0, -2, "1/3"]), ("lemma30", [0, -2, "1/3"])]
)
def test_residual_and_recurrent_networks_match_exact_evaluation(id, x):
    network = check_lemma(id).network
    for found in (evaluate(network, x, bits=120), evaluate(network, x, digits=35)):
        assert type(found) is type(network(x))
        for a, b in zip(np.ravel(found), np.ravel(network(x)), strict=True):
            assert abs(to_fraction(a) - b) < F(1, 10**30)


def test_a_smooth_recurrent_network_matches_its_closed_form():
    cell = {"weight": [[1]], "bias": [0], "recurrent": [["1/2"]]}
    header = {"format": "exactnets.network/1", "kind": "rnn", "activation": "softplus"}
    network = header | {"cells": [cell], "output": {"weight": [[1]], "bias": [0]}}
    expected = [np.log(2), np.log(1 + np.e * np.sqrt(2))]
    for precision in ({"digits": 20}, {"bits": 60}):
        assert [float(y) for (y,) in evaluate(network, [0, 1], **precision)] == pytest.approx(
            expected, rel=1e-14
        )


@pytest.mark.parametrize(
    "given", [{"digits": 5, "bits": 5}, {"bits": 1}, {"digits": 10**6}, {"digits": "many"}]
)
def test_invalid_precisions_are_rejected(given):
    with pytest.raises(BadInput):
        evaluate(Network.from_arrays([[[1]]], [[0]]), 1, **given)


@pytest.mark.parametrize(("dy", "M"), [(2, 4), (5, 4), (6, 4), (13, 4), (18, 3)])
def test_lemma14_needs_one_bit_more_than_its_codewords_have(dy, M):
    result = check_lemma("lemma14", dy=dy, M=M)
    found = measure_precision(result.query, 4)
    assert found.bits == dy * M + 1
    for name, dtype, bits in (("float32", np.float32, 24), ("float64", np.float64, 53)):
        failure = found.failures[name]
        assert (failure is None) == (dy * M < bits)
        if failure:
            x, j = failure.tokens[0], failure.output_index
            assert abs(evaluate_in_numpy(result.network, x, dtype)[j] - result.network(x)[j]) >= F(
                1, 2 ** (M + 1)
            )


def test_high_precision_and_overflow_are_measured():
    network = Network.from_arrays([[[1]], [[1]]], [[2**200], [-(2**200)]])
    query = prove(network, "0 <= x <= 1", "y == x").query
    assert measure_precision(query, tolerance=F(1, 10**9)).bits == 211
    assert (
        find_precision_failure(query, "float32").found is None
        and find_precision_failure(query, "float64").found == 0
    )


@pytest.mark.parametrize("id", ["lemma5", "lemma6", "lemma16", "lemma28", "lemma30", "resnet.B1", "resnet.F"])
def test_the_precision_command_measures_library_results(cli, id):
    check_lemma(id).certificate.save("c.json")
    run = cli("precision", "c.json", "--json")
    (line,) = run.lines
    assert (run.code, line["verdict"], line["measurement"]) == (0, "proved", True)
    assert 2 < line["bits"] < 40 and line["float64"]["enough"] and line["certificate"] == "c.json"


def test_a_recurrent_network_is_measured_on_complete_sequences():
    result = check_lemma("theorem26")
    found = measure_precision(result.query, 8)
    assert (
        len(found.tolerances) == result.parameters["T"]
        and found.bits > result.figures["entries"].bit_length()
    )


def test_the_precision_command_prints_a_failing_input(cli):
    result = check_lemma("lemma14", dy=7, M=4)
    result.certificate.save("c.json")
    out = cli("precision", "c.json", "--points", 4).out
    assert "a measurement" in out and "float32: not enough: at x = " in out and "float64: enough" in out
    failure = cli("precision", "c.json", "--points", 4, "--json").lines[0]["float32"]
    assert (
        result.network(failure["input"])[int(failure["output"][1:]) - 1]
        == F(failure["wanted"])
        != F(failure["found"])
    )


def test_the_precision_command_handles_certificates_it_cannot_measure(cli):
    check_lemma("lemma23").certificate.save("none.json")
    check_lemma("lemma16", as_printed=True).certificate.save("refuted.json")
    assert "no codewords or equalities" in cli("precision", "none.json").get_error_line()
    assert "missing.json" in cli("precision", "missing.json").get_error_line()
    assert "--points" in cli("precision", "none.json", "--points", 0).get_error_line()
    for options, code in (([], 1), (["--timeout", "1e-9"], 3)):
        run = cli("precision", "refuted.json", "--json", *options)
        assert (run.code, run.lines[0]["bits"]) == (code, None)


IDENTITY = Network.from_arrays([[[1]], [[1]]], [[0], [0]])


@given(st.integers(1, 10**9), st.integers(1, 8))
@example(998498, 3)
@example(1498, 1)
def test_the_digits_that_are_printed_are_rounded_once(n, digits):
    unit = 10 ** max(len(str(n)) - digits, 0)
    (value,) = evaluate(IDENTITY, [F(n, 10**6)], digits=digits)
    assert F(str(value)) * 10**6 == (2 * n + unit) // (2 * unit) * unit


@pytest.mark.parametrize(("sign", "printed"), [(1, "101.0"), (-1, "100.0")])
def test_a_smooth_output_near_a_tie_is_rounded_correctly(sign, printed):
    network = Network.from_arrays([[[1]], [[sign]]], [[0], ["201/2"]], "softplus")
    assert str(*evaluate(network, [-60], digits=3)) == printed


@pytest.mark.parametrize("precision", [{"digits": 40}, {"bits": 130}])
def test_an_output_is_an_mpf_that_keeps_its_digits_through_pickle(precision):
    (value,) = evaluate(IDENTITY, ["1/3"], **precision)
    again, tripled = pickle.loads(pickle.dumps([value, value * 3]))
    assert isinstance(again, mpmath.mpf) and (again, str(again), tripled) == (value, str(value), 1)
    assert str(again).startswith("0." + "3" * 38)


@pytest.mark.parametrize(
    "name", ["softplus", "elu", "celu", "selu", "gelu", "silu", "mish", "tanh", "sigmoid"]
)
@pytest.mark.parametrize("center", [-40, F(-5, 4), F(-3, 4), 0, F(1, 3), 10**12])
def test_mpmath_enclosures_are_tight_and_meet_the_checkers(name, center):
    activation, bits = parse_activation(name, "activation"), 1100
    enclose = create_reference_arithmetic(bits).get_activation(activation)
    checker_low, checker_high = get_endpoints(
        enclose_activation(activation, make_point_interval(center), 200)
    )
    low, high = get_endpoints(enclose(make_point_interval(center)))
    assert checker_low <= high and low <= checker_high and high - low < F(1, 2**1000)
    wide_low, wide_high = get_endpoints(enclose(make_interval(center - F(1, 2), center + F(1, 2))))
    assert wide_low <= high and low <= wide_high
