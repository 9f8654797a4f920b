"""Cell enumeration and error bounds, compared with independent implementations."""

from copy import deepcopy
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import Certificate, InvalidCertificate, Network, measure, verify
from exactnets.trusted.analysis.pieces import enumerate_pieces
from exactnets.trusted.analysis.subdomains import triangulate_piece
from exactnets.trusted.networks.activation import RELU_LIKE
from tests.second import cells
from tests.second.checker import Rejected
from tests.second.comparison import round_trip_json
from tests.second.error_bounds import check_error, iter_root_subdomains
from tests.support import mixed
from tests.support.dense import HAT

SIDES = st.sampled_from([(-1, 1), (0, 2), (Fraction(-1, 3), 1), (0, 1), (1, 1)])
NORMS = st.sampled_from([1, 2, "inf"])
TERMS = ["sin(3*{u})*{v}", "exp({u}*{v}/2)", "abs({u} - 0.3)", "sqrt({u} + 1)", "log(2 + {u})", "{u}^3"]
TERMS += ["max({u}, cos({v}))", "1/(2 + {u})", "erf({u}) - tanh({v})", "2^{u}", "step({u} - 0.7)/3"]


@st.composite
def draw_target(draw, inputs):
    names = st.sampled_from([f"x{i + 1}" for i in range(inputs)])
    terms = draw(st.lists(st.sampled_from(TERMS), min_size=1, max_size=2))
    return " + ".join(term.format(u=draw(names), v=draw(names)) for term in terms)


def to_rational_box(box):
    return tuple((Fraction(low), Fraction(high)) for low, high in box)


@settings(max_examples=20)
@given(st.integers(1, 3).flatmap(lambda d: st.tuples(mixed.network_files(d, 2), st.tuples(*[SIDES] * d))))
def test_cells_and_simplices_match_the_reference_in_order(case):
    file, box = case[0], to_rational_box(case[1])
    pieces, free = list(enumerate_pieces(Network.from_json(file), box)), sum(low < high for low, high in box)
    for (cell, outputs), (expected, rows) in zip(pieces, cells.iter_cells(file, box), strict=True):
        corners = cells.find_vertices(expected)
        assert sorted(vertex.point[1:] for vertex in cell.vertices) == corners
        for x in corners:  # on a degenerate cell, different forms may be the same function
            assert [y.evaluate_at((Fraction(1), *x)) for y in outputs] == [
                cells.evaluate_row(row, x) for row in rows
            ]
        assert cell.is_full_dimensional == (cells.compute_dimension(corners) == free)
        for vertex in cell.vertices:
            lacks = any(strict and not cells.evaluate_row(row, vertex.point[1:]) for row, strict in expected)
            assert cell.intersects_face([vertex]) != lacks
    actual = [part for piece in pieces for part in triangulate_piece(piece, box, False)]
    for part, expected in zip(actual, iter_root_subdomains(file, box, "pieces", "inf"), strict=True):
        columns = [[Fraction(s, x.denominator) for s in x.slopes] for x in part.models[: len(box)]]
        assert (tuple(zip(*columns, strict=True)), part.volume) == (expected.points, expected.volume)
    whole = next(iter_root_subdomains(file, box, "boxes", 1))
    assert sum(part.volume for part in actual) == whole.volume


@settings(max_examples=25)
@given(st.data(), st.integers(1, 2), st.integers(1, 2), NORMS)
def test_ball_arithmetic_confirms_piecewise_bounds(data, inputs, outputs, p):
    file, box = data.draw(mixed.network_files(inputs, outputs)), [data.draw(SIDES) for _ in range(inputs)]
    texts = [data.draw(draw_target(inputs)) for _ in range(outputs)]
    found = measure.error(file, texts, box, p, tolerance="1/50" if inputs == 1 else "1/3")
    assert found.finished
    check_error(round_trip_json(found.certificate.data))


@pytest.mark.parametrize("activation", [*RELU_LIKE, "tanh", "sigmoid"])
@settings(max_examples=3)
@given(mixed.network_files(1, 1, ["relu"]), draw_target(1), NORMS)
def test_ball_arithmetic_confirms_bounds_for_each_activation(activation, file, target, p):
    found = measure.error(file | {"activation": activation}, target, [[-1, 2]], p)
    assert found.finished
    check_error(round_trip_json(found.certificate.data), Fraction(1, 1000))


@pytest.mark.parametrize("p", [1, 2, "inf"])
@pytest.mark.parametrize("fault", ["low", "high", "a cell less", "a cell more", "a cell left out", "no edge"])
def test_both_checkers_reject_a_corrupted_certificate(p, fault):
    data = deepcopy(round_trip_json(measure.error(HAT, "sin(3*x)", [[0, 1]], p).certificate.data))
    given, tree = data["parameters"], data["witness"]["tree"]
    if fault in given:
        given[fault] = str(Fraction(given[fault]) * Fraction(21 if fault == "low" else 19, 20))
    else:
        tree[-1:] = {"a cell less": [], "a cell more": [0, 0], "a cell left out": [-1], "no edge": [2, 0, 0]}[
            fault
        ]
    with pytest.raises(InvalidCertificate):
        verify(Certificate(data))
    with pytest.raises(Rejected):
        check_error(data, max_subdomains=300)


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["relu", "step", "floor"]), st.sampled_from([-2, -1, 1]), st.integers(-2, 2)
        ),
        min_size=4,
        max_size=9,
    )
)
def test_shared_breakpoints_of_a_wide_layer_belong_to_the_reference_cells(neurons):
    activations, slopes, biases = map(list, zip(*neurons, strict=True))
    weights = [[[slope] for slope in slopes], [list(range(1, len(neurons) + 1))]]
    network, box = Network.from_arrays(weights, [biases, [0]], [activations]), to_rational_box([(-2, 2)])
    reference = cells.iter_cells(round_trip_json(network.to_json()), box)
    for (cell, _), (expected, _) in zip(enumerate_pieces(network, box), reference, strict=True):
        assert sorted(vertex.point[1:] for vertex in cell.vertices) == cells.find_vertices(expected)
        for vertex in cell.vertices:
            is_open = any(
                strict and not cells.evaluate_row(row, vertex.point[1:]) for row, strict in expected
            )
            assert cell.intersects_face([vertex]) != is_open
