"""Proves a verification condition, by searches for instances with and without auxiliary lemmas."""

from dataclasses import replace

from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.conditions import ConditionKind, VerificationCondition
from exactnets.trusted.vcgen.instances import ProvedLemma

from .instantiation_search import (
    MAX_PREMISES,
    ConditionProof,
    GradualSearch,
    InstantiationSearch,
    OpenCondition,
)
from .lemma_proposals import propose_inductions, propose_termwise_bounds
from .premise_set import FormulaCache
from .term_index import IndexedEncoder

MAX_BRIEF_PREMISES = 120  # that the first search adds, before the gradual one is tried
MAX_GRADUAL_PREMISES = 300
MAX_LEMMAS = 8


class ConditionProver:
    """Proves conditions. Those that share a symbol table share the encodings of their formulas."""

    def __init__(self, encoder_type: type[IndexedEncoder] = IndexedEncoder) -> None:
        self._encoder_type = encoder_type
        self._caches: dict[int, FormulaCache] = {}  # by the id of the symbol table, which the cache keeps

    def get_cache(self, condition: VerificationCondition) -> FormulaCache:
        if id(condition.symbols) not in self._caches:
            self._caches[id(condition.symbols)] = FormulaCache(self._encoder_type(condition.symbols))
        return self._caches[id(condition.symbols)]

    def _prove_lemma(
        self, condition: VerificationCondition, formula: Node, effort: int
    ) -> ProvedLemma | None:
        """Return a proof of `formula` from the hypotheses of `condition`, or None.

        If the goal is a quantifier or an implication, the lemma is `goal or formula`, so it may read the
        goal's witnesses.
        """
        if isinstance(condition.goal, tree.ForAll | tree.Implication):
            formula = tree.Or((condition.goal, formula))
        outcome = InstantiationSearch(
            self.get_cache(condition), replace(condition, goal=formula), effort
        ).run_search()
        return ProvedLemma(formula, outcome.premises) if isinstance(outcome, ConditionProof) else None

    def prove_condition(
        self, condition: VerificationCondition, effort: int = 1, prefer_small: bool = False
    ) -> ConditionProof | OpenCondition:
        """Return a proof of `condition`, or an `OpenCondition`.

        The stages are a search with few premises, lemmas that bound sums, inductions, and a search at full
        `effort`.
        """
        search = InstantiationSearch(self.get_cache(condition), condition, 0, prefer_small)
        outcome = search.run_search(effort > 0, MAX_BRIEF_PREMISES if effort > 0 else MAX_PREMISES)
        if (
            effort > 0
            and outcome == OpenCondition(None)
            and len(search.premises.premises) > MAX_BRIEF_PREMISES
        ):
            outcome = GradualSearch(search.cache, condition).run_search(max_added=MAX_GRADUAL_PREMISES)
            if not isinstance(outcome, ConditionProof):
                outcome = search.run_search(stops_when_undecided=True)
        if isinstance(outcome, ConditionProof):
            return outcome
        lemmas: list[ProvedLemma] = []
        lemma_groups = [list(dict.fromkeys(propose_termwise_bounds(search.premises)))[:MAX_LEMMAS]]
        if effort > 0:
            is_invariant = condition.kind in (ConditionKind.INITIATION, ConditionKind.CONSECUTION)
            lemma_groups += [[formula] for formula in propose_inductions(search.premises, not is_invariant)]
        for formulas in lemma_groups[:MAX_LEMMAS]:
            proved = (self._prove_lemma(condition, formula, min(effort, 1)) for formula in formulas)
            if new_lemmas := [lemma for lemma in proved if lemma]:
                lemmas += new_lemmas
                search = InstantiationSearch(search.cache, condition, min(effort, 1), prefer_small, lemmas)
            elif search.effort == min(effort, 1):
                continue
            search.effort = min(effort, 1)
            if isinstance(outcome := search.run_search(), ConditionProof):
                return outcome
        search.effort = effort
        return search.run_search() if effort > 1 else outcome
