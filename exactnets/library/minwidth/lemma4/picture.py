"""The targets against the network."""

from collections.abc import Iterator

from exactnets.library.minwidth.lemma4.statement import read_targets
from exactnets.plotting.canvas import Picture
from exactnets.plotting.comparisons import draw_comparison, vectorize_targets
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import create_view


def plot_figures(scene: Scene) -> Iterator[Picture]:
    view = create_view(scene)
    return draw_comparison(
        view, vectorize_targets(read_targets(scene.parameters["targets"], len(view.input_names)))
    )
