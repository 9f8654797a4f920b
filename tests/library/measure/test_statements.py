"""The statements of measurements, given bounds and witnesses that were written by hand."""

from fractions import Fraction as F

import pytest

from exactnets import BadInput, nets
from exactnets.api.measuring.notes import describe_measurement
from exactnets.library.measure.definitions.bounds import begin_measurement
from exactnets.library.measure.error import statement as error
from exactnets.library.measure.lipschitz import statement as lipschitz
from exactnets.library.measure.output_range import statement as output_range
from exactnets.library.measure.pieces import statement as pieces
from exactnets.trusted.analysis.pieces import AffinePiece, make_box_polytope
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm
from exactnets.trusted.specification.problem import Problem
from tests.support.dense import TINY

UNIT_BOX, IDENTITY = ((F(0), F(1)),), nets.affine([[1]])
ENDPOINT_WITNESS, SINGLE_BOX_WITNESS = {"by": "pieces", "points": [[0], [1]]}, {"by": "boxes", "tree": [0]}


def pose_measurement(module, network, witness, *parameters):
    problem = Problem(network, witness)
    module.encode_claims(problem, *parameters)
    return problem


def describe_problem(module, problem, **parameters):
    id = module.__package__.removeprefix("exactnets.library.")
    return [
        *describe_measurement(Query(id, "instance", module.STATEMENT, parameters, problem.network, problem))
    ]


def list_failed_conditions(problem):
    return [condition.found for condition in problem.conditions if not condition.holds]


@pytest.mark.parametrize(
    ("box", "points", "message"),
    [
        (UNIT_BOX * 2, [[0], [1]], "box has 2"),
        (UNIT_BOX, [[0, 0], [1]], "one for each input"),
        (UNIT_BOX, [[0]], "the two that show"),
    ],
)
def test_mismatched_lengths_are_rejected(box, points, message):
    with pytest.raises(BadInput, match=message):
        pose_measurement(lipschitz, IDENTITY, ENDPOINT_WITNESS | {"points": points}, box, F(1), F(1))


@pytest.mark.parametrize(("high", "upper"), [(None, ""), (F(2), ", and at most 2")])
def test_bounds_that_differ_are_not_finished(high, upper):
    problem = pose_measurement(lipschitz, IDENTITY, ENDPOINT_WITNESS, UNIT_BOX, F(1), high)
    assert (
        describe_problem(lipschitz, problem)[0]
        == f"Not finished: the Lipschitz constant is at least 1{upper}."
    )
    assert problem.figures == {"points": ((0,), (1,)), "low": 1, "high": high, "finished": False}


def test_a_failed_bound_reports_the_computed_value():
    assert list_failed_conditions(
        pose_measurement(lipschitz, IDENTITY, ENDPOINT_WITNESS, UNIT_BOX, F(0), F(1, 2))
    ) == ["1"]
    assert list_failed_conditions(
        pose_measurement(lipschitz, IDENTITY, ENDPOINT_WITNESS | {"by": "intervals"}, UNIT_BOX, F(0), F(1, 2))
    ) == ["1"]
    jump = nets.from_expression("step(x - 1/2)")
    assert list_failed_conditions(
        pose_measurement(lipschitz, jump, ENDPOINT_WITNESS | {"by": "intervals"}, UNIT_BOX, F(0), F(9))
    ) == ["none"]


def test_a_jump_at_the_edge_of_the_box_is_found():
    with pytest.raises(BadInput, match=r"jumps at \(?1\)?,"):
        pose_measurement(
            lipschitz,
            nets.from_expression("step(1 - x)"),
            ENDPOINT_WITNESS | {"points": [[1], [1]]},
            ((F(1), F(2)),),
            0,
            0,
        )


def test_the_range_of_one_output():
    three = nets.affine([[1], [2], [3]])
    for output in (1, 2, 3):
        problem = pose_measurement(output_range, three, {"by": "pieces"}, UNIT_BOX, F(0), F(output), output)
        assert problem.figures["finished"] and problem.figures["values"] == (0, output)
        assert (
            describe_problem(output_range, problem, output=output)[-1]
            == f"The value {output} is attained at (1)."
        )
    with pytest.raises(BadInput, match="output is 4"):
        pose_measurement(output_range, three, {"by": "pieces"}, UNIT_BOX, F(0), F(9), 4)


def test_a_slack_bound_is_not_attained():
    assert pose_measurement(output_range, IDENTITY, {"by": "pieces"}, UNIT_BOX, F(-1), F(1), None).figures[
        "attained"
    ] == (
        False,
        True,
    )


