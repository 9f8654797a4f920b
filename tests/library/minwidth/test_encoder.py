"""Lemmas 5 and 10, and Claim 18."""

from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import prod
from operator import mul

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, check_lemma, verify
from tests.support.dense import TINY, create_evaluator, perturb_network, rationals, widen_network
from tests.support.forging import create_path_setter, recheck_forged_certificate
from tests.support.polygons import clip_polygon, compute_area


def evaluate_cut(cut, x):
    return sum(map(mul, map(Fraction, cut["a"]), x, strict=False)) + Fraction(cut["b"])


def find_cell(cells, x):
    """Return the index of the cell that contains `x`, or None."""
    if "axes" in cells:
        for i, box in enumerate(product(*cells["axes"])):
            if all(Fraction(low) <= v <= Fraction(high) for v, (low, high) in zip(x, box, strict=True)):
                return i
        return None
    i, cut = next((i, cut) for i, cut in enumerate(cells["cuts"]) if evaluate_cut(cut, x) < 0)
    return i if evaluate_cut(cut, x) <= -Fraction(cut["gap"]) else None


def compute_squared_distance(u, v):
    return sum((a - b) ** 2 for a, b in zip(u, v, strict=True))


def compute_cell_polygons(cuts, low=0, high=1):
    """Yield the cell of each cut of the square [low, high]^2. The final remainder must be empty."""
    kept = [(low, low), (high, low), (high, high), (low, high)]
    for cut in cuts:
        yield clip_polygon(kept, lambda x, cut=cut: -evaluate_cut(cut, x) - Fraction(cut.get("gap", 0)))
        kept = clip_polygon(kept, lambda x, cut=cut: evaluate_cut(cut, x))
    assert not kept


@cache
def check_default_encoder(encoder):
    return check_lemma("lemma5", encoder=encoder, alpha="3/4" if encoder == "paper" else "1/2")


@settings(max_examples=16)
@given(st.integers(1, 4), st.sampled_from(["paper", "grid"]), rationals(Fraction(1, 12), 1), st.data())
def test_lemma5_agrees_with_an_evaluator(dx, encoder, beta, data):
    min_alpha = {"paper": ["1/12", "2/3", "4/3", "7/4"], "grid": ["1/12", "1/4", "1/2", "2/3"]}[encoder][
        dx - 1
    ]
    alpha = data.draw(rationals(Fraction(min_alpha), Fraction(min_alpha) + 1))
    result = check_lemma("lemma5", dx=dx, alpha=alpha, beta=beta, encoder=encoder)
    assert result and result.network.width == max(dx, 2)
    f = create_evaluator(result.network)
    witness = result.certificate.data["witness"]
    seen = {}
    for x in data.draw(st.lists(st.tuples(*[rationals(0, 1)] * dx), min_size=6, max_size=6)):
        if (i := find_cell(witness["cells"], x)) is not None:
            assert f(*x) == (Fraction(witness["codewords"][i]),)
            assert compute_squared_distance(x, seen.setdefault(i, x)) <= alpha**2


def test_the_papers_cells_have_the_area_and_the_diameter_that_were_proved():
    result = check_default_encoder("paper")
    witness = result.certificate.data["witness"]
    f = create_evaluator(result.network)
    cells = list(compute_cell_polygons(witness["cells"]["cuts"]))
    assert Fraction(9, 10) <= sum(map(compute_area, cells)) < 1
    for cell, codeword in zip(cells, witness["codewords"], strict=True):
        assert max(compute_squared_distance(u, v) for u, v in combinations(cell, 2)) <= Fraction(3, 4) ** 2
        assert {f(*vertex) for vertex in cell} == {(Fraction(codeword),)}


@pytest.mark.parametrize(("dx", "alpha", "cells"), [(1, "1/7", 7), (4, "1", 16), (2, "5/8", 6), (3, "2", 1)])
def test_the_grid_is_the_coarsest_that_passes(dx, alpha, cells):
    result = check_lemma("lemma5", dx=dx, alpha=alpha, encoder="grid")
    assert (
        result.figures["cells"]
        == prod(map(len, result.certificate.data["witness"]["cells"]["axes"]))
        == cells
    )


