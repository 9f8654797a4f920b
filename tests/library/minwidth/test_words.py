"""Lemmas 28 and 30."""

from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, Certificate, InvalidCertificate, check_lemma, verify
from tests.support.dense import HAT, TINY, rationals
from tests.support.recurrent import (
    build_recurrent,
    create_evaluator,
    describe_bidirectional_cell,
    describe_cell,
    perturb_network,
    widen_network,
)

for_both_lemmas = pytest.mark.parametrize("id", ["lemma28", "lemma30"])
CODEWORDS = st.lists(rationals() | st.sampled_from([0, TINY, -TINY]), min_size=1, max_size=4, unique=True)
ERRATA = [
    (["1/2", "7/8"], 1, "1/16", "(1) and (2) both give 1/2"),
    (["1/4", "63/128", "5/8"], 2, "1/32", "(1, 3) and (3, 2) both give 9/16"),
    ([0, "1/2"], 2, "1/32", "(2) and (1, 2) both give 1/2"),
]


def are_codes_distinct(network, codewords, T):
    f, codes = create_evaluator(network), {}
    for word in product(codewords, repeat=T):
        for t, code in enumerate(f([[c] for c in word]), 1):
            codes[word[:t] if network.kind == "rnn" else word, t] = code
    return len(set(codes.values())) == len(codes)


def describe_accumulator(base, weight=1):
    return describe_cell([[weight]], [0], [[Fraction(1, base)]])


@for_both_lemmas
@given(CODEWORDS, st.integers(1, 3))
def test_every_word_has_its_own_code(id, codewords, T):
    result = check_lemma(id, codewords=codewords, T=T)
    assert result and result.network.width <= 2
    assert are_codes_distinct(result.network, codewords, T)


@for_both_lemmas
def test_words_are_not_enumerated(id):
    result = check_lemma(id, codewords=list(range(-8, 8)), T=12)
    assert verify(result.certificate) and len(result.query.problem.claims) == 16 + 12 * 13 // 2


@pytest.mark.parametrize(("codewords", "K", "delta", "words"), ERRATA)
def test_the_printed_form_collides(codewords, K, delta, words):
    given = {"codewords": codewords, "K": K, "delta": delta}
    rnn, brnn = (check_lemma(id, as_printed=True, **given) for id in ("lemma28", "lemma30"))
    assert words in verify(rnn.certificate).reasons[0]
    first, second = (create_evaluator(rnn.network)(tokens)[-1] for tokens in rnn.counterexample)
    assert first == second
    assert verify(brnn.certificate).verdict == "refuted"
    assert not are_codes_distinct(brnn.network, [Fraction(c) for c in codewords], 3)
    assert check_lemma("lemma28", **given) and check_lemma("lemma30", **given)


@for_both_lemmas
@given(
    st.lists(st.integers(0, 16), min_size=1, max_size=3, unique=True), st.integers(1, 3), st.integers(1, 3)
)
def test_the_printed_form_is_refuted_exactly_where_it_collides(id, sixteenths, K, T):
    codewords = [Fraction(n, 16) for n in sixteenths]
    result = check_lemma(id, codewords=codewords, T=T, K=K, delta="3/32", as_printed=True)
    assert result.verdict == ("proved" if are_codes_distinct(result.network, codewords, T) else "refuted")


@for_both_lemmas
def test_printed_form_is_decided_at_any_length(id):
    assert check_lemma(id, codewords=["1/4", "1/2", "3/4"], K=2, T=16, as_printed=True)
    assert check_lemma(id, codewords=ERRATA[1][0], K=2, T=32, as_printed=True).verdict == "refuted"


def test_perturbation_that_merges_two_codewords_is_refuted():
    network = build_recurrent(describe_cell([[1]], [0]), describe_cell([[1]], [1], [["1/3"]]))
    given = {"codewords": [0, TINY], "T": 3}
    assert check_lemma("lemma28", network=network, **given)
    perturbed = perturb_network(network, "cells", 0, "bias", 0, by=-TINY)
    assert verify(check_lemma("lemma28", network=perturbed, **given).certificate).verdict == "refuted"


