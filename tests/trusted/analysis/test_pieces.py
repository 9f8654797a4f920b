"""Linear pieces and interval bounds of small circuits, compared with values computed by hand."""

from fractions import Fraction as F
from types import SimpleNamespace

import pytest

from exactnets import BadInput
from exactnets.library.measure.definitions import interval_bounds as interval_bounds
from exactnets.trusted.analysis.pieces import MAX_FREE_DIMENSIONS, enumerate_pieces, make_box_polytope
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import AffineForm

SIDE, FIXED = (F(-1), F(1)), (F(2), F(2))
LINE, SQUARE = (SIDE,), (SIDE, SIDE)


def build_network(output, box):
    circuit = Circuit()
    return SimpleNamespace(lowered=(circuit, [output(circuit, *[circuit.add_input() for _ in box])]))


@pytest.mark.parametrize(
    ("output", "box", "lipschitz", "pieces"),
    [
        (lambda c, x: c.add_relu(x) / 3 + c.add_relu(-x) * 3 + 5, LINE, F(10, 3), 3),
        (lambda c, x: c.add_linear(x), LINE, 1, 1),
        (lambda c, x, u: x + u, (SIDE, FIXED), 1, 1),
        (lambda c, x: c.add_relu(x - 1), LINE, 0, 1),
        (lambda c, x: c.add_relu(x + 1), LINE, 1, 1),
        (lambda c, x: c.add_relu(x + F(3, 2)), LINE, 1, 1),
        (lambda c, x: c.add_relu(x / 2), LINE, F(1, 2), 2),
        (lambda c, x: c.add_relu(c.add_relu(x) * 2 - 1), LINE, 2, 4),
        (lambda c, x: c.add_step(x + 2), LINE, 0, 1),
        (lambda c, x: c.add_step(x), LINE, None, 3),
        (lambda c, x: c.add_floor(x), LINE, None, 5),
        (lambda c, x, u: c.add_step(x), SQUARE, None, 2),
        (lambda c, x, u: sum(c.add_relu(x + u * k) for k in range(4)), SQUARE, 10, 11),
    ],
)
def test_interval_bounds(output, box, lipschitz, pieces):
    bounds = interval_bounds.compute_interval_bounds(build_network(output, box), box)
    assert (bounds.lipschitz, bounds.pieces) == (lipschitz, pieces)


@pytest.mark.parametrize(("count", "bounds"), [(2, (2, 3)), (3, (3, None)), (4, (None, None))])
def test_overflowing_bound_is_none(count, bounds, monkeypatch):
    monkeypatch.setattr(interval_bounds, "MAX_EXPONENT", 2)
    relus = build_network(lambda c, x: sum(c.add_relu(x) for _ in range(count)), LINE)
    actual = interval_bounds.compute_interval_bounds(relus, LINE)
    assert (actual.lipschitz, actual.pieces) == bounds


@pytest.mark.parametrize("measure", [interval_bounds.compute_interval_bounds, enumerate_pieces])
def test_a_product_has_no_pieces(measure):
    with pytest.raises(BadInput, match="a product gate"):
        list(measure(build_network(lambda c, x: c.add_product(x, x), LINE), LINE))


def test_a_fixed_input_is_a_constant_of_each_piece():
    (piece,) = enumerate_pieces(build_network(lambda c, x, u: x + u, (SIDE, FIXED)), (SIDE, FIXED))
    assert piece.outputs == [AffineForm({1: 1, 0: 2})]


def test_dimension_limit_ignores_degenerate_sides():
    assert len(make_box_polytope((FIXED,) * (MAX_FREE_DIMENSIONS + 1)).vertices) == 1
    with pytest.raises(BadInput, match="sides of a box"):
        make_box_polytope(LINE * (MAX_FREE_DIMENSIONS + 1))


def test_split_of_a_degenerate_box_crosses_each_edge():
    below, _ = make_box_polytope((FIXED, *SQUARE)).split_by_sign(AffineForm({3: 1}))
    assert sorted(vertex.point[2:] for vertex in below.vertices) == [(-1, -1), (-1, 0), (1, -1), (1, 0)]


def test_only_the_splitting_facet_is_open():
    x, u = AffineForm({1: 1}), AffineForm({2: 1})
    below, _ = make_box_polytope(SQUARE).split_by_sign(x)
    faces = [(x, -1), (u, -1), (u, 1), (x, 0)]
    assert [below.intersects_face(below.select_face(*face)) for face in faces] == [True, True, True, False]
