"""Networks of gadgets, proved without an outline by merging equivalent gates and by clause learning."""

import random
from fractions import Fraction

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import nets, prove
from exactnets.prover import strategy
from exactnets.storage.files import encode_json
from tests.prover.helpers import restrict_strategy
from tests.second.adapter import run_second_checker
from tests.support.dense import TINY, build_dense, create_evaluator
from tests.support.expressions import generate_expression, nest_randomly
from tests.support.gadgets import (
    JsonNetworkBuilder,
    build_bitonic_sorter,
    build_max_min_string,
    build_max_tree,
    format_rank_claim,
    number_names,
    perturb_random_weight,
    shuffle_neurons,
)
from tests.support.random_claims import cross_check_verdict, is_satisfiable

SEEDS = st.integers(0, 10**6)
IDENTITY = build_dense(([[1, 0, 0]], [0]))


@pytest.fixture
def equivalence_only(monkeypatch):
    restrict_strategy(monkeypatch, strategy.EQUIVALENCE)


def decide_claim(network, assume, show, reals=()):
    """Return the result of `prove`, after the second checker has agreed with it."""
    result = prove(network, assume, show, reals=list(reals), timeout=20)
    assert result.certificate, result.reasons
    assert run_second_checker(result.certificate.data).verdict == result.verdict
    return result


def count_lemmas(result):
    assert result
    return len(result.certificate.data["proof"])


@settings(max_examples=5)
@given(st.integers(2, 40), SEEDS)
def test_a_tree_is_the_maximum_in_any_order_and_brackets(n, seed):
    network = shuffle_neurons(build_max_tree(n).network, seed)
    with pytest.MonkeyPatch.context() as patch:
        restrict_strategy(patch, strategy.EQUIVALENCE)
        assert decide_claim(
            network, "true", "y == " + nest_randomly(random.Random(seed), "max", number_names("x", n))
        )
        x = decide_claim(network, "true", f"y == max({', '.join(number_names('x', n)[1:])})").counterexample
    assert create_evaluator(network)(*x) == (x[0],) and x[0] > max(x[1:])


def test_the_proof_of_a_tree_grows_as_the_tree_does(equivalence_only):
    assert count_lemmas(decide_claim(*build_max_tree(60)[:3])) <= 13 * count_lemmas(
        decide_claim(*build_max_tree(6)[:3])
    )


@pytest.mark.parametrize(("length", "dx"), [(100, 1), (30, 5)])
def test_a_string_needs_few_lemmas_per_neuron(equivalence_only, length, dx):
    problem = build_max_min_string(length, dx)
    assert (
        count_lemmas(decide_claim(shuffle_neurons(problem.network), problem.assume, problem.show))
        < 2 * length * (dx + 1) + length
    )


@pytest.mark.parametrize(("assume", "verdict"), [("0", "proved"), (f"-{TINY}", "refuted")])
def test_a_sorter_that_carries_values_by_one_neuron_needs_them_positive(
    equivalence_only, monkeypatch, assume, verdict
):
    monkeypatch.setattr(JsonNetworkBuilder, "carry", JsonNetworkBuilder.relu)
    box = ", ".join([f"{assume} <= x1 <= 1", *[f"0 <= {x} <= 1" for x in number_names("x", 4)[1:]]])
    result = decide_claim(shuffle_neurons(build_bitonic_sorter(4).network), box, format_rank_claim(4))
    assert result.verdict == verdict
    assert not result or "a term's sign" in [fact.get("name") for fact in result.certificate.data["proof"]]


def test_a_string_is_wrong_outside_its_box(equivalence_only):
    network, _, show, *_ = build_max_min_string(6, seed=1)
    assert decide_claim(network, f"-1 - {TINY} <= x <= 1", show).counterexample[0] < -1


@pytest.mark.parametrize(
    ("n", "show"),
    [
        (8, " <= ".join(number_names("y", 8))),
        (8, f"{' + '.join(number_names('y', 8))} == {' + '.join(number_names('x', 8))}"),
        (4, format_rank_claim(4)),
        (
            4,
            ", ".join(
                f"({' or '.join(f'{y} == {x}' for x in number_names('x', 4))})" for y in number_names("y", 4)
            ),
        ),
    ],
    ids=["in order", "sum", "ranks", "each is an input"],
)
def test_a_sorter_sorts(equivalence_only, n, show):
    assert decide_claim(shuffle_neurons(build_bitonic_sorter(n).network), "true", show)


@pytest.mark.parametrize("term", ["abs({} - t)", "step({} - t)", "max(2*{}, t)"])
def test_a_sorter_preserves_the_multiset_of_values(equivalence_only, term):
    """These sums, as functions of t, fix the values and how often each occurs."""
    network = shuffle_neurons(build_bitonic_sorter(8).network)
    outputs, inputs = (" + ".join(map(term.format, number_names(letter, 8))) for letter in "yx")
    assert decide_claim(network, "true", f"{outputs} == {inputs}", reals=["t"])
    assert (
        decide_claim(network, "true", f"{outputs} == {inputs.replace('x8', 'x7')}", ["t"]).verdict
        == "refuted"
    )


def test_a_tie_refutes_a_strict_order(equivalence_only):
    x = decide_claim(build_bitonic_sorter(8).network, "true", "y3 < y4").counterexample
    assert sorted(x)[2] == sorted(x)[3]


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 6])  # not every weight matters
@pytest.mark.parametrize(
    ("problem", "reference"),
    [
        (build_max_tree(24), lambda x: (max(x),)),
        (build_bitonic_sorter(4)._replace(show=format_rank_claim(4)), lambda x: (*sorted(x),)),
    ],
    ids=["tree", "sorter"],
)
def test_a_weight_perturbed_by_a_tiny_amount_is_refuted(equivalence_only, problem, reference, seed):
    network = perturb_random_weight(shuffle_neurons(problem.network, seed), seed)
    x = decide_claim(network, problem.assume, problem.show).counterexample
    assert create_evaluator(network)(*x) != reference(x)


