"""A malformed witness is rejected with its location, and a statement's claims are the documented ones."""

import re
from fractions import Fraction

import pytest
import sympy

from exactnets import BadInput, InvalidCertificate, check_lemma, verify
from exactnets.library.minwidth.definitions.polytopes import check_nonempty
from exactnets.trusted.specification.problem import Problem
from tests.support.dense import build_dense
from tests.support.narrow import forge_certificate

THREE_INPUTS = build_dense(([[1, 1, 1]], [0]), ([[1]], [0])).to_json()


@pytest.mark.parametrize(
    ("id", "change", "message"),
    [
        *[
            (id, {"other": 1}, "witness has")
            for id in ("lemma9", "lemma21", "lemma22", "theorem3", "E1", "D")
        ],
        *[(id, {"point": [0] * 3}, "witness.point has 3") for id in ("lemma9", "theorem3", "D")],
        *[(id, {"point": 0}, "witness.point must") for id in ("lemma9", "theorem3", "D")],
        ("lemma21", {"direction": [1]}, "witness.direction has 1 entries, but needs 3: one for each input"),
        ("lemma22", {"monotone": "flat"}, "witness.monotone is"),
        ("E1", {"box": [[0, 1]]}, "witness.box has 1"),
        ("E1", {"ray": [1]}, "witness.ray has 1"),
        ("D", {"polygon": [[1]]}, "witness.polygon[0] has 1"),
        ("D", {"polygon": []}, "witness.polygon has 0"),
        ("D", {"dense": 1}, "witness.dense must"),
        ("D", {"dense": THREE_INPUTS}, "witness.dense must have 2 inputs"),
        ("D", {"positive_set": {"positive": "here"}}, "witness.positive_set.positive is"),
        ("D", {"positive_set": 5}, "witness.positive_set must"),
    ],
)
def test_malformed_witness_is_rejected_with_its_location(id, change, message):
    result = check_lemma(id)
    with pytest.raises(InvalidCertificate, match=": " + re.escape(message)):
        verify(forge_certificate(result, witness=result.certificate.data["witness"] | change))


def test_the_claim_of_e1_is_as_documented():
    x, t, y = sympy.symbols("x t y")
    rise = build_dense(([[1]], [0]), ([[1]], [0]))
    result = check_lemma("E1", network=rise, witness={"box": [[1, 2]], "ray": [1]})
    assert result.specification == sympy.Implies((x >= 1) & (x <= 2) & (t >= 0), y > 0)
    assert check_lemma("E1", network=build_dense(([[1]], [0]), ([[-1]], [0]))).specification == (y <= 0)


def test_the_claims_of_d_are_as_documented():
    x1, x2, y, z1, f = sympy.symbols("x1 x2 y z1 f")
    claims = check_lemma("D").specification.args
    assert sympy.Implies(x2 >= 4 - 2 * x1, y <= 0) in claims  # the edge from (2, 0) to (6/5, 8/5)
    (inside,) = [claim for claim in claims if claim.args[1] == (y > 0)]
    assert (x1 <= 1) in inside.args[0].args and len(claims) == 10
    (ray,) = [claim for claim in claims if claim.args[1] == (f > 0)]
    assert z1 in ray.free_symbols


def test_the_claim_of_lemma9_is_as_documented():
    x, y = sympy.symbols("x y")
    result = check_lemma("lemma9", network=build_dense(([[1]], [0]), ([[-1]], [1])))
    assert result.specification == sympy.Implies((x >= 0) & (x <= 1), (y >= 0) & (y <= 1))
    assert result.figures == {"fixed_point": (Fraction(1, 2),)}


@pytest.mark.parametrize(
    ("id", "expected_text"),
    [
        ("lemma9", "fixes (4/5, 3/5)."),
        (
            "lemma21",
            "constant along (4, 2, 1), so on the cube its first output is at L^1 distance at least 2^-8",
        ),
        ("lemma22", "weakly increasing"),
        ("theorem3", "in D1, y2 is 1 and the target is 0."),
        ("E1", "at x + t*(-1, 0) for all t >= 0 and all x in the box from (-9/8, 1/8) to (-7/8, 3/8)"),
        ("D", "positive where |x| <= 1"),
    ],
)
def test_a_note_gives_the_witness(id, expected_text):
    assert expected_text in check_lemma(id).notes[0]


@pytest.mark.parametrize(
    ("id", "witness", "message"),
    [("lemma5", None, "needs a witness too"), ("lemma19", {"fixed": [0] * 9}, "one for each coordinate")],
)
def test_missing_or_wrongly_sized_witness_is_rejected(id, witness, message):
    valid = check_lemma(id).query
    with pytest.raises(BadInput, match=message):
        valid.statement.build_problem(valid.parameters, valid.network, witness)


def test_side_conditions_record_their_content_for_exporters():
    assert set(check_lemma("lemma8").query.problem.conditions[-1].content.box) == {(0, 1)}
    coded = check_lemma("lemma28", codewords=[0, 1], T=2)
    assert coded.query.problem.codes == [(coded.network, (0, 1), 2)]


def test_a_point_of_the_fixed_set_needs_the_second_version_of_the_format():
    problem = Problem(None, {"fixed": [1]})
    check_nonempty(problem, [(1, 0)], "the half-line")
    assert problem.version == 2
