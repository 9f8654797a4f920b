"""The trusted statement of a user's lemma, as a certificate gives it."""

import pytest

from exactnets import BadInput, Result, check_lemma
from exactnets.api.certifying import certify_construction
from exactnets.lemma import Construction
from exactnets.trusted.specification.user import STATEMENT
from tests.support.dense import HAT

CLAIM = {"assume": "0 <= x <= 1", "show": "y >= 0"}


def build_problem(network=HAT, witness=None, **parameters):
    return STATEMENT.build_problem(
        STATEMENT.parse_parameters({"claims": {"c": CLAIM}, **parameters}), network, witness
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"integers": ["1n"]}, "cannot be the name"),
        ({"reals": ["\N{GREEK SMALL LETTER ALPHA}"]}, "cannot be the name"),
        ({"claims": [CLAIM]}, "must be an object"),
        ({"claims": {}}, "at least one claim"),
        ({"claims": {"": CLAIM}}, "needs a name"),
        ({"define": [{"name": "t", "value": "Piecewise((1, x > 0), (2, true))"}]}, "cannot hold a Piecewise"),
        (
            {"define": [{"name": "t", "value": "Piecewise((1, true), (2, true)) + Piecewise((1, false))"}]},
            "cannot",
        ),
        ({"define": [{"name": "t", "value": "Piecewise((1, 0 < 1 or 1 < 2))"}]}, "cannot hold a Piecewise"),
        ({"witness": {"empty": ["d"]}}, "not a claim"),
        ({"define": [{"name": "t", "value": "1"}, {"name": "t", "value": "2"}]}, "two variables are named t"),
    ],
)
def test_malformed_parameters_are_rejected(given, message):
    with pytest.raises(BadInput, match=message):
        build_problem(**given)


def test_a_recurrent_network_is_rejected():
    with pytest.raises(BadInput, match="dense or a residual"):
        build_problem(check_lemma("lemma28", codewords=[0], T=1).network)


def test_side_conditions_are_named_and_vacuity_refutes_nothing():
    problem = build_problem(witness={"empty": ["c"]}, width=2, depth=1)
    assert [condition.name for condition in problem.conditions] == ["width at most 2", "depth at most 1"]
    assert [claim.role for claim in problem.claims] == ["claim", "support"]


def test_a_definition_may_be_all_that_mentions_an_input():
    claims = {"c": {"assume": "true", "show": "t >= 0"}}
    problem = build_problem(
        None, networks={"f": HAT}, define=[{"name": "t", "value": "f(x2)"}], claims=claims
    )
    assert len(problem.x) == 2


def test_examples_need_the_second_version_of_the_format():
    def get_version(witness):
        parameters = STATEMENT.parse_parameters({"claims": {"c": CLAIM}})
        construction = Construction(HAT, witness=witness)
        result = certify_construction(
            Result("user.mine", "instance"),
            parameters,
            construction,
            format2_parameters=("settings", "networks"),
        )
        return result.certificate.data["format"][-1]

    assert [get_version(None), get_version({"examples": {"c": [0]}})] == ["1", "2"]
    assert check_lemma("arora.max").certificate.data["format"] == "exactnets.certificate/2"
