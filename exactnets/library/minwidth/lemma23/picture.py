"""The network against ReLU, and the difference."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from exactnets.plotting.canvas import GREY, Picture, draw_cross, render_picture, to_float_array
from exactnets.plotting.comparisons import draw_comparison, draw_difference
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import create_view


def plot_figures(scene: Scene) -> Iterator[Picture]:
    eps = scene.parameters["eps"]
    point = scene.point or []
    relu = partial(np.maximum, 0)
    view = create_view(scene).restrict_to_line(required_samples=[eps * k / 4 for k in range(-79, 80)] + point)
    yield from draw_comparison(view, relu, ("ReLU", "network"))
    axes = draw_difference(view, relu, 0, "The error h(x) - relu(x)")
    for level in to_float_array([-eps, eps]):
        axes.axhline(level, linestyle="--", color=GREY, linewidth=0.9, label="allowed")
    caption = f"The network less ReLU, which must stay within {float(eps):.4g} of 0."
    if point:
        draw_cross(
            axes, point, view.sampler(np.array([point]))[0] - relu(to_float_array(point)), "counterexample"
        )
        caption += " The cross marks the counterexample."
    yield render_picture(axes, caption)