@for_both_lemmas
def test_perturbed_digit_invalidates_the_proof_but_not_the_lemma(id):
    reference = check_lemma(id)
    network = perturb_network(reference.network, "cells", 0, "weight", 0, 0)
    with pytest.raises(InvalidCertificate):
        verify(Certificate(reference.certificate.data | {"network": network.to_json()}))
    assert "were evaluated" in check_lemma(id, network=network).notes[0]
    longer = perturb_network(check_lemma(id, T=20).network, "cells", 0, "weight", 0, 0)
    assert check_lemma(id, network=longer, T=20).verdict == "unknown"


@pytest.mark.parametrize(
    ("network", "codewords", "witness", "claim"),
    [
        (build_recurrent(describe_accumulator(4)), [1, 2 + TINY], {"digits": [1, 2], "unit": [1]}, "digit 2"),
        (
            build_recurrent(describe_accumulator(2)),
            [2, 3, 4],
            {"digits": [2, 3, 4], "unit": [1]},
            "tokens 2 and",
        ),
        (build_recurrent(describe_accumulator(4)), [0, 1], {"digits": [0, 1], "unit": [1]}, "tokens 2 and 1"),
        (build_recurrent(describe_accumulator(1)), [3, 4], {"digits": [3, 4], "unit": [1]}, "tokens 2 and 2"),
        (
            build_recurrent(describe_accumulator(4), kind="brnn"),
            [1, 2],
            {"digits": [1, 2], "unit": [1]},
            "tokens 1 and 1",
        ),
        (
            build_recurrent(
                describe_bidirectional_cell(describe_accumulator(4), describe_accumulator(4)), kind="brnn"
            ),
            [1, 2],
            {"digits": [1, 2], "unit": [1, 1]},
            "tokens 2 and 1",
        ),
    ],
)
def test_each_claim_about_digits_is_needed(network, codewords, witness, claim):
    id = "lemma28" if network.kind == "rnn" else "lemma30"
    result = check_lemma(id, network=network, codewords=codewords, T=2, witness=witness)
    assert result.verdict == "unknown" and f'the witness is wrong: "{claim}' in result.reasons[-1]


@for_both_lemmas
def test_one_neuron_too_many_is_refuted(id):
    result = check_lemma(id, network=widen_network(check_lemma(id).network, 3))
    assert "expected width at most 2" in verify(result.certificate).reasons[0]


def test_enumeration_finds_a_collision_and_two_words_prove_nothing():
    assert (
        check_lemma(
            "lemma28", network=build_recurrent(describe_accumulator(1)), codewords=[3, 4], witness={}
        ).verdict
        == "refuted"
    )
    distinct_positions = {"collision": [{"word": [1], "token": 1}, {"word": [2], "token": 1}]}
    assert check_lemma("lemma28", witness=distinct_positions).verdict == "unknown"
    forged = check_lemma("lemma28").certificate.data | {
        "witness": distinct_positions,
        "proof": [],
        "gates": [],
    }
    with pytest.raises(InvalidCertificate, match="covers every word"):
        verify(Certificate(forged))


@pytest.mark.parametrize(
    ("id", "parameters", "message"),
    [
        ("lemma28", {"codewords": [1, 2, 1]}, r"codewords\[2\] repeats"),
        ("lemma30", {"T": 10**6}, "past the limit"),
        ("lemma28", {"network": HAT}, "kind must be rnn"),
        ("lemma30", {"network": build_recurrent(describe_accumulator(4))}, "kind must be brnn"),
        ("lemma28", {"codewords": [0, TINY], "as_printed": True}, "past the limit"),
        ("lemma28", {"witness": {"digits": [1, 2, 1], "unit": [1]}}, " witness.digits must be distinct"),
        ("lemma28", {"witness": {"digits": [1, 2], "unit": [1]}}, " witness.digits has 2"),
        ("lemma28", {"witness": {"digits": [1, 2, 3], "unit": [1, 1]}}, " witness.unit has 2"),
        ("lemma28", {"witness": {"digits": [1, 2, 3], "unit": 1}}, " witness.unit must be a list"),
        ("lemma28", {"witness": {"digits": [1, 2, 3]}}, ' witness lacks "unit"'),
        ("lemma28", {"witness": []}, " witness must be an object"),
        ("lemma28", {"witness": {"collision": [], "unit": [1]}}, " witness has the unknown key"),
        ("lemma28", {"witness": {"collision": [{"word": [1], "token": 1}]}}, " witness.collision has 1"),
        ("lemma28", {"witness": {"collision": [{}] * 3}}, "past the limit of 2"),
        ("lemma28", {"witness": {"collision": [{"word": [0], "token": 1}] * 2}}, "at least 1"),
        ("lemma28", {"witness": {"collision": [{"word": [1], "token": 0}] * 2}}, "at least 1"),
        ("lemma28", {"witness": {"collision": [{"word": [1], "token": 1}] * 2}}, "repeats"),
        ("lemma28", {"witness": {"collision": [{"word": [1, i], "token": 1} for i in (1, 2)]}}, "needs 1"),
        ("lemma30", {"witness": {"collision": [{"word": [i], "token": 1} for i in (1, 2)]}}, "needs 3"),
    ],
)
def test_bad_input_names_its_cause(id, parameters, message):
    with pytest.raises(BadInput, match=message):
        check_lemma(id, **parameters)


