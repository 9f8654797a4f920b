"""Symbolic execution as the only tactic, with no falsification by sampling."""

import random
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import check_lemma, nets, prove
from exactnets.api.certifying import certify_construction
from exactnets.api.result import Result
from exactnets.builders.construction import Construction
from exactnets.lemma import DenseBuilder
from exactnets.prover import strategy
from tests.prover.helpers import restrict_strategy
from tests.second.adapter import run_second_checker
from tests.support import deep, gadgets
from tests.support.dense import HAT, TINY
from tests.support.random_claims import cross_check_verdict

PROBLEMS = {
    "last digit": lambda: gadgets.build_last_digit_extractor(24),
    "count of ones": lambda: gadgets.build_popcount(24),
    "alternating": lambda: deep.build_alternating_sawtooth(24),
    "chosen bit": lambda: deep.build_bit_extractor(7),
    "chosen bit of an integer": lambda: deep.build_integer_bit_extractor(7),
    "step encoder": lambda: deep.build_step_encoder(3, 3),
    "halving encoder": lambda: deep.build_bisection_encoder(24),
    "chosen block": lambda: deep.build_block_extractor(4, 3),
    "range": lambda: deep.build_square_range_task(24),
}
LEMMAS = [
    ("lemma15", {"knots": list(range(41)), "values": [k * k for k in range(41)]}),
    ("lemma16", {"M": 4}),
    ("lemma14", {"dy": 4, "M": 2}),
    ("B1", {"knots": list(range(13)), "values": [k * k % 7 - 3 for k in range(12)]}),
]


@pytest.fixture(autouse=True)
def use_symbolic_execution_only(monkeypatch):
    restrict_strategy(monkeypatch, strategy.SYMBOLIC_EXECUTION)
    monkeypatch.setattr("exactnets.prover.driver.generate_candidates", lambda *arguments: [])


def decide_problem(problem, **changes):
    problem = problem._replace(**changes)
    result = prove(problem.network, problem.assume, problem.show, integers=problem.integers, timeout=60)
    assert result.certificate, result
    assert run_second_checker(result.certificate.data).verdict == result.verdict
    return result


def certify_without_outline(library_result, network):
    return certify_construction(
        Result(library_result.id, "instance"), library_result.parameters, Construction(network)
    )


def count_steps(result):
    return sum(len(entry["steps"]) for entry in result.certificate.data["proof"])


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_construction_is_proved(name):
    assert decide_problem(PROBLEMS[name]()).verdict == "proved"


@pytest.mark.parametrize("name", ["last digit", "count of ones", "chosen bit", "range"])
def test_shuffling_and_scaling_the_neurons_changes_little(name):
    problem = PROBLEMS[name]()
    result = decide_problem(problem, network=gadgets.shuffle_neurons(problem.network))
    assert result and count_steps(result) < 1.5 * count_steps(decide_problem(problem))


@pytest.mark.parametrize("name", ["last digit", "count of ones", "halving encoder", "alternating"])
@pytest.mark.parametrize("seed", range(4))
def test_a_weight_perturbed_by_a_tiny_amount_is_refuted(name, seed):
    problem = PROBLEMS[name]()
    assert (
        decide_problem(problem, network=gadgets.perturb_random_weight(problem.network, seed)).verdict
        == "refuted"
    )


def test_a_claim_that_fails_at_one_of_very_many_points():
    problem = gadgets.build_popcount(20)
    digits = [(i * i + 1) % 3 % 2 for i in range(20)]
    distance = " + ".join(f"(1 - b{i})" if b else f"b{i}" for i, b in enumerate(digits, 1))
    result = decide_problem(problem, show=f"y - {sum(digits)} < 21*({distance})")
    assert result.counterexample == (sum(Fraction(b, 2**i) for i, b in enumerate(digits, 1)),)


@pytest.mark.parametrize(
    ("network", "assume", "show", "verdict"),
    [
        ("floor(2*x)", "true", "0 <= y - 2*floor(x) <= 1", "proved"),
        ("floor(2*x)", "true", "y == 2*floor(x)", "refuted"),
        ("floor(2*x)", "true", "y == floor(x) + floor(x + 1/2)", "proved"),
        ("floor(3*x)", "true", "y == floor(x) + floor(x + 1/3) + floor(x + 2/3)", "proved"),
        ("floor(x/2)", "x == j", "j - 2*y == mod(j, 2)", "proved"),
        ("floor(3*x)", "j <= x < j + 1/3", "y == 3*j", "proved"),
    ],
)
def test_floors_of_one_term_over_a_range_too_wide_to_enumerate(network, assume, show, verdict):
    problem = gadgets.ProofTask(nets.from_expression(network), f"0 <= x <= 10^20, {assume}", show, ("j",))
    assert decide_problem(problem).verdict == verdict


