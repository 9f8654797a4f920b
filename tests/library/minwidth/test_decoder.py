"""Lemmas 6, 14 and 16."""

from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, check_lemma, verify
from tests.support.dense import TINY, build_dense, create_evaluator, perturb_network, rationals, widen_network


@given(st.integers(1, 4), st.fractions(Fraction(1, 200), 1, max_denominator=200), st.data())
def test_lemma16_agrees_with_the_paper(M, delta, data):
    result = check_lemma("lemma16", M=M, delta=delta)
    assert result and result.network.width == 2
    f, n = create_evaluator(result.network), 2**M
    breakpoints = [Fraction(i, n) - gap for i in range(n + 1) for gap in (0, delta, delta / 2)]
    for x in [*breakpoints, data.draw(rationals(0, 1)), data.draw(rationals(-99, 99))]:
        digit, remainder = f(x)
        assert result.network([x]) == (digit, remainder)
        assert 0 <= digit <= 1 - Fraction(1, n) and 0 <= remainder <= 1
        if 0 <= x <= 1 and not any(Fraction(i, n) - delta < x < Fraction(i, n) for i in range(1, n)):
            q = max(Fraction(i, n) for i in range(n) if Fraction(i, n) <= x)
            assert (digit, remainder) == (q, n * (x - q))


@pytest.mark.parametrize("layer", range(9))
def test_lemma16_refutes_a_perturbation_in_any_layer(layer):
    network = check_lemma("lemma16", M=2).network
    perturbed = perturb_network(network, layer, 0, 0)
    result = check_lemma("lemma16", M=2, network=perturbed)
    assert verify(result.certificate).verdict == "refuted"
    assert create_evaluator(perturbed)(*result.counterexample) != create_evaluator(network)(
        *result.counterexample
    )


def test_lemma16_as_printed_leaves_the_range():
    result = check_lemma("lemma16", M=1, delta=1, as_printed=True)
    assert (result.verdict, result.counterexample) == ("refuted", (0,))
    assert create_evaluator(result.network)(0) == (Fraction(1, 4), Fraction(-1, 2))
    assert check_lemma("lemma16", M=3, delta="1/8", as_printed=True)


def test_lemma16_reports_the_failing_outline_step():
    perturbed = perturb_network(check_lemma("lemma16", M=3).network, 7, 1)
    assert "climb fails at l = 4" in check_lemma("lemma16", M=3, network=perturbed).reasons[1]


def test_lemma16_is_proved_by_search_for_a_network_of_another_shape():
    layers = check_lemma("lemma16", M=2).network.to_json()["layers"]
    deeper = build_dense(([[1]], [0]), *[(layer["weight"], layer["bias"]) for layer in layers])
    assert check_lemma("lemma16", M=2, network=deeper)


@given(st.integers(1, 3), st.integers(1, 3), rationals(-3, 3))
def test_lemma14_decodes_every_codeword(dy, M, x):
    result = check_lemma("lemma14", dy=dy, M=M)
    assert result and result.network.width == dy
    f = create_evaluator(result.network)
    for b in product([Fraction(n, 2**M) for n in {0, 1, 2**M - 2, 2**M - 1}], repeat=dy):
        assert f(sum(b_i / 2 ** (i * M) for i, b_i in enumerate(b))) == b
    assert all(0 <= y <= 1 for y in f(x))


@pytest.mark.parametrize("index", [(0, 0, 0), (3, 1, None), (10, 0, 0), (-1, 2, None)])
def test_lemma14_refutes_a_perturbation(index):
    result = check_lemma("lemma14", network=perturb_network(check_lemma("lemma14").network, *index))
    assert verify(result.certificate).verdict == "refuted"


def test_lemma14_as_printed_has_no_stage_for_one_output():
    result = check_lemma("lemma14", as_printed=True)
    assert (result.verdict, result.counterexample) == ("refuted", (2,))
    assert check_lemma("lemma14", dy=2, as_printed=True)


@given(
    st.lists(rationals(), min_size=1, max_size=4, unique=True),
    st.integers(1, 3),
    st.integers(1, 3),
    st.data(),
)
def test_lemma6_is_within_gamma_of_each_target(codewords, dy, p, data):
    targets = [[data.draw(rationals(0, 1)) for _ in range(dy)] for _ in codewords]
    gamma = data.draw(rationals(Fraction(1, 8), 2))
    result = check_lemma("lemma6", codewords=codewords, targets=targets, gamma=gamma, p=p)
    assert result and result.network.width <= max(dy, 2)
    f = create_evaluator(result.network)
    for c, v in zip(codewords, targets, strict=True):
        assert sum(abs(a - b) ** p for a, b in zip(f(c), v, strict=True)) <= gamma**p
    assert all(0 <= y <= 1 for y in f(data.draw(rationals(-50, 50))))


def test_lemma6_as_printed_leaves_the_range_for_one_output():
    result = check_lemma("lemma6", as_printed=True)
    assert result.counterexample == (2,) and create_evaluator(result.network)(2) == (2,)


def test_lemma6_refutes_a_distance_just_above_gamma():
    instance = {"codewords": [0, 1], "targets": [["1/4"], ["3/4"]], "gamma": "1/4"}
    half = build_dense(([[0]], ["1/2"]))
    assert check_lemma("lemma6", network=half, **instance)
    result = check_lemma("lemma6", network=perturb_network(half, 0, 0), **instance)
    assert (verify(result.certificate).verdict, result.counterexample) == ("refuted", (0,))


def test_lemma6_refutes_a_range_violation_at_a_large_input():
    network = build_dense(([[TINY]], ["1/2"]))
    result = check_lemma("lemma6", network=network, codewords=[0], targets=[["1/2"]])
    assert not 0 <= create_evaluator(network)(*result.counterexample)[0] <= 1


@pytest.mark.parametrize("output", ["1/3", "1"])
def test_lemma6_with_a_wrong_witness_is_unknown(output):
    instance = {"codewords": [0], "targets": [["1/2"]], "gamma": "1/4", "witness": {"outputs": [[output]]}}
    result = check_lemma("lemma6", network=build_dense(([[0]], ["1/2"])), **instance)
    assert (result.verdict, result.certificate) == ("unknown", None)


@pytest.mark.parametrize("id", ["lemma6", "lemma14", "lemma16"])
def test_one_neuron_too_many_is_refuted(id):
    network = check_lemma(id).network
    result = check_lemma(id, network=widen_network(network, network.depth - 1))
    assert verify(result.certificate).verdict == "refuted" and "width" in result.reasons[0]


@pytest.mark.parametrize(
    ("id", "parameters", "message"),
    [
        ("lemma16", {"delta": 0}, "delta must be positive"),
        ("lemma16", {"M": 1000}, "past the limit"),
        ("lemma16", {"M": "3/2"}, "M must be an integer"),
        ("lemma16", {"network": build_dense(([[1]], [0]))}, "outputs must be 2"),
        ("lemma14", {"dy": 200, "M": 18}, "past the limit"),
        ("lemma6", {"codewords": [1, 2, 1]}, r"codewords\[2\] repeats"),
        ("lemma6", {"codewords": [1], "targets": [[2]]}, r"targets\[0\]\[0\] must lie in"),
        ("lemma6", {"gamma": "1e-30"}, "limit"),
    ],
)
def test_bad_input_names_its_cause(id, parameters, message):
    with pytest.raises(BadInput, match=message):
        check_lemma(id, **parameters)
