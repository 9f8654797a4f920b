"""The half-space, and where points go."""

from collections.abc import Iterator

import numpy as np

from exactnets.plotting.canvas import (
    BLUE,
    GREY,
    RED,
    Picture,
    create_axes,
    draw_cross,
    pad_span,
    render_picture,
    to_float_array,
)
from exactnets.plotting.graphs import render_outputs
from exactnets.plotting.plane import (
    compute_bounding_square,
    create_lattice,
    create_rectangle,
    draw_displacements,
    draw_half_plane,
    fill_polygon,
    mark_counterexample,
)
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import create_view


def plot_figures(scene: Scene) -> Iterator[Picture]:
    view, given = create_view(scene), scene.parameters
    if view.is_line:
        yield from render_outputs(scene, view)
        return
    axes = create_axes("The half-space and its projection", "x1", "x2")
    a, b = to_float_array(given["a"]), float(given["b"])
    if len(a) == 2:
        starts = create_lattice(view.box, 8)
        ends = view.sampler(starts)
        half_space = [*a, b]
        caption_suffix = mark_counterexample(axes, scene)
        fill_polygon(
            axes, create_rectangle(view.box), "none", "the box", edgecolor=GREY, linewidth=0.7, zorder=2
        )
    else:  # project along the boundary, and plot corners and interior points of the box
        (low, high) = to_float_array(view.box).T
        i = int(np.argmin(np.abs(a)))
        rng = np.random.default_rng(0)
        weights = np.vstack([a < 0, rng.integers(0, 2, (8, len(a))), rng.random((50, len(a)))])
        points = np.vstack([low + (high - low) * weights, view.base])
        starts, ends = (np.column_stack([x[:, i], x @ a + b]) for x in (points, view.sampler(points)))
        half_space, caption_suffix = [0, 1, 0], " The box is seen along that boundary."
        axes.set(xlabel=view.input_names[i], ylabel="a.x + b")
        if scene.point is not None:
            draw_cross(axes, starts[-1, 0], starts[-1, 1], "counterexample")
    all_points = np.vstack([starts, ends])
    window = (
        compute_bounding_square(all_points, 0.08)
        if len(a) == 2
        else [pad_span(min(side), max(side), 0.08) for side in all_points.T]
    )
    draw_half_plane(axes, window, half_space, "a.x + b >= 0")
    moved = ~np.all(np.isclose(starts, ends), axis=1)
    axes.plot(*starts[~moved].T, ".", color=BLUE, label="stays")
    axes.plot(*starts[moved].T, ".", color=RED, label="moves")
    draw_displacements(axes, starts, ends, RED)
    caption = "Each arrow runs from a point to the network's output there."
    caption += " The shaded half-space should stay fixed, and the rest go along c to its boundary."
    yield render_picture(axes, caption + caption_suffix)
