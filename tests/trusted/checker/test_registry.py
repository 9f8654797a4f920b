"""An id, a scope and a format version resolve to at most one statement."""

import pytest

from exactnets import BadInput
from exactnets.importers.result_ids import list_papers, list_result_ids
from exactnets.trusted.checker import registry
from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.specification.statement import ALL_PARAMETERS, INSTANCE


@pytest.mark.parametrize(
    ("id", "scope", "version", "module"),
    [
        ("user.mine", INSTANCE, 1, "trusted.specification.user"),
        ("user.mine", ALL_PARAMETERS, 2, "trusted.specification.family"),
        ("minwidth.lemma16", ALL_PARAMETERS, 1, "trusted.format1.minwidth_lemma16"),
        ("minwidth.lemma16", ALL_PARAMETERS, 2, "library.minwidth.lemma16.all_parameters"),
    ],
)
def test_an_id_resolves_to_its_module(id, scope, version, module):
    assert registry.resolve_module_name(id, scope, version) == f"exactnets.{module}"


def test_an_unsupported_scope_is_rejected():
    with pytest.raises(BadInput, match="these have"):
        registry.resolve_module_name("minwidth.lemma19", ALL_PARAMETERS)
    data = {"format": "exactnets.certificate/1", "id": "user.mine", "scope": ALL_PARAMETERS}
    with pytest.raises(BadInput, match="in version 1 of the format"):
        build_query(data | {"parameters": {}, "network": None, "proof": []})


def test_results_are_listed_by_paper_and_then_by_number():
    names = [id.removeprefix("minwidth.") for id in list_result_ids(paper="MinWidth")]
    assert names.index("theorem3") < names.index("lemma5") < names.index("lemma13")
    owners = [id.partition(".")[0] for id in list_result_ids()]
    assert owners == sorted(owners) and list_papers() == sorted(set(owners))


def test_a_measurement_has_a_statement_but_is_no_result_to_check():
    assert registry.load_statement("measure.pieces").title and "measure" not in list_papers()


@pytest.mark.parametrize("id", ["minwidth/lemma16", "minwidth.definitions", "resnet.a3"])
def test_only_a_directory_with_a_statement_is_imported(id):
    registry.find_ids_with_module.cache_clear()
    with pytest.raises(BadInput, match="there is no result"):
        registry.load_statement(id)
