"""Proposition B.1, block by block."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from exactnets.plotting.canvas import GREY, Picture, create_axes, draw_curve, render_picture
from exactnets.plotting.graphs import collect_claim_endpoints, render_outputs
from exactnets.plotting.sampling import Span
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import InputSlice, create_view

from .construction import build_construction

DETAILED_CELL_COUNT = 2  # later cells repeat the same three blocks
MAX_PLOTTED_CELLS = 16


def _draw_states(
    scene: Scene, view: InputSlice, span: Span, descriptions: Mapping[int, str], is_clipped: bool
) -> Iterator[Picture]:
    """Yield the state's graph after each block in `descriptions`. `is_clipped` scales the frame to the last
    one.
    """
    knots, layers = scene.parameters["knots"], view.sampler.traces[0].layers
    line = view.restrict_to_line(
        span, [*collect_claim_endpoints(scene), *knots, *[(a + b) / 2 for a, b in pairwise(knots)]]
    )
    states = view.sampler(line.samples.points, [max(layers[k - 1][1].row) for k in descriptions]).T
    y_limit = 2.2 * np.nanmax(states[-1]) if is_clipped else 0
    for (k, description), state in zip(descriptions.items(), states, strict=True):
        axes = create_axes(f"Block {k}: {description}" if description else f"Block {k}", "x", height=1.4)
        for knot in [knot for knot in knots if span[0] <= knot <= span[1]]:
            axes.axvline(float(knot), color=GREY, linewidth=0.4, linestyle=":")
        draw_curve(axes, line.sample_coordinates, state, label="_")
        caption = f"The state after block {k} of {len(layers)}{', near the start' * (span[1] < knots[-1])}."
        if y_limit > 0:
            axes.set_ylim(-y_limit, y_limit)
            caption += " The graph leaves the frame." * bool(np.abs(state).max() > y_limit)
        yield render_picture(axes, caption)


def plot_figures(scene: Scene) -> Iterator[Picture]:
    """Yield the state after the main blocks. For a user's network, they are evenly spaced and unnamed."""
    view, knots = create_view(scene), scene.parameters["knots"]
    depth, cell_count = view.network.depth, len(knots) - 1
    if depth == 4 * cell_count + 4 and view.network == build_construction(**scene.parameters).network:
        early_blocks = ["the slope from the first knot"]
        for m in range(1, min(cell_count, DETAILED_CELL_COUNT) + 1):
            early_blocks += ["flip the tail", "fold it", f"cap trapezoid {m}"]
        early_span = (
            float(knots[0] - (knots[1] - knots[0]) / 4),
            float(knots[min(cell_count, DETAILED_CELL_COUNT + 1)]),
        )
        yield from _draw_states(scene, view, early_span, dict(enumerate(early_blocks, 3)), is_clipped=True)
        late_blocks = {3 * cell_count + 4: "all the trapezoids"}
    else:
        late_blocks = dict.fromkeys(np.linspace(1, depth, min(depth, 8)).astype(int).tolist(), "")
    full_span = (
        view.box[0] if cell_count <= MAX_PLOTTED_CELLS else (float(knots[0]), float(knots[MAX_PLOTTED_CELLS]))
    )
    yield from _draw_states(scene, view, full_span, late_blocks, is_clipped=False)
    yield from render_outputs(scene, view, {0: "The last block: the step function"})
