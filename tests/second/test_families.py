"""What the verification conditions prove is true, by an interpreter that knows nothing of them."""

import random
from contextlib import suppress
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput
from exactnets.lemma import check_family, member
from tests.second.drawn_families import STAGES, format_pipeline, list_mutants, programs, true_families
from tests.second.families import load_programs
from tests.support.families import PARTIAL_SUMS, SQUARE, TWO_STAGES, find_open_condition

SIZES, QUARTERS = range(-1, 4), [Fraction(k, 4) for k in range(-2, 7)]
SUM_SAMPLES = [
    {"n": n, "a": list(a), "k": k, "x": x}
    for n in range(3)
    for a, k, x in product(product((-1, 0, 2), repeat=n), SIZES, (-1, 0, 1))
]
SCALAR_CASES = {
    "square": (SQUARE, [{"m": m, "x": x} for m, x in product(SIZES, QUARTERS)]),
    "sums": (PARTIAL_SUMS, SUM_SAMPLES),
    "stages": (TWO_STAGES, [{"n": n, "x1": a, "x2": b} for n, a, b in product(SIZES, QUARTERS, (-1, 0, 1))]),
}


def draw_vector(rng, length):
    return [Fraction(rng.randint(-6, 9), 2) for _ in range(length)]


def draw_array_samples(rng):
    return [{"n": n, "w": draw_vector(rng, n), "x": draw_vector(rng, n)} for n in (0, 1, 1, 2, 2, 2, 3, 3, 4)]


ARRAY_SAMPLES = draw_array_samples(random.Random(0))


def has_counterexample(text, samples):
    *_, program = load_programs(text).values()
    return any(map(program.is_counterexample, samples))


def assert_not_proved(text, effort=0):
    with suppress(BadInput):
        assert find_open_condition(text, effort) is not None, text


@pytest.mark.parametrize(("text", "samples"), SCALAR_CASES.values(), ids=SCALAR_CASES)
def test_no_false_mutant_of_a_scalar_family_is_proved(text, samples):
    assert not has_counterexample(text, samples) and find_open_condition(text) is None
    mutants = random.Random(1).sample(list_mutants(text), 20)
    false_mutants = [mutant for mutant in mutants if has_counterexample(mutant, samples)]
    assert len(false_mutants) >= 5
    for mutant in false_mutants:
        assert_not_proved(mutant)


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.entry)
def test_each_stage_is_proved_and_its_false_mutants_are_not(stage):
    text = format_pipeline([stage])
    assert not has_counterexample(text, ARRAY_SAMPLES) and find_open_condition(text, effort=0) is None
    mutants = random.Random(1).sample(list_mutants(text), 8)
    false_mutants = [mutant for mutant in mutants if has_counterexample(mutant, ARRAY_SAMPLES)]
    assert false_mutants
    for mutant in false_mutants:
        assert_not_proved(mutant)


@given(true_families, st.data())
def test_a_drawn_family_with_a_counterexample_is_not_proved(text, data):
    assert not has_counterexample(text, ARRAY_SAMPLES)
    for mutant in data.draw(st.lists(st.sampled_from(list_mutants(text)), min_size=2, max_size=2)):
        if has_counterexample(mutant, ARRAY_SAMPLES):
            assert_not_proved(mutant)


@settings(max_examples=6)
@given(true_families)
def test_a_drawn_family_is_proved_and_refuted_once_it_is_off_by_ten_to_the_minus_30(text):
    assert check_family(text).verdict == "proved"
    broken = text.replace("output y[j in 1 .. n] := v[j]", "output y[j in 1 .. n] := v[j] + 10^-30")
    result = check_family(broken)
    assert result.verdict == "refuted"
    assert has_counterexample(broken, [result.certificate.data["witness"]["at"]["numbers"]])


@settings(max_examples=60)
@given(programs, st.integers(1, 3), st.randoms(use_true_random=False))
def test_the_member_computes_what_the_interpreter_does(text, n, rng):
    parameters, tokens = {"n": n, "w": draw_vector(rng, n)}, [draw_vector(rng, n) for _ in range(3)]
    network, program = member(text, **parameters), load_programs(text)["f"]
    if network.kind == "rnn":
        assert [y for (y,) in network(tokens)] == program.list_outputs(parameters | {"T": 3, "x": tokens})
    else:
        assert list(network(tokens[0])) == program.list_outputs(parameters | {"x": tokens[0]})
