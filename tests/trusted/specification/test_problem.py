"""The validation that all statements share, and what they record in a problem."""

from fractions import Fraction

import pytest

from exactnets import BadInput
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.prove import STATEMENT as PROVE
from exactnets.trusted.specification.text_statement import Claim, Lemma, make_text_statement
from tests.support.dense import HAT, build_dense

SWAP = build_dense(([[0, 1], [1, 0]], [0, 0]))
IN_TEXT = make_text_statement("", "", [], lambda: Lemma("", {"c": Claim("x >= 1", "y <= 0")}))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "needs a network"),
        ({"asume": "x > 0"}, "no parameter 'asume'"),
        ({"networks": {"f": HAT}, "T": 2}, "a network that has a name is not recurrent"),
        ({"networks": {"f": SWAP, "f1": SWAP}}, "f1 is both a network and an output"),
    ],
)
def test_a_validation_error_names_its_cause(given, cause):
    with pytest.raises(BadInput, match=cause):
        PROVE.build_problem(PROVE.parse_parameters({"show": "true"} | given), None, None)


def test_only_an_equation_of_vectors_needs_the_second_version_of_the_format():
    problems = [
        PROVE.build_problem(PROVE.parse_parameters({"show": show}), SWAP, None)
        for show in ("y1 == x2", "y == x")
    ]
    assert [problem.version for problem in problems] == [1, 2]


def test_a_statement_in_text_checks_the_activation_and_the_examples():
    assert IN_TEXT.build_problem({}, HAT, {"examples": {"c": [1]}}).notes == []
    with pytest.raises(BadInput, match="the witness is wrong"):
        IN_TEXT.build_problem({}, HAT, {"examples": {"c": [0]}})
    with pytest.raises(BadInput, match="the network's activation"):
        IN_TEXT.build_problem({}, build_dense(([[1]], [0]), ([[1]], [0]), activation="step"), None)


def test_a_problem_records_the_found_values():
    problem = Problem(None, None)
    problem.require_distinct("the points", [(0,), (1,), (0,)])
    problem.add_error_bound(Fraction(1, 3), Fraction(1, 2))
    assert problem.conditions[0].found == "numbers 1 and 3 equal"
    assert problem.figures == {"error_bound": Fraction(1, 3)}


def test_a_statement_in_text_needs_no_witness():
    assert [claim.name for claim in IN_TEXT.build_problem({}, HAT, None).claims] == ["c"]
