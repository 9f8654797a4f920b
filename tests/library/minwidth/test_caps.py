"""Lemmas 11, 19 and 20."""

from fractions import Fraction
from itertools import product
from operator import mul

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from exactnets import BadInput, check_lemma, verify
from tests.support.dense import TINY, build_dense, create_evaluator, perturb_network, rationals, widen_network
from tests.support.forging import create_path_setter, recheck_forged_certificate
from tests.support.polygons import clip_polygon, compute_area

SQUARE = [[1, 0, 0], [-1, 0, 1], [0, 1, 0], [0, -1, 1]]


def evaluate_half_space(row, x):
    return sum(map(mul, row, x, strict=False)) + row[-1]


def is_in_polytope(rows, x):
    return all(evaluate_half_space(row, x) >= 0 for row in rows)


@st.composite
def cap_instances(draw, min_dimension):
    """Draw a cube, possibly with a corner removed, a half-space through its centre, and points outside it."""
    n = draw(st.integers(min_dimension, 3))
    normals = st.lists(st.integers(-2, 2), min_size=n, max_size=n).filter(any)
    P = [[*[sign * (i == j) for i in range(n)], 1] for j in range(n) for sign in (1, -1)]
    P.append([*draw(normals), draw(rationals(1, 3))])
    points = draw(st.lists(st.tuples(*[st.integers(-3, 3)] * n), max_size=5, unique=True))
    H = [*draw(normals), draw(rationals(Fraction(-1, 4), Fraction(1, 4)))]
    samples = [
        x for x in product([-1, Fraction(-1, 3), 0, Fraction(1, 2), 1], repeat=n) if is_in_polytope(P, x)
    ]
    return n, P, H, [z for z in points if not is_in_polytope(P, z)], samples


@given(cap_instances(2))
def test_lemma19_maps_one_more_point_into_the_half_space(instance):
    n, P, H, points, samples = instance
    assume(outside := [z for z in points if not is_in_polytope([H], z)])
    result = check_lemma("lemma19", polytope=P, a=H[:-1], b=H[-1], points=points)
    assert result and result.network.width == n
    f = create_evaluator(result.network)
    assert all(f(*x) == x for x in samples) and len({f(*z) for z in points}) == len(points)
    assert not any(is_in_polytope(P, f(*z)) for z in points)
    assert all(is_in_polytope([H], f(*z)) for z in points if z not in outside[1:])


@given(st.sampled_from(["lemma11", "lemma20"]), rationals(Fraction(1, 12), Fraction(11, 12)), st.data())
def test_a_cap_collapses_to_a_new_point(id, delta, data):
    n, P, H, points, samples = data.draw(cap_instances(1 if id == "lemma11" else 2))
    points = [z for z in points if id == "lemma11" or is_in_polytope([H], z)]
    result = check_lemma(id, polytope=P, a=H[:-1], b=H[-1], points=points, delta=delta)
    assert result and result.network.width == max(n, 2)
    f = create_evaluator(result.network)
    witness = result.certificate.data["witness"]
    gap = Fraction(witness["gap"])
    new_point = tuple(map(Fraction, witness["image"]))
    assert all(f(*x) == (*x, 0)[: max(n, 2)] for x in samples if is_in_polytope([H], x))
    assert all(f(*x) == new_point for x in samples if evaluate_half_space(H, x) <= -gap)
    images = [new_point, *[f(*z) for z in points]]
    assert len(set(images)) == len(images) and (id == "lemma11" or images[1:] == points)
    assert not any(is_in_polytope([*P, H], v[:n]) and not any(v[n:]) for v in images)
    if n == 2:
        cap = clip_polygon(
            [(-1, -1), (1, -1), (1, 1), (-1, 1)], lambda x: Fraction(evaluate_half_space(P[-1], x))
        )
        deep, full_cap = (clip_polygon(cap, lambda x, g=g: -evaluate_half_space(H, x) - g) for g in (gap, 0))
        assert compute_area(deep) >= delta * compute_area(full_cap)


@pytest.mark.parametrize("id", ["lemma11", "lemma19", "lemma20"])
@pytest.mark.parametrize("layer", [0, -1])
def test_perturbed_or_widened_network_is_refuted(id, layer):
    valid = check_lemma(id)
    witness = valid.certificate.data["witness"]
    for network in (perturb_network(valid.network, layer, 0, 0), widen_network(valid.network)):
        assert verify(check_lemma(id, network=network, witness=witness).certificate).verdict == "refuted"


# Keeps x1 >= -1, and sends the rest along (1, 0) to that line.
CLAMP_AT_MINUS_ONE = build_dense(([[1, 0], [0, 1]], [1, 9]), ([[1, 0], [0, 1]], [-1, -9]))
CLAMP_AT_ZERO = build_dense(([[1, 0], [0, 1]], [0, 9]), ([[1, 0], [0, 1]], [0, -9]))


