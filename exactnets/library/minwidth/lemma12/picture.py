"""The projections."""

from collections.abc import Iterator

import numpy as np

from exactnets.plotting.canvas import BLUE, GREY, Picture, create_axes, render_picture, to_float_array
from exactnets.plotting.scene import Scene

MAX_GUIDE_LINES = 40  # points


def plot_figures(scene: Scene) -> Iterator[Picture]:
    points, network = scene.parameters["points"], scene.problem.network
    axes = create_axes("The projections", "number of the point", "a.v")
    values = to_float_array([network(point)[0] for point in points])
    axes.hlines(
        values[:MAX_GUIDE_LINES], 0, np.arange(len(values))[:MAX_GUIDE_LINES] + 1, color=GREY, linewidth=0.5
    )
    axes.plot(np.arange(len(values)) + 1, values, "o" if len(values) <= MAX_GUIDE_LINES else ".", color=BLUE)
    axes.locator_params(axis="x", integer=True)
    yield render_picture(axes, "The projection of each point. No two may lie at the same height.")
