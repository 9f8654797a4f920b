"""Lemmas 7 and 12."""

from fractions import Fraction
from operator import mul

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from exactnets import BadInput, check_lemma, verify
from tests.support.dense import TINY, build_dense, create_evaluator, perturb_network, rationals, widen_network


@given(st.integers(1, 4), rationals(), st.data())
def test_lemma7_keeps_or_projects(dx, b, data):
    a, c, *ends = (data.draw(st.lists(rationals(), min_size=dx, max_size=dx)) for _ in range(5))
    assume(sum(map(mul, a, c, strict=False)) > 0)
    low, x, high = zip(*map(sorted, zip(*ends, strict=True)), strict=True)
    result = check_lemma("lemma7", a=a, b=b, c=c, box=list(zip(low, high, strict=True)))
    assert result and (result.network.width, result.network.depth) == (dx, 1)
    for point in (low, x, high):
        t = min(sum(map(mul, a, point, strict=False)) + b, 0) / sum(map(mul, a, c, strict=False))
        assert create_evaluator(result.network)(*point) == tuple(
            p - t * c_i for p, c_i in zip(point, c, strict=True)
        )


def test_lemma7_refutes_each_clause_alone():
    line = {"a": [1], "b": 0, "c": [1], "box": [[-1, 1]]}
    for layers, message in [
        ((([[1]], [0]), ([[1 + TINY]], [0])), "stays fixed"),
        ((([[1]], [TINY]), ([[1]], [-TINY])), "projected along c"),
        ((([[1]], [0]), ([[1]], [0]), ([[1]], [0])), "depth at most 1"),
    ]:
        result = verify(check_lemma("lemma7", network=build_dense(*layers), **line).certificate)
        assert result.verdict == "refuted" and message in result.reasons[0]
    assert "width" in check_lemma("lemma7", network=widen_network(check_lemma("lemma7").network)).reasons[0]


def test_lemma7_covers_the_entire_box():
    network = check_lemma("lemma7").network
    result = check_lemma("lemma7", network=network, box=[[0, 1 + TINY], [-TINY, 1 + TINY]])
    assert result.verdict == "refuted"
    assert check_lemma("lemma7", network=perturb_network(network, 0, 1, 0)).verdict == "refuted"


@given(
    st.integers(1, 4).flatmap(lambda n: st.lists(st.tuples(*[rationals(-1, 1)] * n), min_size=1, unique=True))
)
def test_lemma12_separates_the_points(points):
    result = check_lemma("lemma12", points=points)
    assert result and len({create_evaluator(result.network)(*point) for point in points}) == len(points)


def test_lemma12_distinguishes_equal_from_nearly_equal_projections():
    points, near = [[1, 0], [0, 1]], build_dense(([[1, 1 + TINY]], [0]))
    assert check_lemma("lemma12", points=points, network=near)
    for network in (
        perturb_network(near, 0, 0, 0),
        perturb_network(near, 0, 0),
        build_dense(([[1, 0]], [0]), ([[1]], [0])),
    ):
        assert verify(check_lemma("lemma12", points=points, network=network).certificate).verdict == "refuted"


@pytest.mark.parametrize(
    ("id", "parameters", "message"),
    [
        ("lemma7", {"a": [1, -1], "c": [1, 1]}, "a.c must be positive, but is 0"),
        ("lemma7", {"a": [1, 2], "c": [1]}, "c has 1 entries, but needs 2"),
        ("lemma7", {"box": [[0, 1], [1, 0]]}, r"box\[1\] is empty"),
        ("lemma12", {"points": [[0, 1], [Fraction(0), "1.0"]]}, r"points\[1\] repeats"),
    ],
)
def test_bad_input_names_its_cause(id, parameters, message):
    with pytest.raises(BadInput, match=message):
        check_lemma(id, **parameters)
