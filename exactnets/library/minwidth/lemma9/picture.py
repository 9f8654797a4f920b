"""The fixed point."""

from collections.abc import Iterator

import numpy as np

from exactnets.plotting.canvas import (
    BLUE,
    GREY,
    Picture,
    create_axes,
    draw_cross,
    format_float_point,
    render_picture,
    set_window,
    to_float_array,
)
from exactnets.plotting.plane import create_lattice, draw_displacements
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import InputSlice
from exactnets.trusted.base.validators import parse_vector


def plot_figures(scene: Scene) -> Iterator[Picture]:
    point = to_float_array(parse_vector(scene.problem.witness["point"], "point"))
    view = InputSlice(scene.problem.network, [(0.0, 1.0)] * len(point), point)
    if len(point) == 1:
        axes = create_axes("The fixed point", "x", "y")
        axes.plot(view.sample_coordinates, view.samples.values, color=BLUE, label="network")
        axes.plot([0, 1], [0, 1], "--", color=GREY, label="y = x")
        caption = "The graph meets the diagonal at the fixed point."
    else:
        axes = create_axes("The fixed point", "x1", "x2")
        starts = np.tile(point, (81, 1))
        starts[:, :2] = create_lattice(view.window, 9)
        draw_displacements(axes, starts[:, :2], (starts + (view.sampler(starts) - starts) / 6)[:, :2], BLUE)
        set_window(axes, [(-0.05, 1.05)] * 2)
        caption = f"Each arrow goes a sixth of the way from a point to its image.{view.fixed_inputs_caption}"
    draw_cross(axes, point[0], point[:2][-1], "fixed point")
    yield render_picture(axes, f"{caption} The cross marks {format_float_point(point)}.")
