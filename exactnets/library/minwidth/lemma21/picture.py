"""The direction along which the network is constant, and the hyperplane that contains its outputs."""

from collections.abc import Iterator

import numpy as np

from exactnets.plotting.canvas import (
    BLUE,
    GREY,
    ORANGE,
    Picture,
    create_axes,
    draw_heatmap,
    format_float_point,
    normalize_direction,
    render_picture,
)
from exactnets.plotting.sampling import Array
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import InputSlice
from exactnets.trusted.base.validators import parse_vector


def _draw_constant_direction(view: InputSlice, v: Array) -> Picture:
    orthogonal = np.eye(len(v))[np.argmin(np.abs(v))]
    orthogonal -= v * (orthogonal @ v) / (v @ v)
    steps = view.create_pixel_grid()[:, :2] - 0.5
    axes = create_axes("Constant along a direction", "along the direction", "across it")
    draw_heatmap(
        axes, [(-0.5, 0.5)] * 2, view.sampler(0.5 + steps[:, :1] * v + steps[:, 1:] * orthogonal)[:, 0]
    )
    caption = "The first output, on a plane through the cube's centre."
    caption += f" Nothing changes along {format_float_point(v)}."
    return render_picture(axes, caption)


def _draw_hyperplane(view: InputSlice, a: Array) -> Picture:
    j = int(np.argmax(np.abs(a)))
    weights = np.where(np.arange(len(a)) == j, 0, -a / a[j])
    y = view.sampler(
        np.random.default_rng(0).random((view.sampler.limit_point_count(200), len(view.input_names)))
    )
    targets = np.vstack([np.zeros(len(a)), np.eye(len(a))])
    axes = create_axes(
        "Outputs in a hyperplane", "the other outputs, weighted by the normal", view.output_names[j]
    )
    axes.axline((y[0] @ weights, y[0, j]), slope=1, color=GREY, linewidth=0.7, label="hyperplane")
    axes.plot(y @ weights, y[:, j], ".", color=BLUE, label="outputs")
    axes.plot(targets @ weights, targets[:, j], "s", color=ORANGE, label="target's values")
    caption = "The hyperplane that holds every output, seen edge on. It misses a value of the target."
    return render_picture(axes, caption)


def plot_figures(scene: Scene) -> Iterator[Picture]:
    f, witness = scene.problem.network, scene.problem.witness
    view = InputSlice(f, [(0.0, 1.0)] * f.inputs)
    for key, picture in ("direction", _draw_constant_direction), ("normal", _draw_hyperplane):
        if key in witness:
            yield picture(view, normalize_direction(parse_vector(witness[key], key)))