@pytest.mark.parametrize(
    ("inputs", "counts", "point"), [(1, "maximal affine pieces", (0,)), (2, "activation regions", (0.5, 0.5))]
)
def test_the_definition_of_a_piece_depends_on_the_dimension(inputs, counts, point):
    problem = pose_measurement(
        pieces, nets.affine([[1] * inputs]), {"cells": None}, UNIT_BOX * inputs, F(2), None
    )
    assert (problem.figures["counts"], problem.figures["points"]) == (counts, (point,))
    assert list_failed_conditions(problem) == ["1"]


def test_a_single_point_joins_a_group_without_changing_its_slope():
    def count_groups(*parts):
        cells = [make_box_polytope(((F(a), F(b)),))._replace(is_full_dimensional=a < b) for a, b, _ in parts]
        return len(
            [
                *pieces.group_collinear_pieces(
                    AffinePiece(cell, [y]) for cell, (*_, y) in zip(cells, parts, strict=True)
                )
            ]
        )

    x = AffineForm({1: 1})
    assert count_groups((0, 0, ZERO), (0, 1, x), (1, 1, ONE), (1, 2, x)) == 1
    assert count_groups((0, 1, x), (1, 1, ONE), (1, 2, x * 2 - 1)) == 2


def test_each_spelling_of_a_norm_is_parsed():
    words = [1, 2.0, " Inf", "infinity", "oo"]
    assert [error.read_norm(word, "p") for word in words] == [1, 2, "inf", "inf", "inf"]
    with pytest.raises(BadInput, match="p must be"):
        error.read_norm(3, "p")


def pose_constant_error(low, high, p, witness=SINGLE_BOX_WITNESS):
    """Pose the error of x against x + 2, on an interval of length 4."""
    return pose_measurement(error, IDENTITY, witness, ((F(0), F(4)),), low, high, ["x + 2"], p, F(1, 2), None)


@pytest.mark.parametrize(("p", "value"), [(1, F(8)), (2, F(4)), ("inf", F(2))])
def test_an_error_lies_between_its_bounds(p, value):
    witness = SINGLE_BOX_WITNESS | {"point": [1]} if p == "inf" else SINGLE_BOX_WITNESS
    assert not list_failed_conditions(pose_constant_error(value - F(1, 1000), value + F(1, 1000), p, witness))
    assert len(list_failed_conditions(pose_constant_error(value + TINY, value - TINY, p, witness))) == 2


@pytest.mark.parametrize(("p", "name"), [(1, "at most 3"), (2, "at most 9 on the square")])
def test_a_condition_names_the_number_that_it_compares(p, name):
    assert pose_constant_error(F(0), F(3), p).conditions[-1].name == f"an upper bound of {name}"


def test_a_negative_bound_keeps_its_sign_when_squared():
    assert not list_failed_conditions(pose_constant_error(F(-5), F(5), 2))
    assert len(list_failed_conditions(pose_constant_error(F(0), F(-5), 2))) == 1


def test_the_l2_error_is_bounded_from_both_sides():
    """The error is x on [0, 1], whose square has the integral 1/3."""

    def has_failed_condition(low, high):
        return bool(
            list_failed_conditions(
                pose_measurement(
                    error, IDENTITY, SINGLE_BOX_WITNESS, UNIT_BOX, F(low), F(high), ["0"], 2, F(1), None
                )
            )
        )

    assert (
        not has_failed_condition("0.57735", "0.57736")
        and has_failed_condition("0.57736", 1)
        and has_failed_condition(0, "0.57735")
    )


@pytest.mark.parametrize(
    ("low", "high", "note"),
    [
        (F(2), F(2), "The L^inf error is 2."),
        (F(2), F(3), "The L^inf error is at least 2, and at most 3."),
        (F(2), F(4), "Not finished: the L^inf error is at least 2, and at most 4."),
        (F(2), None, "Not finished: the L^inf error is at least 2."),
        (F(1, 3), F(1, 3), "The L^inf error is at least 0.333333333333, and at most 0.333333333334."),
    ],
)
def test_the_description_of_an_error_states_its_bounds(low, high, note):
    problem = pose_constant_error(low, high, "inf", SINGLE_BOX_WITNESS | {"point": [1]})
    assert describe_problem(error, problem, p="inf") == [note, "The lower bound is met at (1)."]
    assert problem.figures == {"low": low, "high": high, "finished": note[0] == "T", "points": ((1,),)}


def test_a_measurement_needs_the_second_version_of_the_format():
    problem = Problem(IDENTITY, None)
    begin_measurement(problem, UNIT_BOX, F(0), None)
    assert problem.version == 2
