"""A monotone network against a bump."""

from collections.abc import Iterator

from exactnets.plotting.canvas import (
    GREY,
    ORANGE,
    Picture,
    create_axes,
    draw_curve,
    render_picture,
    to_float_array,
)
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import InputSlice


def plot_figures(scene: Scene) -> Iterator[Picture]:
    view = InputSlice(scene.problem.network, [(0.0, 1.0)])
    axes = create_axes("A monotone network misses a bump", "x", "y")
    x, y = view.sample_coordinates, view.samples.values[:, 0]
    bump = to_float_array((x > 1 / 3) & (x < 2 / 3))
    axes.plot(x, bump, color=ORANGE, linewidth=2.5, label="target")
    draw_curve(axes, x, y)
    axes.fill_between(x, bump, y, color=GREY, alpha=0.15, linewidth=0, label="error")
    caption = "The network and the indicator of (1/3, 2/3). The shaded area between them is at least 1/3."
    yield render_picture(axes, caption)
