"""Reuse the search for a small gap that recurs, in another layer or in another instance of a sweep.

The search is deterministic and the key is its whole input, so a hit gives the same certificate as a miss.
"""

from collections.abc import Hashable
from functools import lru_cache

from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.strategy import GoalSearch
from exactnets.prover.tactics.protocol import SolverContext, TacticOutcome
from exactnets.trusted.kernel.rules import Sequent

CACHE_SIZE = 1024
MAX_CACHED_TERMS = 400  # in the circuit and the goal
MAX_CACHED_STEPS = 400  # in the proof

type SearchResult = tuple[ProofBuilder, TacticOutcome]


@lru_cache(maxsize=CACHE_SIZE)
def get_cache_slot(key: Hashable) -> list[SearchResult]:
    """Return the list that holds the result for `key`, which is empty until one is stored."""
    return []


def search_with_cache(proof: ProofBuilder, goal: Sequent, budget: int) -> SearchResult:
    """Search `goal` with an empty `proof`, and return the proof that the outcome refers to, and the outcome.

    The caller must not modify either, since they may be shared.
    """
    circuit, slot = proof.problem.circuit, list[SearchResult]()
    rows = [*[z.row for z in circuit.arguments], *[row for side in goal for row, _ in side]]
    if sum(map(len, rows)) <= MAX_CACHED_TERMS:
        gates = tuple(zip(circuit.kinds, [z.denominator for z in circuit.arguments], strict=True))
        relations = tuple(tuple(relation for _, relation in side) for side in goal)
        slot = get_cache_slot((gates, relations, tuple(tuple(row.items()) for row in rows), budget))
    if slot:
        return slot[0]
    outcome = GoalSearch(circuit, goal, SolverContext(proof, [goal])).resume_search(budget)
    if len(outcome or ()) + sum(len(entry.steps) for entry in proof.entries) <= MAX_CACHED_STEPS:
        slot.append((proof, outcome))
    return proof, outcome
