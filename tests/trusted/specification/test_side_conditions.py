"""Each kind of side condition holds exactly up to its boundary, and z3 agrees on its export."""

from fractions import Fraction as F

import pytest

from exactnets.exporters.to_smt2 import format_query
from exactnets.trusted.checker import registry
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import (
    AtMost,
    Distinct,
    SatisfiesConstraints,
    SumAtMost,
    evaluate_network_output,
    make_coordinate_forms,
    make_nonzero_test,
)
from tests.exporters.test_smt2 import solve_query
from tests.support.dense import HAT, TINY
from tests.support.results import build_sample_network

A, B = make_coordinate_forms(2)
RNN, WORD = build_sample_network("rnn"), [(F(1), F(2)), (F(0), F(-1))]
CASES = {
    "at most": lambda e: AtMost(2 + e, 2),
    "distinct": lambda e: Distinct([(F(1), F(2)), (F(0), F(5)), (F(1), 2 + TINY - e)]),
    "distinct values": lambda e: Distinct(
        [evaluate_network_output(HAT, (F(1, 4),)), evaluate_network_output(HAT, (F(3, 4) + TINY - e,))]
    ),
    "squares": lambda e: SumAtMost([(F(0), F(0)), (F(4), F(-3) - e)], [(F(1), F(1))] * 2, 2, F(25)),
    "cubes": lambda e: SumAtMost([evaluate_network_output(HAT, (F(1, 4) - e,))], [(F(1),)], 3, F(1, 8)),
    "meets": lambda e: SatisfiesConstraints((F(1), 2 + e), [A >= 0, B <= 2 * A]),
    "does not meet": lambda e: SatisfiesConstraints((F(1), 2 - e), [A >= 0, B < 2 * A], negated=True),
    "not zero": lambda e: make_nonzero_test((F(0), TINY - e)),
    "a later token": lambda e: SatisfiesConstraints(
        evaluate_network_output(RNN, *WORD, token=1), [B.equals(RNN(WORD)[1][1] + e)]
    ),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("offset", [F(0), TINY])
def test_a_condition_holds_exactly_up_to_its_boundary(name, offset):
    problem = Problem(None, None)
    problem.add_claim("nothing", [], [])
    problem.add_necessary_condition(name, CASES[name](offset))
    assert problem.conditions[0].holds is (not offset)
    statement = registry.load_statement("minwidth.lemma9")
    query = format_query(Query("minwidth.lemma9", "instance", statement, {}, None, problem))
    assert solve_query(query)[0] == ("sat" if offset else "unsat")
