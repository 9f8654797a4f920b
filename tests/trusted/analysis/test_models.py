"""Subdomains, Taylor models and integrals, compared with values computed by hand."""

from fractions import Fraction as F

import pytest

from exactnets import BadInput
from exactnets.trusted.analysis import distance, taylor_models
from exactnets.trusted.analysis.distance import Distance
from exactnets.trusted.analysis.intervals import EnclosureError, get_endpoints
from exactnets.trusted.analysis.pieces import AffinePiece, make_box_polytope
from exactnets.trusted.analysis.subdomains import (
    Subdomain,
    TaylorModel,
    make_box_subdomain,
    triangulate_piece,
)
from exactnets.trusted.analysis.targets import Target
from exactnets.trusted.analysis.taylor_models import enclose_second_derivative, model_gate, model_maximum
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm
from tests.support.dense import build_dense

SIDE = (F(-1), F(1))
LINE, T = make_box_subdomain((SIDE,), False), TaylorModel(0, 0, 1, [1])


def list_coefficients(model):
    return [F(n, model.denominator) for n in (model.low, model.high, *model.slopes)]


def make_approx(*values):
    return pytest.approx([float(value) for value in values], abs=1e-9)


def make_distance_from_zero(target, box, p):
    return Distance(build_dense(([[0] * len(box)], [0])), [target], box, p, None)


@pytest.mark.parametrize("sign", [1, -1])
def test_integral_bounds_when_the_error_changes_sign(sign):
    """The error is within 1/2 of a line from -3 to 1, whose square has the mean 7/3."""
    error, above = TaylorModel(-2 * sign - 1, -2 * sign + 1, 2, [4]), F(7, 9) + F(3, 4)
    actual = [
        make_distance_from_zero("0", (SIDE,), p).bound_error(LINE._replace(volume=1), [error])
        for p in (1, 2, 3, None)
    ]
    assert actual[0] == make_approx(F(1, 2), above + F(1, 2))
    assert actual[1] == make_approx(F(7, 3) - above, F(7, 3) + above + F(1, 4))
    assert actual[2:] == [make_approx(F(1, 8), F(7, 2) ** 3), (0, F(7, 2))]


def test_tree_bisects_the_given_edge_and_must_cover_the_domain(monkeypatch):
    def replay_upper_bound(*tree):
        return make_distance_from_zero("x1", ((F(0), F(2)), SIDE), None).replay_tree(
            {"by": "boxes", "tree": [*tree]}, "w"
        )[1]

    def list_leaf_ranges(*tree):
        subdomains = distance._iterate_leaves(iter([make_box_subdomain((SIDE, SIDE), False)]), tree, "w")
        return [
            [get_endpoints(subdomain.enclose_model(x)) for x in subdomain.models] for subdomain in subdomains
        ]

    monkeypatch.setattr(distance, "MAX_TREE_DEPTH", 1)
    assert list_leaf_ranges(1, 0, 0) == [[(-1, 0), SIDE], [(0, 1), SIDE]]
    assert (replay_upper_bound(1, 0, 0), replay_upper_bound(1, 0, -1)) == (2, None)
    for tree, message in [
        ((3, 0, 0), "no such subdomain or edge"),
        ((0, 0), "no such subdomain or edge"),
        ((1, 1, 0, 0, 0), "bisections"),
    ]:
        with pytest.raises(BadInput, match=message):
            replay_upper_bound(*tree)


def test_pieces_are_used_up_to_three_inputs():
    assert [make_distance_from_zero("0", (SIDE,) * n, 1).has_pieces for n in (3, 4)] == [True, False]


def test_point_error_includes_a_discontinuity():
    assert (
        make_distance_from_zero("sin(x)/4 + step(x - 1/2) + step(1/2 - x)", (SIDE,), None).bound_error_at(
            (F(1, 2),)
        )
        > 2
    )


def test_box_bisection():
    box = make_box_subdomain(((F(0), F(4)), (F(1), F(1))), False)
    assert (box.volume, box.list_edges(), list_coefficients(box.models[0])) == (
        4,
        [(0, 0), (1, 1)],
        [2, 2, 2, 0],
    )
    assert [(list_coefficients(h.models[0]), h.depth) for h in box.bisect_edge(0, 0)] == [
        ([1, 1, 1, 0], 1),
        ([3, 3, 1, 0], 1),
    ]
    assert make_box_subdomain(((F(1), F(4)), (F(-3), F(-1))), False).volume == 6
    assert (
        box.compute_moments([1, 0])[0] == 0 and make_box_subdomain(((F(1), F(1)),), False).list_edges() == []
    )
    assert Subdomain([TaylorModel(0, 0, 1, [0, 1, 2])], F(1), False, [0, 0, 0]).list_edges() == [
        (0, 1),
        (0, 2),
        (1, 2),
    ]


