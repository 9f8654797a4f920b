"""For each clause of each statement, an instance that violates that clause and satisfies all others."""

import pytest

from exactnets.importers.result_ids import list_result_ids, resolve_result_id
from exactnets.trusted.checker import registry
from tests.library.clauses import dense_results, recurrent_results, resnet_results
from tests.library.clauses.violations import find_violated_clauses, list_clauses

TABLE = {
    result.__name__: list(result())
    for module in (dense_results, recurrent_results, resnet_results)
    for result in module.RESULTS
}
# Clauses that no instance violates in isolation. B.3's adjustment is built by the statement itself.
INSEPARABLE_CLAUSES = {
    "b3": {"adjusted zero", "adjusted cell", "adjusted the bound"},
    "lemma23": {"h x relu x on the whole interval"},  # "h x relu x" is its name where it fails at a point
    "theorem25": {"only one cell with recurrent weights"},  # two such cells are bad input
}


def get_clause_names(key):
    return {key} if isinstance(key, str) else set(key)


def test_every_result_is_in_the_table():
    """Results that are stated in text have their violations in tests/library/well_known."""
    python_statements = [id for id in list_result_ids() if registry.load_statement(id).build_lemma is None]
    assert sorted(map(resolve_result_id, TABLE)) == sorted(python_statements)


@pytest.mark.parametrize("id", TABLE)
def test_valid_instances_hold_and_every_clause_has_a_variant(id):
    problems = [valid.build_problem(id) for valid, _ in TABLE[id]]
    assert not any(map(find_violated_clauses, problems))
    isolated = {name for _, variants in TABLE[id] for key in variants for name in get_clause_names(key)}
    assert set().union(*map(list_clauses, problems)) - isolated == INSEPARABLE_CLAUSES.get(id, set())


@pytest.mark.parametrize(
    ("id", "key", "variant"),
    [
        pytest.param(id, key, variant, id=f"{id}: {key}")
        for id, groups in TABLE.items()
        for _, variants in groups
        for key, variant in variants.items()
    ],
)
def test_variant_violates_only_its_clause(id, key, variant):
    assert find_violated_clauses(variant.build_problem(id)) == get_clause_names(key)
