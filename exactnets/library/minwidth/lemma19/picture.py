"""The polytope, the half-space, and the points that move."""

from collections.abc import Iterator

import numpy as np

from exactnets.plotting.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    Picture,
    create_axes,
    render_picture,
    to_float_array,
)
from exactnets.plotting.graphs import render_outputs
from exactnets.plotting.plane import (
    clip_polygon,
    compute_bounding_square,
    create_rectangle,
    draw_displacements,
    draw_half_plane,
    fill_polygon,
    mark_counterexample,
)
from exactnets.plotting.scene import Scene
from exactnets.trusted.base.validators import parse_vector


def plot_figures(scene: Scene) -> Iterator[Picture]:
    given, witness, network = scene.parameters, scene.problem.witness or {}, scene.problem.network
    if network.inputs != 2:
        yield from render_outputs(scene)
        return
    H = (*given["a"], given["b"])
    starts = to_float_array(given["points"]).reshape(-1, 2)
    ends = to_float_array([network(z) for z in given["points"]]).reshape(-1, 2)
    new_points = [to_float_array(parse_vector(witness["image"], "image"))] if "image" in witness else []
    radius = 4 * max(1, np.abs([*starts, *new_points]).max(initial=0))
    P = clip_polygon(create_rectangle([(-radius, radius)] * 2), *given["polytope"])
    window = compute_bounding_square([*P, *starts, *ends, *new_points])
    axes = create_axes("What the network moves", "x1", "x2")
    draw_half_plane(axes, window, H, "half-space H")
    fill_polygon(axes, P, BLUE, "stays fixed", alpha=0.55)
    caption = "The polytope, the half-space, and an arrow from each given point that moves to its image."
    if new_points:
        cap = clip_polygon(P, [-entry for entry in H])
        fill_polygon(axes, cap, ORANGE, "the cap")
        axes.plot(*new_points[0], "*", color=RED, ms=11, mec="white", label="its image", zorder=5)
        draw_displacements(
            axes,
            to_float_array(cap).mean(axis=0, keepdims=True) if cap else to_float_array(new_points),
            to_float_array(new_points),
            RED,
            1.1,
        )
        caption += " Most of the cap, the part of the polytope outside H, goes to the star."
    axes.plot(*starts.T, "o", color=GREY, markerfacecolor="white", markersize=7, label="points")
    axes.plot(*ends.T, ".", color=GREEN, label="their images")
    draw_displacements(axes, starts, ends)
    yield render_picture(axes, caption + mark_counterexample(axes, scene))
