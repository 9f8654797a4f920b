"""The encoder's cells above, and below them the line of codewords."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from exactnets.library.minwidth.definitions.cells import read_cells
from exactnets.library.minwidth.definitions.geometry import create_unit_cube
from exactnets.library.minwidth.lemma10 import picture as lemma10
from exactnets.plotting.canvas import GREY, RED, Picture, format_float_point, render_picture, to_float_array
from exactnets.plotting.graphs import render_outputs
from exactnets.plotting.plane import (
    Polygon,
    compute_centroid,
    create_rectangle,
    draw_arrow,
    mark_counterexample,
)
from exactnets.plotting.sampling import Array
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import create_view
from exactnets.trusted.base.validators import parse_vector

CODEWORD_LINE_Y = -0.2  # of the line of codewords


def _draw_codewords(axes: Axes, cells: Sequence[Polygon], codes: Array) -> None:
    """Draw the line of codewords, with arrows from three cells that lie roughly above their codewords."""
    positions = lemma10.normalise_values(codes)
    visible = [i for i, cell in enumerate(cells) if cell]
    candidates = visible[:: len(visible) // 2000 + 1]
    label_offset = 0.025 if len(visible) <= lemma10.MAX_LABELLED_CELLS else 0
    for x in (0.1, 0.45, 0.9) if visible else ():
        i = min(candidates, key=lambda i: abs(positions[i] - x) + abs(compute_centroid(cells[i])[0] - x))
        draw_arrow(
            axes,
            compute_centroid(cells[i]) - [0, label_offset],
            (positions[i], CODEWORD_LINE_Y + 0.015),
            RED,
            1.1,
        )
    axes.hlines(CODEWORD_LINE_Y, 0, 1, color=GREY, linewidth=0.7, zorder=1)
    dots = axes.scatter(
        positions, np.full(len(positions), CODEWORD_LINE_Y), c=positions, vmin=0, vmax=1, s=26, zorder=3
    )
    dots.set_rasterized(len(cells) > lemma10.MAX_VECTOR_CELLS)
    axes.text(0, CODEWORD_LINE_Y - 0.045, format_float_point([codes.min()]), ha="left", va="top")
    axes.text(0.5, CODEWORD_LINE_Y - 0.045, "codewords", ha="center", va="top")
    axes.text(1, CODEWORD_LINE_Y - 0.045, format_float_point([codes.max()]), ha="right", va="top")


def plot_figures(scene: Scene) -> Iterator[Picture]:
    witness, dx = scene.problem.witness, scene.parameters["dx"]
    domain = create_unit_cube(dx)
    encoder_cells = read_cells(witness["cells"], "cells", domain)
    (box, fixed_coordinates) = lemma10.choose_slice(domain)
    if encoder_cells.cuts:
        cells = lemma10.compute_cell_polygons(encoder_cells.cuts, box, fixed_coordinates)
    else:
        fixed_coordinates = [float(sum(axis[len(axis) // 2]) / 2) for axis in encoder_cells.axes[2:]]
        cells = []
        for cell_box in encoder_cells.boxes:
            intersects_slice = all(
                low <= x <= high for x, (low, high) in zip(fixed_coordinates, cell_box[2:], strict=True)
            )
            cells.append(create_rectangle([*cell_box, box[1]][:2]) if intersects_slice else [])
    codes = to_float_array(parse_vector(witness["codewords"], "codewords"))
    axes = lemma10.draw_cells("The encoder's cells and where they go", cells, codes, box, dx == 1, 3.5)
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[["top", "bottom"]].set_visible(False)
    axes.set(ylim=(-0.3, box[1][1]), xlim=(-0.02, 1.02), yticks=[0, 0.5, 1] * (dx > 1), xticks=[0, 0.5, 1])
    axes.spines["left"].set(bounds=box[1], visible=dx > 1)
    _draw_codewords(axes, cells, codes)
    caption = f"Each of the {len(cells):,} cells goes to the codeword of its colour; the arrows follow a few."
    caption += f" The white gaps belong to no cell.{lemma10.describe_slice(fixed_coordinates)}"
    caption += mark_counterexample(axes, scene)
    yield render_picture(axes, caption)
    yield from render_outputs(scene, create_view(scene, [(0.0, 1.0)] * dx), {0: "The network's output"})