@pytest.mark.parametrize(("unit", "digits"), [(1, [1, 3]), (-1, [-3, -1])])
def test_claims_cover_all_digits_from_minimum_to_maximum(unit, digits):
    witness = {"digits": digits, "unit": [unit]}
    codewords = [unit * n for n in digits]
    result = check_lemma(
        "lemma28", network=build_recurrent(describe_accumulator(4)), codewords=codewords, T=2, witness=witness
    )
    problem = result.query.problem
    assert (
        result
        and " ".join(problem.forms) == "x drive1 n[1] n[2] y[1] y[2] m[1] m[2] z[1] z[2] stray[1] stray[2]"
    )
    for word in product(range(digits[0] - 1, digits[1] + 2), repeat=4):
        values = problem.circuit.evaluate_variables([Fraction(n) for n in (0, *word)])
        assert problem.claims[-1].sequent.premises[0].is_satisfied(values) == all(
            digits[0] <= n <= digits[1] for n in word
        )


def test_cells_after_the_recurrent_one_count():
    flat = build_recurrent(describe_accumulator(4), describe_cell([[0]], [1]))
    result = check_lemma(
        "lemma28", network=flat, codewords=[1, 2], T=1, witness={"digits": [1, 2], "unit": [1]}
    )
    assert "tokens 1 and 1" in result.reasons[-1]


@pytest.mark.parametrize(("limit", "verdict"), [(47, "unknown"), (48, "proved")])
def test_enumeration_stops_at_its_limit(limit, verdict, monkeypatch):
    monkeypatch.setattr("exactnets.library.minwidth.definitions.words.MAX_ENUMERATION_COST", limit)
    network = build_recurrent(describe_cell([[1]], [0]), describe_accumulator(4))
    assert check_lemma("lemma28", network=network, codewords=[1, 2], witness={}).verdict == verdict


def test_a_brnn_collision_names_the_tokens():
    network = build_recurrent(
        describe_bidirectional_cell(describe_accumulator(4), describe_accumulator(4)), kind="brnn"
    )
    result = check_lemma("lemma30", network=network, codewords=[1], T=2, witness={})
    assert "the words (1, 1) at token 1 and (1, 1) at token 2 both give 9/4" in result.reasons[0]
    assert result.counterexample == (((1,), (1,)),) * 2


def test_a_word_and_its_prefix_must_differ():
    given = {"codewords": [0], "T": 2, "witness": {"digits": [0], "unit": [1]}}
    assert (
        check_lemma("lemma28", network=build_recurrent(describe_accumulator(4)), **given).verdict == "unknown"
    )


@pytest.mark.parametrize("witness", [None, {}, {"digits": [1, 2, 3], "unit": [1]}])
def test_stateless_network_is_decided_on_one_token(witness):
    network = build_recurrent(describe_cell([[1]], [0]), describe_cell([[2]], [0]))
    given = {"network": network, "T": 1, "witness": witness}
    assert check_lemma("lemma28", codewords=["1/2", 1, "3/2"], **given)
    colliding = check_lemma("lemma28", codewords=[-1, -2, 5], **given)
    assert colliding.verdict == ("unknown" if witness else "refuted")
