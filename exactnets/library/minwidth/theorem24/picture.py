"""The target against the network, at the last token and along one sequence."""

from collections.abc import Iterator

import numpy as np

from exactnets.plotting.canvas import BLUE, GREY, ORANGE, Picture, create_axes, render_picture, to_float_array
from exactnets.plotting.comparisons import draw_comparison, vectorize_targets
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import create_view
from exactnets.trusted.analysis.sequences import expand_sequence_target


def plot_figures(scene: Scene) -> Iterator[Picture]:
    view, given = create_view(scene), scene.parameters
    texts, dx = given["targets"], len(given["box"])
    T = given["T"]
    per_output = [expand_sequence_target(text, dx, given["T"], "target") for text in texts]
    targets = [f for token in zip(*per_output, strict=True) for f in token]
    j = (T - 1) * len(texts)  # the first output of the last token, over the first inputs that it reads
    view.axes = list(targets[j].reads[:2]) or [0]
    yield from draw_comparison(view, vectorize_targets(targets), output_indices=[j])
    low, high = to_float_array(view.box).T
    points = low + (high - low) * np.random.default_rng(2).random((1, len(low)))
    tokens = np.arange(1, T + 1)
    x, y = (names[0].replace("[1]", "[t]") for names in (view.input_names, view.output_names))
    axes = create_axes("One sequence, token by token", "token t", y)
    axes.plot(tokens, points[0, ::dx], "s:", color=GREY, markersize=4, label=x)
    axes.plot(
        tokens, vectorize_targets(targets)(points)[0, :: len(texts)], "o-", color=ORANGE, label="target"
    )
    axes.plot(tokens, view.sampler(points)[0, :: len(texts)], ".-", color=BLUE, label="network")
    axes.locator_params(axis="x", integer=True)
    yield render_picture(axes, "A random input sequence, with the target and the network at each token.")
