"""The ResNet against the dense network."""

from collections.abc import Iterator

from exactnets.plotting.canvas import Picture
from exactnets.plotting.comparisons import draw_source_comparison
from exactnets.plotting.scene import Scene


def plot_figures(scene: Scene) -> Iterator[Picture]:
    N = float(scene.parameters["N"])
    return draw_source_comparison(scene, (-N, N), ("ResNet", "dense network"))
