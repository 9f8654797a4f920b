"""The methods of `Network` that display it: as a sympy `Piecewise`, as a plot, and in a notebook."""

from contextlib import suppress
from fractions import Fraction
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

from exactnets.api.measuring.request import parse_box
from exactnets.builders.breakpoints import find_point_past_breakpoints
from exactnets.library.measure.output_range.statement import read_output, select_outputs
from exactnets.library.measure.pieces.statement import group_collinear_pieces
from exactnets.trusted.analysis.pieces import enumerate_pieces
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type OptionalAxes = Axes | None  # an alias is lazy, so `inspect.signature(plot)` needs no matplotlib

MAX_CELLS = 20_000  # in a Piecewise
PLOT_BUDGET, NOTEBOOK_PLOT_BUDGET = 4_000_000, 400_000  # weights times pieces; a larger plot is sampled
MAX_NOTEBOOK_NEURONS = 2_000  # of a network that a notebook plots automatically


def _find_breakpoint_interval(network: Network) -> list[Fraction]:
    """Return an interval that contains every breakpoint and discontinuity of the neurons of `network`."""
    circuit, _ = network.lowered
    if GateKind.FLOOR in circuit.kinds:
        raise BadInput(
            "a network with floor neurons may have infinitely many pieces, so to_sympy needs a box"
        )
    return [find_point_past_breakpoints(circuit, -1), find_point_past_breakpoints(circuit, 1)]


def to_sympy(network: Network, box: object = None) -> object:
    """Return a network of one input as a `Piecewise` in `Symbol("x")`, or a list of them for several outputs.

    There is one branch for each maximal affine piece of the real line, or of `box`, outside which the value
    is nan.
    """
    import sympy

    if network.inputs != 1:
        raise BadInput(
            f"to_sympy takes one input, not {network.inputs}; `exactnets export --to sympy` takes more"
        )
    intervals = parse_box(_find_breakpoint_interval(network) if box is None else box, network)
    pieces, x = list(islice(enumerate_pieces(network, intervals), MAX_CELLS + 1)), sympy.Symbol("x")
    check_limit(len(pieces), MAX_CELLS, "cells of a Piecewise, at least")

    def build_piecewise(output_index: int) -> object:
        branches = [] if box is None else [(sympy.nan, x < sympy.Rational(intervals[0][0]))]
        for collinear_pieces in group_collinear_pieces(
            piece._replace(outputs=[piece.outputs[output_index]]) for piece in pieces
        ):
            (y,) = max(collinear_pieces, key=lambda piece: piece.cell.is_full_dimensional).outputs
            line = sympy.Rational(y.get_coefficient(1)) * x + sympy.Rational(y.get_coefficient(0))
            end = max(collinear_pieces[-1].cell.vertices)
            relation = sympy.Le if collinear_pieces[-1].cell.intersects_face([end]) else sympy.Lt
            branches.append((line, relation(x, sympy.Rational(end.point[1]), evaluate=False)))
        if box is None:
            branches[-1] = branches[-1][0], True
        return sympy.Piecewise(*branches, evaluate=False)

    return build_piecewise(0) if network.outputs == 1 else list(map(build_piecewise, range(network.outputs)))


def plot(network: Network, box: object = None, output: object = None, *, axes: OptionalAxes = None) -> object:
    """Return a matplotlib figure: the exact graph if one input varies, or the linear regions if two do.

    `box` defaults to the unit cube, and `output` counts from 1. A smooth network, or one with too many
    pieces, is sampled, and the title says so.
    """
    try:
        from exactnets.plotting.network_plot import NotebookFigure, draw_network
    except ImportError:
        raise BadInput("a plot needs matplotlib: pip install matplotlib") from None
    intervals = parse_box([[0, 1]] * network.inputs if box is None else box, network)
    axes = axes or NotebookFigure((5.5, 3.6), layout="constrained").add_subplot()
    try:
        draw_network(
            axes, network, intervals, select_outputs(network, read_output(output, "output")), PLOT_BUDGET
        )
    except OverflowError:
        raise BadInput(
            "the box or the network's values are too large to draw: they overflow float64"
        ) from None
    return axes.figure


def _repr_html_(network: Network) -> str:
    """Return the network's shape and, for a small network, a plot over the unit cube."""
    picture = ""
    is_small = network.inputs <= 2 and network.width * network.depth <= MAX_NOTEBOOK_NEURONS
    if is_small and not isinstance(network, RecurrentNetwork):
        with suppress(ImportError, ArithmeticError, ValueError):
            from exactnets.plotting.network_plot import NotebookFigure, draw_network

            figure = NotebookFigure((4.5, 3), layout="constrained")
            cube = parse_box([[0, 1]] * network.inputs, network)
            draw_network(
                figure.add_subplot(), network, cube, range(min(network.outputs, 8)), NOTEBOOK_PLOT_BUDGET
            )
            picture = figure._repr_svg_()
    return f"<div><p><code>{escape(repr(network))}</code></p>{picture}</div>"
