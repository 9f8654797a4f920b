"""If a later check would also reject a proof, the first check must do so, and must name the cause."""

import pytest

from exactnets import InvalidCertificate
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.replay import append_gates, check_facts
from exactnets.trusted.kernel.rules import Sequent, check_fact


@pytest.fixture
def circuit():
    result = Circuit()
    result.add_input()
    return result


@pytest.mark.parametrize(
    ("step", "cause"),
    [(["square", [1, 1]], "no gate is the product"), (["square"], "expected a well-formed step")],
)
def test_an_invalid_step_is_rejected_even_if_unused(circuit, step, cause):
    with pytest.raises(InvalidCertificate, match=cause):
        check_fact(circuit, [Sequent([], [])], 0, [step, ["close", []]])


def test_the_degree_is_checked_before_factors_are_expanded(circuit):
    with pytest.raises(InvalidCertificate, match="the degree of a product"):
        append_gates(circuit, [["product", 1, 1, 10**12]])


def test_a_proof_is_a_list(circuit):
    with pytest.raises(InvalidCertificate, match="expected a list of facts"):
        check_facts(circuit, [Sequent([], [])], {0: {"claim": 0, "steps": [["close", []]]}}, [0])
