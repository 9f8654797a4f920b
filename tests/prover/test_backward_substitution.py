"""Backward substitution, and cancel and split, each as the only tactic."""

import random
from fractions import Fraction

import pytest

from exactnets import prove
from exactnets.prover import strategy
from exactnets.prover.tactics.statistics import collect_statistics
from exactnets.trusted.kernel.forms import ONE
from tests.benchmarks.bare import algorithms
from tests.prover.helpers import restrict_strategy
from tests.second.adapter import run_second_checker
from tests.support.dense import TINY, create_evaluator, perturb_network
from tests.support.gadgets import shuffle_neurons

BACKWARD, CANCEL = strategy.BACKWARD_SUBSTITUTION, strategy.CANCEL_AND_SPLIT
CASES = {
    "spanning tree": (BACKWARD, algorithms.build_spanning_tree, 4),
    "edit distance": (BACKWARD, algorithms.build_edit_distance, 3),
    "median": (BACKWARD, algorithms.build_median, 5),
    "comparator": (BACKWARD, algorithms.build_comparator, 12),
    "maximal subarray": (BACKWARD, algorithms.build_maximal_subarray, 7),
    "range": (CANCEL, algorithms.build_sum_of_ranges, 4),
}


def prove_with(tactic, network, assume, show, integers=()):
    with pytest.MonkeyPatch.context() as patch:
        restrict_strategy(patch, tactic)
        patch.setattr("exactnets.prover.driver.generate_candidates", lambda *arguments: [])
        return prove(network, assume, show, integers=integers)


@pytest.mark.parametrize("name", CASES)
def test_algorithm_is_proved_and_its_perturbation_is_refuted(name):
    tactic, build_task, size = CASES[name]
    network, assume, show, integers, _ = build_task(size)
    for variant in (network, shuffle_neurons(network)):
        result = prove_with(tactic, variant, assume, show, integers)
        assert result.verdict == run_second_checker(result.certificate.data).verdict == "proved"
    last = len(network.layers) - 1
    column = max(i for i, weight in enumerate(network.layers[last].weight[0]) if weight)
    broken = perturb_network(network, last, 0, column)
    point = prove_with(tactic, broken, assume, show, integers).counterexample
    assert create_evaluator(broken)(*point) != create_evaluator(network)(*point)


def test_violation_at_one_of_many_bit_patterns_is_found():
    network, assume, _, bits, _ = algorithms.build_comparator(16)
    first, second = (" + ".join(f"{2**i}*{b}" for i, b in enumerate(half)) for half in (bits[:16], bits[16:]))
    result = prove_with(BACKWARD, network, f"{assume}, {first} >= {second}", f"y >= {TINY}", bits)
    assert result.counterexample[:16] == result.counterexample[16:]


@pytest.mark.parametrize("factor", [10**200, 10**400])
@pytest.mark.filterwarnings("error")
def test_values_outside_the_float_range_make_the_tactic_give_up(factor):
    program = algorithms.StraightLineProgram(2)
    value, shift = program.inputs
    for _ in range(3):
        value = program.add_relu(value * factor + shift)
    assert prove_with(BACKWARD, program.build_network([value]), "true", "y >= 0").verdict == "unknown"


def test_shortest_walks_are_subsumed_by_shortest_paths():
    result = prove_with(BACKWARD, *algorithms.build_shortest_path(5)[:4])
    assert result and sum(len(entry["steps"]) for entry in result.certificate.data["proof"]) < 6000


DOMAINS = [
    ("true", ()),
    ("x1 >= 0, x2 >= 0, x3 <= 1/2", ()),
    ("-1 < x1 < 1, -2/3 <= x2 <= 2, 0 < x3 <= 1, x1 + x2 < x3", ()),
    ("0 <= x1 <= 1, 3*x1 == x2 + 2*x3, x2 >= -1, x3 >= -1", ()),
    ("x1 == a, x2 == 2*b - 1, 0 <= a <= 1, -1 < b <= 5/2, -1 <= x3 <= 1", ("a", "b")),
    ("abs(x1) + abs(x2) <= 2, x3 == 1/3", ()),
]


def draw_program(generator):
    program = algorithms.StraightLineProgram(3)
    values = [ONE, *program.inputs]

    def draw_form():
        a, b, c = (
            value * generator.choice([-2, -1, -1, 1, 1, Fraction(1, 3)])
            for value in generator.sample(values, 3)
        )
        return a + b + c * generator.randrange(2)

    for _ in range(6):
        values.append(program.add_relu(draw_form()))
    return program.build_network([values[-1] - values[-2] + draw_form()])


@pytest.mark.parametrize("seed", range(36))
def test_verdicts_agree_with_region_enumeration(seed):
    generator, (assume, integers) = random.Random(seed), DOMAINS[seed % len(DOMAINS)]
    network = draw_program(generator)
    bound = Fraction(generator.randint(-2, 2))
    for _ in range(4):  # each counterexample raises the bound, so that it is soon attained exactly
        for show in (f"y < {bound} or y > {bound} + x1", f"y < {bound}", f"y <= {bound}"):
            expected = prove_with(strategy.REGION_ENUMERATION, network, assume, show, integers)
            assert prove_with(BACKWARD, network, assume, show, integers).verdict == expected.verdict
        if "abs" not in assume:
            assert prove_with(CANCEL, network, assume, show, integers).verdict == expected.verdict
        if expected:
            break
        (bound,) = network(expected.counterexample)


@pytest.mark.parametrize(("tolerance", "verdict"), [(TINY, "proved"), (TINY / 2, "refuted")])
def test_long_maximum_below_an_absolute_value_is_decided_exactly(tolerance, verdict):
    network, assume, show, *_ = algorithms.build_assignment(4)
    shifted = perturb_network(network, len(network.layers) - 1, 0)
    claim = f"abs(y - {show.removeprefix('y == ')}) <= {tolerance}"
    assert prove_with(BACKWARD, shifted, assume, claim).verdict == verdict


@pytest.mark.parametrize(
    "task", [algorithms.build_edit_distance(4), algorithms.build_comparator(16)], ids=["real", "bits"]
)
def test_default_strategy_reaches_backward_substitution(task):
    with collect_statistics() as table:
        assert prove(task.network, task.assume, task.show, integers=task.integers)
    assert table["backward substitution"].proved_count
