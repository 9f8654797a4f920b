"""The target, the network and their difference, on a slice through the point that attains `low`."""

from collections.abc import Iterator

import numpy as np

from exactnets.plotting.canvas import Picture, render_picture, to_float_array
from exactnets.plotting.comparisons import draw_comparison, draw_difference, vectorize_targets
from exactnets.plotting.graphs import MAX_PLOTTED_OUTPUTS, mark_point
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import InputSlice, compute_claim_box
from exactnets.trusted.analysis.distance import Distance


def plot_figures(scene: Scene) -> Iterator[Picture]:
    parameters, network = scene.parameters, scene.problem.network
    distance = Distance(network, parameters["targets"], parameters["box"], None, parameters["T"])
    (point,), target = scene.problem.figures.get("points", [None]), vectorize_targets(distance.targets)
    view = InputSlice(network, compute_claim_box(scene, len(distance.domain)), point, parameters["T"] or 1)
    if view.is_line and point is not None:
        view = view.restrict_to_line(required_samples=[point[view.axes[0]]])
    yield from draw_comparison(view, target)
    for index, name in enumerate(view.output_names[:MAX_PLOTTED_OUTPUTS]):
        title = f"The difference, {name} - target"
        axes = draw_difference(view, target, index, title, "difference")
        if point is not None:
            errors = view.sampler(np.array([point])) - target(to_float_array([point]))
            mark_point(axes, view, point, errors[0, index], "the lower bound is met")
        yield render_picture(
            axes, f"{title}, at sampled points, which may miss a narrow spike.{view.fixed_inputs_caption}"
        )