def test_a_counterexample_that_sampling_misses_is_found(equivalence_only):
    """The last term is the maximum only where all the others are within 10^-30 of each other."""
    network, _, show, *_ = build_max_tree(12)
    mean = f"({' + '.join(number_names('x', 12))})/12"
    x = decide_claim(network, "true", f"{show[:-1]}, {mean} + {TINY})").counterexample
    assert max(x) < sum(x) / 12 + TINY
    assert decide_claim(network, "true", f"{show[:-1]}, {mean})")


def draw_network(seed, *sizes):
    generator = random.Random(seed)

    def draw_numbers(count):
        return [Fraction(generator.randint(-32, 32), 32) for _ in range(count)]

    return build_dense(
        *[
            ([draw_numbers(a) for _ in range(b)], draw_numbers(b))
            for a, b in zip(sizes, sizes[1:], strict=False)
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_network_equals_its_permuted_copy(equivalence_only, seed):
    f, show = draw_network(seed, 3, 12, 12, 12, 1), "f(x1, x2, x3) == g(x1, x2, x3)"
    assert count_lemmas(decide_claim({"f": f, "g": shuffle_neurons(f, seed)}, "true", show)) <= 36 + 3
    g = perturb_random_weight(shuffle_neurons(f, seed), seed)
    x = decide_claim({"f": f, "g": g}, "true", show).counterexample
    assert create_evaluator(f)(*x) != create_evaluator(g)(*x)


@pytest.mark.parametrize("seed", range(24))
def test_a_compiled_network_is_its_expression_however_that_is_grouped(equivalence_only, seed):
    written = generate_expression(seed, depth=2 + seed % 3)
    network = nets.from_expression(written.text, inputs=3)
    assert decide_claim(network, "true", f"y == {written.reordered_text}")


@pytest.mark.parametrize(
    ("left", "right", "verdict"),
    [
        ("floor(x1 + 2*floor(x2) - 3)", "floor(x1) + 2*floor(x2) - 3", "proved"),
        ("floor(x1 + floor(x2)/2)", "floor(x1) + floor(x2)/2", "refuted"),
        ("floor(2*x1)", "2*floor(x1)", "refuted"),
        ("floor(step(x1) + 1/2)", "step(3*x1)", "proved"),
        ("step(-x1)", "1 - step(x1)", "refuted"),
        ("step(relu(x1))", "1", "proved"),
        ("step(-relu(x1))", "0", "refuted"),
        ("relu(step(x1) - step(x2) + 1)", "step(x1) - step(x2) + 1", "proved"),
        ("relu(floor(x1))", "floor(x1)", "refuted"),
        ("floor(relu(abs(x1) + 0*x2) + x3)", "floor(abs(x1) + x3)", "proved"),
        ("step(max(x1, min(x2, x3)))", "step(min(max(x1, x2), max(x1, x3)))", "proved"),
    ],
)
def test_steps_and_floors_are_matched_exactly_at_their_jumps(equivalence_only, left, right, verdict):
    assert decide_claim(IDENTITY, "true", f"{left} == {right}").verdict == verdict


def test_the_tactic_gives_up_on_a_product(equivalence_only):
    assert prove(IDENTITY, "true", "relu(x1*x1) == x1*x1").verdict == "unknown"


def test_the_certificate_is_the_same_each_time(equivalence_only):
    first, second = (
        encode_json(decide_claim(*build_bitonic_sorter(8)[:3]).certificate.data) for _ in range(2)
    )
    assert first == second


@pytest.fixture
def equivalence_outcomes(monkeypatch):
    """Split into cases only after equivalence checking gives up. Return the outcomes of the latter."""
    outcomes = []

    def run_in_order(context, goal):
        if (outcome := (yield from strategy.EQUIVALENCE(context, goal))) is None:
            return (yield from strategy.CASE_SPLITTING(context, goal))
        outcomes.append(outcome)
        return outcome

    restrict_strategy(monkeypatch, run_in_order)
    return outcomes


def test_random_claims_agree_with_z3(equivalence_outcomes):
    verdicts = [cross_check_verdict(seed) for seed in range(1000, 1050)]
    assert min(verdicts.count("proved"), verdicts.count("refuted")) >= 12 and len(equivalence_outcomes) >= 50


@pytest.mark.parametrize("seed", range(30))
def test_comparisons_of_expressions_agree_with_z3(equivalence_outcomes, seed):
    a, b = (generate_expression(2 * seed + i, depth=2, inputs=2, max_terms=4) for i in range(2))
    x1, x2 = z3.Reals("x1 x2")
    box, slack = z3.And(x1 >= -1, x1 <= 1, x2 >= 0, x2 <= 1), seed % 6
    result = decide_claim(
        IDENTITY, "-1 <= x1 <= 1, 0 <= x2 <= 1", f"max({a.text}, {b.text}) <= {a.reordered_text} + {slack}"
    )
    assert result.verdict == ("refuted" if is_satisfiable(box, b.z3 > a.z3 + slack) else "proved")


def test_slack_in_a_claim_costs_no_more_lemmas(equivalence_only):
    tree = build_max_tree(128)
    bound = tree.show.replace("==", "<=")
    tight = count_lemmas(decide_claim(tree.network, "true", bound))
    assert count_lemmas(decide_claim(tree.network, "true", f"{bound} + 1e-30")) <= tight
    assert decide_claim(tree.network, "true", f"{bound} - 1e-30").verdict == "refuted"
