"""A cached search gives the certificate of a fresh one, and is never reused for a different goal."""

from exactnets import check_lemma
from exactnets.prover.outlines.search_cache import get_cache_slot, search_with_cache
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.rules import Sequent


def test_sweep_reuses_searches_and_keeps_the_certificate():
    expected = bytes(check_lemma("yarotsky.square", m=3).certificate)
    get_cache_slot.cache_clear()
    assert check_lemma("yarotsky.square", m=2)
    hit_count = get_cache_slot.cache_info().hits
    assert bytes(check_lemma("yarotsky.square", m=3).certificate) == expected
    assert get_cache_slot.cache_info().hits > hit_count


def test_goals_that_differ_in_a_relation_or_a_denominator_are_searched_separately():
    def is_refuted(divisor, is_strict):
        circuit = Circuit()
        x = circuit.add_input()
        y = circuit.add_relu(x / divisor)
        goal = Sequent([x <= 1], [2 * y < 1 if is_strict else 2 * y <= 1])
        return isinstance(search_with_cache(ProofBuilder.for_circuit(circuit), goal, 1000)[1], Counterexample)

    assert [is_refuted(2, False), is_refuted(2, True), is_refuted(1, False)] == [False, True, True]
