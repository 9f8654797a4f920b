"""Lemmas 27 and 29."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, check_lemma, verify
from tests.support.dense import HAT, rationals
from tests.support.recurrent import (
    add_recurrent_weight,
    build_recurrent,
    create_evaluator,
    describe_cell,
    perturb_network,
    widen_network,
)

for_both_lemmas = pytest.mark.parametrize("id", ["lemma27", "lemma29"])


def check_modified_network(id, change, **parameters):
    """Check the library's network, after `change`, with the library's witness."""
    reference = check_lemma(id, **parameters)
    return check_lemma(
        id, network=change(reference.network), witness=reference.certificate.data["witness"], **parameters
    )


@settings(max_examples=10)
@given(st.integers(1, 3), rationals(Fraction(2, 3), 1), st.data())
def test_lemma27_sends_each_token_to_the_codeword_of_its_cell(dx, alpha, data):
    result = check_lemma("lemma27", dx=dx, alpha=alpha, encoder="grid")
    assert result and result.network.width == max(dx, 2)
    witness, tokens, expected = result.certificate.data["witness"], [], []
    for _ in range(3):
        index, point = 0, []
        for axis in witness["cells"]["axes"]:
            k = data.draw(st.integers(0, len(axis) - 1))
            index = index * len(axis) + k
            point.append(Fraction(data.draw(st.sampled_from(axis[k]))))
        tokens.append(point)
        expected.append((Fraction(witness["codewords"][index]),))
    assert create_evaluator(result.network)(tokens) == expected


@settings(max_examples=10)
@given(st.lists(rationals(), min_size=1, max_size=3, unique=True), st.integers(1, 3), st.data())
def test_lemma29_is_within_gamma_at_each_token(codewords, dy, data):
    targets = {c: [data.draw(rationals(0, 1)) for _ in range(dy)] for c in codewords}
    result = check_lemma("lemma29", codewords=codewords, targets=list(targets.values()), gamma="1/4", p=1)
    assert result and result.network.width <= max(dy, 2)
    word = data.draw(st.lists(st.sampled_from(codewords), min_size=3, max_size=3))
    *outputs, last_output = create_evaluator(result.network)([[c] for c in [*word, 99]])
    for c, y in zip(word, outputs, strict=True):
        assert sum(abs(a - b) for a, b in zip(y, targets[c], strict=True)) <= Fraction(1, 4)
    assert all(0 <= y <= 1 for y in last_output)


def test_lemma27_refutes_a_perturbation():
    result = check_modified_network("lemma27", lambda network: perturb_network(network, "output", "bias", 0))
    assert verify(result.certificate).verdict == "refuted"


def test_lemma29_refutes_a_distance_just_past_gamma():
    instance = {"codewords": [0, 1], "targets": [["1/4"], ["3/4"]], "gamma": "1/4"}
    half = build_recurrent(describe_cell([[0]], ["1/2"]))
    assert check_lemma("lemma29", network=half, **instance)
    result = check_lemma("lemma29", network=perturb_network(half, "output", "bias", 0), **instance)
    assert verify(result.certificate).verdict == "refuted"


@for_both_lemmas
def test_a_recurrent_weight_is_not_proved_from_the_first_token(id):
    result = check_modified_network(id, lambda network: add_recurrent_weight(network, network.depth - 1))
    assert result.verdict == "unknown" and "no recurrent weights" in result.reasons[-1]


@for_both_lemmas
def test_one_neuron_too_many_is_refuted(id):
    assert (
        "width"
        in verify(check_modified_network(id, lambda network: widen_network(network, 3)).certificate).reasons[
            0
        ]
    )


@for_both_lemmas
def test_a_dense_network_is_bad_input(id):
    with pytest.raises(BadInput, match="kind must be rnn"):
        check_modified_network(id, lambda _: HAT)


def test_lemma29_as_printed_leaves_the_range_for_one_output():
    result = check_lemma("lemma29", as_printed=True)
    assert not 0 <= create_evaluator(result.network)(result.counterexample)[0][0] <= 1


def test_lemma29_has_the_hypotheses_of_lemma6():
    with pytest.raises(BadInput, match=r"must lie in \[0, 1\]"):
        check_lemma("lemma29", codewords=[0], targets=[[2]])


def test_a_recurrent_weight_in_the_first_cell_counts():
    result = check_lemma(
        "lemma29", network=build_recurrent(describe_cell([[0]], [0], [[1]])), codewords=[0], targets=[[0]]
    )
    assert result.reasons[-1].endswith("found some in cell 1")
