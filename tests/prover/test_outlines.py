"""Hints in outlines. The `outline` fixture has the kernel replay every lemma that a test proved."""

import pytest

from exactnets import BadInput
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Cut, Relax, Split
from exactnets.prover.proof.steps import CloseStep, ReluStep
from exactnets.trusted.kernel.forms import FALSE
from exactnets.trusted.kernel.replay import check_facts, read_sequents
from exactnets.trusted.specification.problem import Problem


@pytest.fixture
def outline():
    problem = Problem(None, None)
    problem.add_input("x")
    problem.add_input("n", integer=True)
    outline = Outline(problem)
    yield outline
    proof = outline.serialize_proof()
    sequents = read_sequents(problem.circuit, [], proof)
    check_facts(problem.circuit, sequents, proof, range(len(sequents)))


def is_proved(lemma):
    return lemma.fact_index is not None


def test_long_chains_of_gates_and_of_lemmas_are_elaborated(outline):
    x = outline["x"]
    relus, copies, lemmas = [x], [x], []
    for _ in range(60):
        relus.append(outline.relu(relus[-1] * 2))
        copies.append(outline.add_linear_gate(copies[-1]))
        equalities = [relus[-1].equals(relus[-2] * 2), copies[-1].equals(copies[-2])]
        lemmas.append(outline.fact("step", [relus[-2] >= 0], equalities, [relus[-1], copies[-1]]))
    conclusions = [relus[-1].equals(x * 2**60), copies[-1].equals(x)]
    assert is_proved(outline.fact("by gates", [x >= 0], conclusions, [relus, copies]))
    assert is_proved(outline.fact("by lemmas", [x >= 0], conclusions, lemmas))


def test_split_respects_the_strictness_of_its_inequality(outline):
    x, y = outline["x"], outline.relu(outline["x"])
    positive = outline.fact("positive", [x > 0], [y > 0], y)
    assert is_proved(outline.fact("strict", [], [y >= 0], Split(x > 0, positive, y)))
    assert not is_proved(outline.fact("weak", [], [y >= 0], Split(x >= 0, positive, y)))
    assert outline.failures[0].model.unused_lemma is positive


def test_relaxed_gate_needs_no_split(outline):
    y = outline.relu(outline["x"])
    assert is_proved(outline.fact("lower bounds", [], [y >= 0, y >= outline["x"]], Relax(y)))
    assert [type(step) for step in outline.entries[0].steps] == [ReluStep, CloseStep]


def test_integer_is_cut_without_a_hint(outline):
    n, x = outline["n"], outline["x"]
    assert is_proved(outline.fact("integer", [n * 3 > 3, n * 3 < 6], [FALSE], []))
    assert not is_proved(outline.fact("real", [x * 3 > 3, x * 3 < 6], [FALSE], []))


def test_failure_is_not_reported_for_dependent_lemmas(outline):
    false_lemma = outline.fact("false", [], [outline["x"] >= 0], [])
    assert not is_proved(outline.fact("dependent", [], [outline["x"] >= -1], false_lemma))
    assert [failure.name for failure in outline.failures] == ["false"]


def test_invalid_hints_are_rejected(outline):
    x, n = outline["x"], outline["n"]
    for hint, message in [
        (object(), "is not a hint"),
        (Split(x.equals(0)), "expected an inequality"),
        (Cut(x, 0), "n must be"),
        (Cut(n / 2, 0), "n must be"),
        (Cut(n, 0.5), "k must be"),
    ]:
        with pytest.raises(BadInput, match=message):
            outline.fact("any", [], [], hint)
