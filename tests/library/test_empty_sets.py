"""No statement of a paper is proved vacuously, over an empty set."""

import pytest

from exactnets import BadInput, Certificate, InvalidCertificate, check_lemma, verify
from exactnets.importers.result_ids import list_result_ids
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.checker import registry
from tests.support.dense import build_dense
from tests.support.paths import ROOT
from tests.support.results import get_result

SHIFT = build_dense(([[1, 0], [0, 1]], [50, 50]))
EMPTY_POLYTOPE = [[1, 0, -1], [-1, 0, 0]]  # 1 <= x1 <= 0
CAP_WITNESS = {"gap": "1/100", "deep": [0, 0], "image": [50, 50]}
MAY_BE_EMPTY = {("minwidth.lemma11", "points"), ("minwidth.lemma20", "points")}  # the paper allows no points


@pytest.mark.parametrize("id", list_result_ids())
def test_an_empty_list_or_a_reversed_interval_is_refused(id):
    statement = registry.load_statement(id)
    parameters = to_json_value(statement.parse_parameters({}))
    for name, value in parameters.items():
        empty_values = [[]] * (isinstance(value, list) and (id, name) not in MAY_BE_EMPTY)
        empty_values += [[[1, 0], *value[1:]]] if name == "box" else [[1, 0]] * (name == "interval")
        for empty in empty_values:
            with pytest.raises(BadInput, match="is empty|entries|none does"):
                statement.parse_parameters(parameters | {name: empty})


@pytest.mark.parametrize(
    ("id", "witness"),
    [("lemma19", None), ("lemma19", {}), ("lemma11", CAP_WITNESS), ("lemma20", CAP_WITNESS)],
)
def test_an_empty_polytope_is_rejected_for_a_user_network(id, witness):
    with pytest.raises(BadInput, match="is empty"):
        check_lemma(id, network=SHIFT, polytope=EMPTY_POLYTOPE, witness=witness)


@pytest.mark.parametrize("id", ["lemma11", "lemma20"])
def test_a_half_space_disjoint_from_the_polytope_is_rejected(id):
    with pytest.raises(BadInput, match="in the half-space is empty"):
        check_lemma(id, network=SHIFT, b=-3, points=[], witness=CAP_WITNESS)


def test_an_unbounded_polytope_has_a_point():
    half_plane = [[-1, 0, -5]]  # x1 <= -5
    identity = build_dense(
        ([[1, 0], [-1, 0], [0, 1], [0, -1]], [0] * 4), ([[1, -1, 0, 0], [0, 0, 1, -1]], [0, 0])
    )
    result = check_lemma("lemma19", network=identity, polytope=half_plane)
    assert result.query.problem.witness["fixed"] and not result.query.problem.notes


@pytest.mark.parametrize("id", ["minwidth.lemma11", "minwidth.lemma19", "minwidth.lemma20"])
def test_the_feasible_point_is_checked_and_its_absence_is_noted(id):
    data = get_result(id).certificate.data
    assert get_result(id).notes == ()
    with pytest.raises(InvalidCertificate, match="witness.fixed must lie in"):
        verify(Certificate(data | {"witness": data["witness"] | {"fixed": [2, 1]}}))
    released = ROOT / f"tests/released/certificates/{id}.proved.1.json.gz"
    assert verify(released).notes[0].startswith("It is not known whether any point lies in the")
