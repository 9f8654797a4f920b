"""The formulas and the facts that a certificate's listed premises contribute to a condition."""

import pytest

from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.vcgen.encoder import ConditionEncoder
from exactnets.trusted.vcgen.instances import PremiseEncoder, parse_premises
from exactnets.trusted.vcgen.line_parser import parse_formula
from tests.support.families import format_family, format_identity_family, generate_conditions
from tests.support.total_semantics import evaluate_node


def make_premise_encoder(text):
    """Return an encoder for the last condition of `text`, and that condition."""
    condition = generate_conditions(text)[-1]
    return PremiseEncoder(ConditionEncoder(Circuit(), condition.symbols)), condition


@pytest.mark.parametrize(
    ("law", "formula", "is_integer"),
    [
        ("least_witness", "for j in 1 .. 2: j > a", True),
        ("greatest_witness", "for j in 1 .. 2: j > a", True),
        ("real_witness", "for real u: u != 1/2", False),
    ],
)
def test_a_witness_has_the_type_of_its_quantifier_and_may_be_listed_again(law, formula, is_integer):
    encoder, condition = make_premise_encoder(format_identity_family("real a", "true"))
    (premise,) = parse_premises([[law, formula, "w"]], "premises")
    assert encoder.state_premise(condition, premise) == encoder.state_premise(condition, premise)
    assert encoder.symbols["w"].is_integer == is_integer


def test_a_lemma_is_a_fact_of_its_own_which_does_not_assume_it():
    encoder, condition = make_premise_encoder(format_identity_family("real a; assume a > 2", "a > 0"))
    premises = parse_premises([0, {"lemma": "a > 1", "premises": [0]}], "premises")
    facts = list(encoder.encode_refutations(condition, condition.goal, premises))
    a = encoder.encoder.encode_term(parse_formula("a"))
    assert facts == [[a > 2, a <= 1], [a > 2, a > 1, a <= 0]]


@pytest.mark.parametrize(("entry", "is_vacuous"), [("j", False), ("j/2", True), ("(3 - j)/2", True)])
def test_a_callee_claim_needs_an_integer_at_every_entry_of_an_array_variable(entry, is_vacuous):
    callee = format_family("variable integer r[1 .. 2]; input x; output x; claim false", "g")
    encoder, condition = make_premise_encoder(
        callee + format_family("input x; z := g(x); output z; claim true")
    )
    (premise,) = parse_premises([{"call": 0, "claim": "false", "at": {"r": ["j", entry]}}], "premises")
    assert evaluate_node(encoder.state_premise(condition, premise), {}) == is_vacuous
