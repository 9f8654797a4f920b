"""The search for instances of hypotheses, of callees' claims, and of the laws of powers and sums."""

import pytest

from exactnets.lemma import check_family
from exactnets.prover.families.condition_solver import ConditionProver
from exactnets.prover.families.instantiation_search import ConditionProof, GradualSearch
from exactnets.trusted.vcgen.generator import ConditionGenerator
from exactnets.trusted.vcgen.instances import HypothesisUse
from exactnets.trusted.vcgen.text_parser import parse_families

IDENTITY = """
family identity
integer m, N
real a[1 .. m], b[0 .. m]
assume m >= 1, N >= 1
assume for j in 1 .. m: -1 <= a[j] <= 1
input x
suppose 0 <= x <= 1
output x
claim {claim}
"""

LOOKUP = """
family first
integer n
variable integer k, digit[1 .. n]
assume n >= 1
input x
suppose 1 <= k <= n
output x
claim x == digit[k] => y == digit[k]

family caller
integer rows, table[1 .. rows, 1 .. rows]
assume rows >= 1
variable integer row
input x
suppose 1 <= row <= rows
z := first(x, n = rows)
output z
claim x == table[row, 1] => y == table[row, 1]
"""


def get_last_condition(text):
    *_, family = parse_families(text).values()
    return ConditionGenerator(family).generate_conditions()[-1]


@pytest.mark.parametrize(
    "claim",
    [
        "2^m >= m + 1",
        "3^m >= 2^m",
        "(2*N)^m == 2^m*N^m",
        "y^m <= y",
        "mod(3^m, 2) == 1",
        "mod(m*(m + 1), 2) == 0",
        "div(div(N, 2^m), 2) == div(N, 2^(m + 1))",
        "sum(j for j in 1 .. m) == m*(m + 1)/2",
        "sum(relu(j) for j in 1 .. 2) <= 3",
        "sum(a[j]*x for j in 1 .. m) <= m*x",
        "abs(sum(a[j] for j in 1 .. m)) <= sum(abs(a[j]) for j in 1 .. m)",
        "sum(b[j + 1] - b[j] for j in 0 .. m - 1) == b[m] - b[0]",
        "sum(a[j] for j in 1 .. m) == sum(a[j + 1] for j in 0 .. m - 1)",
        "prod(abs(a[j]) for j in 1 .. m) <= 1",
    ],
)
def test_arithmetic_fact_is_proved_without_hints(claim):
    assert check_family(IDENTITY.format(claim=claim)).verdict == "proved"


@pytest.mark.parametrize("claim", ["2^m >= m + 2", "sum(a[j] for j in 1 .. m) <= m - 10^-30"])
def test_false_fact_has_no_proof(claim):
    outcome = ConditionProver().prove_condition(get_last_condition(IDENTITY.format(claim=claim)))
    assert not isinstance(outcome, ConditionProof)


def test_callee_variables_are_guessed():
    assert check_family(LOOKUP).verdict == "proved"


def test_proof_lists_only_the_hypotheses_that_it_uses():
    condition = get_last_condition(IDENTITY.format(claim="y <= 1"))
    (premise,) = ConditionProver().prove_condition(condition).premises
    assert isinstance(premise, HypothesisUse)
    assert condition.hypotheses[premise.index].source.text == "0 <= x <= 1"


def test_gradual_search_instantiates_a_hypothesis():
    condition = get_last_condition(IDENTITY.format(claim="a[1] + a[m] <= 2"))
    outcome = GradualSearch(ConditionProver().get_cache(condition), condition).run_search()
    assert isinstance(outcome, ConditionProof)