@pytest.mark.parametrize("encoder", ["paper", "grid"])
@pytest.mark.parametrize("dx", [3, 12])
def test_the_default_alpha_fits_the_dimension(dx, encoder):
    assert check_lemma("lemma5", dx=dx, encoder=encoder).figures["cells"] > 1


@pytest.mark.parametrize("encoder", ["paper", "grid"])
@pytest.mark.parametrize("layer", [-3, -1])
def test_lemma5_refutes_a_perturbation(encoder, layer):
    result = check_default_encoder(encoder)
    perturbed = perturb_network(result.network, layer, -1)
    data = result.certificate.data
    refuted = check_lemma("lemma5", network=perturbed, witness=data["witness"], **data["parameters"])
    assert verify(refuted.certificate).verdict == "refuted"
    i = find_cell(data["witness"]["cells"], refuted.counterexample)
    assert create_evaluator(perturbed)(*refuted.counterexample) != (
        Fraction(data["witness"]["codewords"][i]),
    )


def drop_last_cut(data):
    del data["witness"]["cells"]["cuts"][-1], data["witness"]["codewords"][-1]


def drop_last_slab(data):
    del data["witness"]["cells"]["axes"][0][-1], data["witness"]["codewords"][-3:]


def shrink_piece_box(data):
    side = data["witness"]["cells"]["cuts"][5]["box"][0]
    side[1] = str(Fraction(side[1]) - TINY)


def widen_first_layer(data):
    data["network"] = widen_network(check_default_encoder("grid").network).to_json()


@pytest.mark.parametrize(
    ("encoder", "edit", "verdict", "message"),
    [
        ("grid", drop_last_slab, "unknown", "measure at least"),
        ("grid", create_path_setter("parameters", "beta", "1/100"), "unknown", "measure at least"),
        ("grid", create_path_setter("parameters", "alpha", "2/5"), "unknown", "diameters at most"),
        ("grid", create_path_setter("witness", "cells", "axes", 0, 0, 1, "1/3"), "refuted", "cell"),
        ("grid", create_path_setter("witness", "codewords", 1, "0"), "refuted", "distinct"),
        ("grid", widen_first_layer, "refuted", "width"),
        ("paper", drop_last_cut, "unknown", "leave nothing"),
        ("paper", shrink_piece_box, "unknown", "box of piece 6"),
        ("paper", create_path_setter("parameters", "beta", "1/100"), "unknown", "measure at least"),
        ("paper", create_path_setter("parameters", "alpha", "1/2"), "unknown", "diameters at most"),
        ("paper", create_path_setter("witness", "cells", "cuts", 0, "gap", "1e-9"), "refuted", "cell 1"),
    ],
)
def test_lemma5_rejects_a_forged_certificate(encoder, edit, verdict, message):
    found, reasons = recheck_forged_certificate(check_default_encoder(encoder), edit)
    assert found == verdict and message in reasons


@pytest.mark.parametrize(
    ("intervals", "message"),
    [([[0, "1/2"], [0, "1/2"]], "disjoint"), ([[0, "1/2"], ["1/2", 1]], "disjoint"), ([[-1, 0]], "inside")],
)
def test_cells_that_overlap_or_leave_the_cube_have_no_measure(intervals, message):
    """Each of these adds up to 1. The network is constant, and the error would be 0 on the cells."""
    constant = check_lemma("lemma4", targets="0", eps=1)
    witness = {"cells": {"axes": [intervals]}, "parts": 1, "range": [[-1, 1]]}
    witness["outputs"] = [constant.network([0])] * len(intervals)
    result = check_lemma("lemma4", targets="0", eps=1, network=constant.network, witness=witness)
    assert result.verdict == "unknown" and len(result.reasons) == 1 and message in result.reasons[0]


def test_equal_codewords_are_refuted():
    constant = check_lemma("lemma5", dx=1, alpha=1, encoder="grid").network
    witness = {"cells": {"axes": [[[0, "1/2"], ["0.51", 1]]]}, "codewords": [0, 0]}
    result = check_lemma("lemma5", dx=1, network=constant, witness=witness)
    assert result.verdict == "refuted" and "distinct" in result.reasons[0]