@pytest.mark.parametrize(
    ("network", "a", "b", "points", "message"),
    [
        (CLAMP_AT_MINUS_ONE, [1, 0], 1, [[-2, 0], [-3, 1]], None),
        (CLAMP_AT_MINUS_ONE, [1, 0], 1, [[-2, 0], [-3, 0]], "distinct"),
        (CLAMP_AT_MINUS_ONE, [1, 0], 1 - TINY, [[-2, 0]], "f(z_1) in the half-space"),
        (CLAMP_AT_ZERO, [1, 0], 1, [[-2, 0]], "outside the polytope"),
        (CLAMP_AT_MINUS_ONE, [-1, 1], -2, [[-3, 0], [-1, -20]], "f(z_1) in the half-space"),
    ],
)
def test_each_clause_of_lemma19(network, a, b, points, message):
    result = check_lemma("lemma19", network=network, polytope=SQUARE, a=a, b=b, points=points)
    assert result if message is None else result.verdict == "refuted" and message in result.reasons[0]


@pytest.mark.parametrize(
    ("id", "edit", "verdict", "message"),
    [
        ("lemma20", create_path_setter("parameters", "delta", "99/100"), "unknown", "a share of"),
        ("lemma20", create_path_setter("witness", "deep", [-9, -9]), "unknown", "a point of the polytope"),
        ("lemma20", create_path_setter("witness", "deep", [1, 1]), "unknown", "a point of the polytope"),
        ("lemma20", create_path_setter("witness", "gap", "1e-9"), "refuted", "S goes to one point"),
        ("lemma20", create_path_setter("parameters", "points", [[9, -7]]), "refuted", "f(v_1) = v_1"),
        ("lemma20", create_path_setter("parameters", "points", [["5/2", -2]]), "refuted", "distinct"),
        (
            "lemma11",
            create_path_setter("parameters", "points", [[-1, 0]]),
            "refuted",
            "distinct",
        ),
    ],
)
def test_each_clause_about_the_cap(id, edit, verdict, message):
    found, reasons = recheck_forged_certificate(
        check_lemma(id, **({"points": []} if id == "lemma11" else {})), edit
    )
    assert found == verdict and message in reasons


def test_the_new_point_and_the_images_must_lie_outside_the_kept_part():
    instance = {"polytope": [[1, 1], [-1, 1]], "a": [1], "b": 0, "delta": "1/2"}
    witness = {"gap": "1/2", "deep": [-1], "image": [0, 0]}
    relu = build_dense(([[1]], [0]), ([[1], [0]], [0, 0]))
    result = check_lemma("lemma11", network=relu, witness=witness, points=[], **instance)
    assert result.verdict == "refuted" and "the new point outside" in result.reasons[0]
    valid = check_lemma("lemma11", points=[], **instance)
    layers = [(layer["weight"], layer["bias"]) for layer in valid.network.to_json()["layers"]]
    (weight, bias), *later = layers
    shifted = [Fraction(b) - Fraction(w) for (w,), b in zip(weight, bias, strict=True)]
    folded = build_dense(
        ([[1], [1]], [1, -1]), ([[1, -2]], [0]), (weight, shifted), *later
    )  # first sends 2 to 0
    result = check_lemma(
        "lemma11", network=folded, witness=valid.certificate.data["witness"], points=[[2]], **instance
    )
    assert result.counterexample == (2,) and "f(u_1) outside" in result.reasons[0]


@pytest.mark.parametrize(
    ("id", "parameters", "message"),
    [
        ("lemma11", {"polytope": SQUARE[:3], "points": []}, "must be bounded"),
        ("lemma11", {"polytope": [*SQUARE, [1, 1, -3]]}, "is empty"),
        ("lemma11", {"b": 5}, "contains all of it"),
        ("lemma11", {"b": -5}, "is disjoint from it"),
        ("lemma11", {"points": [[1, 1]]}, r"points\[0\] must lie outside"),
        ("lemma11", {"points": [[2, 2], [2, 2]]}, "distinct"),
        ("lemma11", {"a": [0, 0]}, "must not be zero"),
        ("lemma11", {"a": [1]}, "needs 2"),
        ("lemma11", {"delta": 1}, "below 1"),
        ("lemma11", {"n": 3, "polytope": SQUARE}, "needs 4"),
        ("lemma19", {"points": [[2, 2]]}, "none does"),
        ("lemma19", {"polytope": [[1, 0], [-1, 1]]}, "n >= 2"),
        ("lemma20", {"points": [[-2, 0]]}, "must lie in the half-space"),
    ],
)
def test_bad_input_names_its_cause(id, parameters, message):
    with pytest.raises(BadInput, match=message):
        check_lemma(id, **parameters)
