"""The pieces that cuts remove from a box."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from exactnets.library.minwidth.definitions.cells import HalfSpaceCut, read_cuts
from exactnets.plotting.canvas import (
    Picture,
    create_axes,
    format_float_point,
    render_picture,
    set_window,
    to_float_array,
)
from exactnets.plotting.plane import (
    Polygon,
    clip_polygon,
    compute_centroid,
    create_rectangle,
    mark_counterexample,
)
from exactnets.plotting.sampling import Array, Span
from exactnets.plotting.scene import Scene

MAX_LABELLED_CELLS = 40  # with more, the labels would overlap
MAX_VECTOR_CELLS = 500  # with more, the cells are rasterised


def compute_cell_polygons(
    cuts: Sequence[HalfSpaceCut], box: Sequence[Span], fixed_coordinates: Sequence[float]
) -> list[Polygon]:
    """Return the cell of each cut, in the plane where the coordinates after the first two are
    `fixed_coordinates`.
    """
    remainder, cells = create_rectangle(box), []
    for cut in cuts:
        a = to_float_array([*cut.a, 0][: max(len(cut.a), 2)])
        row = to_float_array([*a[:2], float(cut.b) + a[2:] @ to_float_array(fixed_coordinates)])
        cells.append(clip_polygon(remainder, -row - [0, 0, float(cut.gap)]))
        remainder = clip_polygon(remainder, row)
    return cells


def choose_slice(domain: Sequence[Sequence[Fraction | int]]) -> tuple[list[Span], list[float]]:
    """Return a two-dimensional slice of `domain`, and its other coordinates. An interval becomes a strip."""
    box = [(low, high) for low, high in to_float_array(domain)]
    strip = [(0.0, (box[0][1] - box[0][0]) / 2)] * (len(box) == 1)
    return box[:2] + strip, [low + (high - low) * 0.45 for low, high in box[2:]]


def describe_slice(fixed_coordinates: Sequence[float]) -> str:
    return (
        f" This is the slice where the other inputs are {format_float_point(fixed_coordinates)}."
        if fixed_coordinates
        else ""
    )


def normalise_values(numbers: Array) -> Array:
    """Rescale `numbers` affinely to [0, 1]."""
    return (numbers - numbers.min()) / (np.ptp(numbers) or 1)


def draw_cells(
    title: str,
    cells: Sequence[Polygon],
    numbers: Array,
    box: Sequence[Span],
    is_one_dimensional: bool,
    height: float,
) -> Axes:
    """Draw `cells` on new axes, each coloured by its entry of `numbers`, and return the axes."""
    axes = create_axes(title, "x" if is_one_dimensional else "x1", "" if is_one_dimensional else "x2", height)
    visible = [i for i, cell in enumerate(cells) if cell]
    normalised = normalise_values(numbers)
    colours = colormaps["viridis"](normalised)
    is_rasterised = len(visible) > MAX_VECTOR_CELLS
    shapes = PolyCollection([cells[i] for i in visible], facecolors=colours[visible], edgecolors="white")
    shapes.set(linewidth=0.1 if is_rasterised else 0.5, rasterized=is_rasterised)
    axes.add_collection(shapes)
    for i in visible if len(visible) <= MAX_LABELLED_CELLS else ():
        text_colour = "white" if normalised[i] < 0.6 else "black"
        background = {"facecolor": colours[i], "linewidth": 0, "pad": 0.5}  # an arrow passes behind it
        x, y = compute_centroid(cells[i])
        label = axes.text(
            x, y, f"{numbers[i]:.3g}", color=text_colour, fontsize=7.5, ha="center", va="center"
        )
        label.set(bbox=background, zorder=5)
    set_window(axes, box)
    if is_one_dimensional:
        axes.set_yticks([])
    return axes


def plot_figures(scene: Scene) -> Iterator[Picture]:
    n = scene.parameters["n"]
    cuts = read_cuts(scene.problem.witness["cuts"], "cuts", n, with_gaps=False)
    box, fixed_coordinates = choose_slice(scene.parameters.get("box") or [(0, 1)] * n)
    axes = draw_cells(
        "The pieces",
        compute_cell_polygons(cuts, box, fixed_coordinates),
        np.arange(len(cuts)) + 1.0,
        box,
        n == 1,
        2.7,
    )
    caption = f"The {len(cuts):,} pieces, from dark to light in the order in which they are cut off."
    yield render_picture(axes, caption + describe_slice(fixed_coordinates) + mark_counterexample(axes, scene))
