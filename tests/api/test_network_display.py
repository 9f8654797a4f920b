"""A network as a Piecewise, as a plot, and in a notebook."""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given

from exactnets import BadInput, Network, nets
from tests.support import mixed
from tests.support.dense import HAT

X = sympy.Symbol("x")
QUARTERS = [Fraction(n, 4) for n in range(-8, 9)]


def test_the_hat_as_a_piecewise():
    assert HAT.to_sympy().args == ((0, X < 0), (2 * X, X < sympy.Rational(1, 2)), (2 - 2 * X, True))
    assert nets.from_expression(HAT.to_sympy()).to_sympy() == HAT.to_sympy()


@given(mixed.network_files(1, activations=["relu", mixed.LEAKY, "step"]))
def test_piecewise_equals_the_network_on_the_real_line(file):
    f = Network.from_json(file).to_sympy()
    assert all((f.subs(X, t),) == mixed.evaluate_file(file, [t]) for t in [-(10**6), *QUARTERS[::2], 10**6])


def test_floors_need_a_box():
    network = nets.from_expression(["floor(2*x)", "step(-x)"])
    first, second = network.to_sympy([-2, 2])
    assert all((first.subs(X, t), second.subs(X, t)) == network(t) for t in QUARTERS)
    assert first.subs(X, -3) is first.subs(X, 3) is sympy.nan and len(second.args) == 3
    with pytest.raises(BadInput, match="needs a box"):
        network.to_sympy()
    with pytest.raises(BadInput, match="one input, not 2"):
        nets.identity(2).to_sympy()


def test_graph_contains_every_breakpoint():
    (line,) = nets.repeat(HAT, 6).plot([[0, 1]]).axes[0].lines
    assert set(map(tuple, line.get_xydata())) == {(j / 64, j % 2) for j in range(65)}


def test_a_jump_is_a_gap_between_a_hollow_dot_and_a_full_one():
    line, hollow, full = nets.from_expression("step(x)").plot([-1, 1]).axes[0].lines
    assert np.isnan(line.get_ydata()).sum() == 1 and hollow.get_markerfacecolor() == "white"
    assert (hollow.get_xydata().tolist(), full.get_xydata().tolist()) == ([[0, 0]], [[0, 1]])


def test_the_regions_tile_the_box():
    (regions,) = (
        nets.from_expression("max(x1, x2, x3)").plot([[0, 1], [0, 1], ["1/2", "1/2"]]).axes[0].collections
    )
    corners = [path.vertices.T for path in regions.get_paths()]
    assert sum(abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 for x, y in corners) == 1 and len(corners) == 4


def test_sampled_plot_is_titled_sampled():
    smooth = Network.from_arrays([[[1]], [[1]]], [[0], [0]], "tanh").plot([-3, 3]).axes[0]
    x, y = smooth.lines[0].get_xydata().T
    assert smooth.get_title() == "sampled" and np.allclose(y, np.tanh(x))
    with pytest.raises(BadInput, match="but 3 vary"):
        nets.identity(3).plot()


def test_a_notebook_shows_the_shape_and_a_small_network_s_graph():
    assert "&lt;dense relu network" in HAT._repr_html_() and "<svg" in HAT._repr_html_()
    assert "<svg" not in nets.identity(3)._repr_html_()