@pytest.mark.parametrize("n", [2, 3])
def test_simplices_fill_half_of_a_cube(n):
    for cell in make_box_polytope((SIDE,) * n).split_by_sign(AffineForm({1: 1, 2: 1})):
        assert (
            sum(subdomain.volume for subdomain in triangulate_piece(AffinePiece(cell, []), (SIDE,) * n, True))
            == 2**n // 2
        )


def test_null_piece_counts_only_for_the_supremum():
    _, edge = make_box_polytope((SIDE, SIDE)).split_by_sign(AffineForm({1: 1, 0: -1}))
    actual = [
        [p.volume for p in triangulate_piece(AffinePiece(edge, []), (SIDE, SIDE), almost)]
        for almost in (False, True)
    ]
    assert actual == [[0], []]


def test_model_of_a_maximum():
    chord = [0, F(1, 2), F(1, 2)]
    assert (
        list_coefficients(model_maximum(LINE, T, TaylorModel(0, 0, 1)))
        == list_coefficients(model_gate(LINE, GateKind.RELU, T))
        == chord
    )
    assert list_coefficients(model_maximum(LINE, TaylorModel(4, 6, 1), TaylorModel(5, 5, 1))) == [5, 6]


def test_second_derivative_special_cases():
    assert get_endpoints(enclose_second_derivative("log", (2, 4, 1))) == make_approx(-1 / 4, -1 / 16)
    assert all(enclose_second_derivative("elu", side, (2, 2, 1)) for side in [(0, 1, 1), (-1, 0, 1)])
    with pytest.raises(EnclosureError, match="kink"):
        enclose_second_derivative("elu", (-1, 1, 1), (2, 2, 1))


def test_elu_model_is_exact_for_nonnegative_arguments():
    network, subdomain = (
        build_dense(([[1]], [0]), ([[1]], [0]), activation="elu"),
        make_box_subdomain(((F(0), F(4)),), False),
    )
    assert list_coefficients(
        taylor_models.model_smooth_neuron(subdomain, network.activation, subdomain.models[0])
    ) == [2, 2, 2]


@pytest.mark.parametrize("z", [TaylorModel(-1, -1, 1, [2]), TaylorModel(2, 2, 1, [2])])
def test_sharp_softplus_model_across_zero(z):
    network = build_dense(([[1]], [0]), ([[1]], [0]), activation={"name": "softplus", "alpha": 2**40})
    _, high, *slopes = list_coefficients(taylor_models.model_smooth_neuron(LINE, network.activation, z))
    assert high + sum(slopes) >= 1


def model_text(text, subdomain):
    target = Target(text, ["x"])
    return list_coefficients(taylor_models.TargetModeler(target.terms, subdomain).model_form(target.form))


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("sqrt(x)", [5 / 2, 5 / 2 + 25 / 256, 1 / 2]),
        ("min(x, 10)", [13 / 2, 13 / 2, 5 / 2]),
        ("Piecewise((1, x > 0 and x < 1), (2, True))", [2, 2]),
        ("Piecewise((1, x > 0 and x > 1), (2, True))", [1, 1]),
        ("Piecewise((1, x > 0 or x < 1), (2, True))", [1, 1]),
    ],
)
def test_target_model_on_an_interval(text, model):
    assert model_text(text, make_box_subdomain(((F(4), F(9)),), False)) == make_approx(*model)


def test_root_curvature_is_taken_at_the_left_endpoint():
    curvature_term = (5 / 36) ** 2 / 8 * 27 / 4
    assert model_text("sqrt(x)", make_box_subdomain(((F(1, 9), F(1, 4)),), False)) == make_approx(
        5 / 12, 5 / 12 + curvature_term, 1 / 12
    )


def test_function_of_a_constant_on_a_simplex():
    segment = Subdomain([TaylorModel(0, 0, 1, [4, 4])], F(1), False, [0, 0])
    assert model_text("sqrt(x)", segment) == make_approx(2, 2)
    with pytest.raises(EnclosureError, match="no branch"):
        model_text("Piecewise((1, x < 0))", segment)


def test_sum_with_a_cancelled_atom():
    assert model_text("floor(x) - floor(x) + x", make_box_subdomain(((F(1, 4), F(3, 4)),), False)) == [
        0.5,
        0.5,
        0.25,
    ]
