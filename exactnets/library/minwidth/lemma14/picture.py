"""The digits."""

from collections.abc import Iterator

from exactnets.plotting.canvas import Picture
from exactnets.plotting.graphs import MAX_PLOTTED_OUTPUTS, render_output, render_outputs
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import create_view


def plot_figures(scene: Scene) -> Iterator[Picture]:
    """Output j repeats 2^(jM) times, so a later one is shown over its first few periods."""
    view, M = create_view(scene), scene.parameters["M"]
    if scene.point is not None:
        yield from render_outputs(scene, view)
        return
    for j in range(min(len(view.output_names), MAX_PLOTTED_OUTPUTS)):
        end = min(4 / 2 ** (j * M), 1.0)
        more = ", over its first four periods" * (end < 1)
        yield render_output(
            scene, view.restrict_to_line((0, end)), j, f"Digit {j + 1} of x, in base {2**M}", more
        )
