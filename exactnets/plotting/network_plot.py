"""The implementation of `Network.plot`."""

import io
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import Box
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import make_indexed_names

from .canvas import draw_curve, draw_heatmap, set_window
from .pieces import collect_pieces, draw_exact_graph, draw_regions
from .view import InputSlice


class NotebookFigure(Figure):
    """A figure that a notebook shows, whether or not pyplot is in use."""

    def _repr_svg_(self) -> str:
        file = io.StringIO()
        self.savefig(file, format="svg", metadata={"Date": None})
        return file.getvalue()[file.getvalue().index("<svg") :]


def _draw_over_line(
    axes: Axes, network: Network, box: Box, axis: int, outputs: Sequence[int], budget: int
) -> None:
    names = make_indexed_names("y", network.outputs)
    if pieces := collect_pieces(network, box, budget):
        for index in outputs:
            draw_exact_graph(axes, pieces, axis, index, names[index], f"C{index}")
    else:
        view = InputSlice(network, [(float(low), float(high)) for low, high in box])
        for index in outputs:
            draw_curve(
                axes, view.sample_coordinates, view.samples.values[:, index], names[index], f"C{index}"
            )
    axes.set(xlabel=make_indexed_names("x", network.inputs)[axis], title="" if pieces else "sampled")
    if len(outputs) > 1:
        axes.legend()
    else:
        axes.set(ylabel=names[outputs[0]])


def _draw_over_plane(
    axes: Axes, network: Network, box: Box, free_axes: Sequence[int], output: int, budget: int
) -> None:
    name = make_indexed_names("y", network.outputs)[output]
    spans = [(float(low), float(high)) for low, high in box]
    window = [spans[axis] for axis in free_axes]
    if pieces := collect_pieces(network, box, budget):
        axes.figure.colorbar(draw_regions(axes, pieces, free_axes, output), ax=axes)
        set_window(axes, window)
        title = f"{name} at the centre of each region"
    else:
        draw_heatmap(axes, window, InputSlice(network, spans).samples.values[:, output])
        title = f"{name}, sampled"
    x_label, y_label = (make_indexed_names("x", network.inputs)[axis] for axis in free_axes)
    axes.set(xlabel=x_label, ylabel=y_label, title=title)


def draw_network(axes: Axes, network: Network, box: Box, outputs: Sequence[int], budget: int) -> None:
    """Plot `outputs` if one input varies in `box`, or the first of them if two do."""
    free_axes = [axis for axis, (low, high) in enumerate(box) if low < high]
    if len(free_axes) == 1:
        _draw_over_line(axes, network, box, free_axes[0], outputs, budget)
    elif len(free_axes) == 2:
        _draw_over_plane(axes, network, box, free_axes, outputs[0], budget)
    else:
        raise BadInput(
            f"a plot shows one input or two, but {len(free_axes)} vary; fix an input by a range like [0, 0]"
        )
