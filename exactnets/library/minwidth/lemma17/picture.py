"""The max-min string."""

from collections.abc import Iterator

from exactnets.plotting.canvas import Picture
from exactnets.plotting.graphs import render_outputs
from exactnets.plotting.scene import Scene


def plot_figures(scene: Scene) -> Iterator[Picture]:
    return render_outputs(scene, None, {len(scene.parameters["box"]): "The max-min string"})