def test_execution_starts_at_a_deep_gate_that_a_premise_constrains():
    networks = {"f": deep.build_square_range_task(24).network, "g": nets.repeat(HAT, 30)}
    assert count_steps(prove(networks, "0 <= f(x) <= 1", "0 <= g(f(x)) <= 1")) < 600


def test_a_hull_bounds_a_difference():
    assert decide_problem(deep.build_square_range_task(24), show="x - 1/3 <= y <= x").verdict == "proved"


def test_a_hull_that_fails_refutes_nothing():
    problem = deep.build_square_range_task(6)
    assert decide_problem(problem, show="y >= 2*x - 1, y <= x").verdict == "proved"
    assert decide_problem(problem, show="y >= x - 1/4").verdict == "proved"
    assert decide_problem(problem, show=f"y >= x - 1/4 + {TINY}").verdict == "refuted"


@pytest.mark.parametrize(("id", "parameters"), LEMMAS)
def test_a_lemma_with_no_outline(id, parameters):
    library_result = check_lemma(id, **parameters)
    result = certify_without_outline(library_result, gadgets.shuffle_neurons(library_result.network))
    assert result and run_second_checker(result.certificate.data).verdict == "proved"
    verdicts = {
        certify_without_outline(
            library_result, gadgets.perturb_random_weight(library_result.network, seed)
        ).verdict
        for seed in range(3)
    }
    assert "refuted" in verdicts and "unknown" not in verdicts


def test_a_proof_grows_little_faster_than_the_depth():
    def count_proof_steps(n):
        library_result = check_lemma(
            "lemma15", knots=list(range(n + 1)), values=[k * k for k in range(n + 1)]
        )
        return count_steps(certify_without_outline(library_result, library_result.network))

    assert count_proof_steps(256) < 6 * count_proof_steps(64)


def test_the_same_input_gives_the_same_certificate():
    first, second = (decide_problem(PROBLEMS["chosen bit"]()).certificate.data for _ in range(2))
    assert first == second


def test_random_claims_agree_with_z3():
    verdicts = [cross_check_verdict(seed) for seed in range(200, 260)]
    assert min(verdicts.count("proved"), verdicts.count("refuted")) >= 15


def draw_network(generator):
    net, values = DenseBuilder(1), None
    for _ in range(generator.randint(1, 9)):
        values = values or net.x
        kinds = generator.choices(["relu", "step", "floor"], [5, 1, 1], k=generator.randint(1, 3))
        weights = [
            [Fraction(generator.randint(-4, 4), generator.choice([1, 2, 3])) for _ in (0, *values)]
            for _ in kinds
        ]
        arguments = [b + sum(w * v for w, v in zip(row, values, strict=True)) for b, *row in weights]
        values = net.layer(*arguments, activation=kinds)
    return net.finish(sum(values))


@settings(max_examples=60, deadline=None)
@given(st.integers(0, 10**6))
def test_the_largest_value_on_a_grid_of_digits_is_found(seed):
    generator = random.Random(seed)
    network, base, slope = draw_network(generator), generator.randint(2, 3), generator.randint(-1, 1)
    assume = f"0 <= a < {base}, 0 <= b < {base}, 0 <= c < {base}, x == a - 1 + b/{base} + c/{base**2}"
    points = [
        (a - 1 + Fraction(b, base) + Fraction(c, base**2), b) for a, b, c in product(range(base), repeat=3)
    ]
    maximum = max(network([x])[0] + slope * b for x, b in points)
    problem = gadgets.ProofTask(network, assume, f"y + {slope}*b <= {maximum}", ("a", "b", "c"))
    assert decide_problem(problem).verdict == "proved"
    assert decide_problem(problem, show=problem.show.replace("<=", "<")).verdict == "refuted"


@pytest.mark.parametrize(
    ("stage", "times"),
    [("1 - abs(2*x - 1)", 30), ("min(4*x, 2 - 4*x) + 8*relu(x - 1/2) - 8*relu(x - 3/4)", 15)],
)
def test_two_deep_networks_that_agree_stage_by_stage(stage, times):
    saw = nets.repeat(nets.from_expression("2*relu(x) - 4*relu(x - 1/2)"), 30)
    equivalent, perturbed = (
        nets.from_expression(stage),
        nets.from_expression(f"{stage} - relu(x - 1/3)/10^30"),
    )
    result = prove({"f": saw, "g": nets.repeat(equivalent, times)}, "0 <= x <= 1", "f(x) == g(x)")
    assert result.verdict == run_second_checker(result.certificate.data).verdict == "proved"
    broken = nets.compose(equivalent, perturbed, nets.repeat(equivalent, times - 2))
    x = prove({"f": saw, "g": broken}, "0 <= x <= 1", "f(x) == g(x)").counterexample
    assert saw(x) != broken(x)