@settings(max_examples=6)
@given(rationals(Fraction(2, 3), 2))
def test_lemma10_cuts_the_square_into_small_pieces(delta):
    cuts = check_lemma("lemma10", delta=delta).certificate.data["witness"]["cuts"]
    pieces = list(compute_cell_polygons(cuts))
    assert sum(map(compute_area, pieces)) == 1
    assert all(
        compute_squared_distance(u, v) <= delta**2 for piece in pieces for u, v in combinations(piece, 2)
    )


def test_lemma10_refutes_cuts_with_a_nonempty_remainder():
    def cuts(b):
        return {"cuts": [{"a": [1], "b": b, "box": [[0, 1]]}]}

    assert check_lemma("lemma10", n=1, delta=1, witness=cuts(-1 - TINY))
    assert check_lemma("lemma10", n=1, delta=1, witness=cuts(-1)).counterexample == (1,)
    assert check_lemma("lemma10", n=1, delta=1 - TINY, witness=cuts(-2)).verdict == "unknown"


@settings(max_examples=6)
@given(rationals(1, 6), rationals(Fraction(2, 3), 2))
def test_claim18_partitions_a_cube_of_side_d(D, ratio):
    cuts = check_lemma("claim18", D=D, delta=D * ratio).certificate.data["witness"]["cuts"]
    for piece in compute_cell_polygons(cuts, -D / 2, D / 2):
        assert all(compute_squared_distance(u, v) <= (D * ratio) ** 2 for u, v in combinations(piece, 2))


def test_claim18_accepts_a_remainder_of_small_diameter():
    def get_verdict(b, low, delta=1):
        witness = {"cuts": [{"a": [1], "b": -b, "box": [[-1, b]]}], "rest": [[low, 1]]}
        return check_lemma("claim18", n=1, D=2, delta=delta, witness=witness).verdict

    boundary = Fraction(-7, 8)
    assert get_verdict(boundary, boundary) == "proved"
    assert (
        get_verdict(boundary - TINY, boundary - TINY)
        == get_verdict(boundary - TINY, boundary)
        == get_verdict(TINY, TINY)
        == "unknown"
    )


def test_claim18_holds_for_a_triangle_with_circumradius_above_half_its_diameter():
    triangle, centre = [(-3, 0), (3, 0), (0, 4)], (0, Fraction(7, 8))
    assert max(compute_squared_distance(u, v) for u, v in combinations(triangle, 2)) == 6**2
    assert {compute_squared_distance(v, centre) for v in triangle} == {
        Fraction(25, 8) ** 2
    }  # and it is acute
    assert check_lemma("claim18", D=6, delta=4, box=[[-3, 3], [0, 4]])


def create_single_cut_witness(**changes):
    cut = {"a": [0, 1], "b": -2, "box": [[0, 1], [0, 1]], "gap": "1/100"} | changes
    return {"witness": {"cells": {"cuts": [cut]}, "codewords": [0]}}


@pytest.mark.parametrize(
    ("id", "parameters", "message"),
    [
        ("lemma5", {"alpha": "1e-3"}, "past the limit"),
        ("lemma5", {"alpha": "1e-300", "encoder": "grid"}, "past the limit"),
        ("lemma5", {"dx": 1, "alpha": "1e-30"}, "past the limit"),
        ("lemma5", {"dx": 60, "alpha": 7}, "past the limit"),
        ("lemma5", {"beta": 0}, "beta must be positive"),
        ("lemma5", {"encoder": "grids"}, "did you mean grid"),
        ("lemma5", create_single_cut_witness(gap=0), "gap must be positive"),
        ("lemma5", create_single_cut_witness(gap=-1), "gap must be positive"),
        ("lemma5", create_single_cut_witness(a=[0, 0]), "must not be zero"),
        ("lemma5", create_single_cut_witness(box=[[0, 1]]), "needs 2"),
        ("lemma5", {"witness": {"cells": {}, "codewords": [0]}}, "either"),
        ("claim18", {"box": [[0, 0], [0, 1]]}, "must have low < high"),
        ("claim18", {"box": [[0, 1]]}, "needs 2"),
    ],
)
def test_bad_input_names_its_cause(id, parameters, message):
    with pytest.raises(BadInput, match=message):
        check_lemma(id, **parameters)
