"""Graphs of a network's outputs, with the claimed values and bounds, and the counterexample."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes

from exactnets.prover.circuits.input_box import InputBox

from .canvas import (
    GREY,
    ORANGE,
    RED,
    Picture,
    create_axes,
    draw_cross,
    draw_curve,
    draw_heatmap,
    format_float_point,
    pad_span,
    render_picture,
    to_float_array,
)
from .pieces import draw_exact_graph, draw_regions
from .sampling import Array, Span
from .scene import Scene
from .view import InputSlice, create_view

MAX_OUTLINED_REGIONS = 300  # on a heat map
MAX_PLOTTED_OUTPUTS = 3
MAX_CLAIM_ENDPOINTS = 100  # with more, claims are drawn only in a zoomed graph
ZOOMED_ENDPOINT_COUNT = 16
_RELATION_WORDS = {"=": "", ">=": "at least ", ">": "above ", "<=": "at most ", "<": "below "}


def _get_output_variable(scene: Scene, name: str) -> int:
    """Return the circuit variable of the output `name`, or -1 if the problem does not name it."""
    return max(scene.problem.forms[name].row) if name in scene.problem.forms else -1


def collect_claim_endpoints(scene: Scene) -> set[Fraction]:
    """Return the finite endpoints of the claims' domains, if the problem has exactly one input."""
    problem = scene.problem
    if len(problem.x) != 1:
        return set()
    x = max(problem.x[0].row)
    boxes = [InputBox(problem.circuit, claim.sequent.premises) for claim in problem.claims]
    return {end for box in boxes for end in box.get_interval(x) if end is not None}


def _collect_claim_segments(scene: Scene, y: int, span: Span) -> Iterator[tuple[str, Array, Array]]:
    """Yield the relation, x values and y values of each conclusion that relates only `y` and the input."""
    x, (left, right) = max(scene.problem.x[0].row), map(Fraction, span)
    slack = (right - left) / 10**9  # the window's ends are rounded
    for _, (premises, conclusions), _ in scene.problem.claims:
        if any(row.keys() - {0, x} for row, _ in premises):
            continue
        low, high = InputBox(scene.problem.circuit, premises).get_interval(x)
        first = left - slack if low is None else max(low, left - slack)
        last = right + slack if high is None else min(high, right + slack)
        for row, relation in conclusions:
            if y in row and row.keys() <= {0, x, y} and first <= last:
                heights = [-(row.get(0, 0) + row.get(x, 0) * end) / row[y] for end in (first, last)]
                yield relation, to_float_array([first, last]), to_float_array(heights)


def _draw_claims(axes: Axes, scene: Scene, view: InputSlice, index: int) -> None:
    """Draw the claims about output `index`. A bound far from its values is omitted, to keep the scale."""
    values, (left, right) = view.samples.values[:, index], view.window[0]
    is_crowded = sum(left <= end <= right for end in collect_claim_endpoints(scene)) > MAX_CLAIM_ENDPOINTS
    if is_crowded or not len(scene.problem.x) == len(view.input_names) == 1:
        return
    low, high = pad_span(np.nanmin(values), np.nanmax(values), 3)
    for relation, x, y in _collect_claim_segments(
        scene, _get_output_variable(scene, view.output_names[index]), (left, right)
    ):
        if relation != "=":
            if y.min() <= high and low <= y.max():
                axes.plot(x, y, "--", color=GREY, linewidth=0.9, label="claimed bound")
        elif x[0] == x[1]:
            axes.plot(x, y, "o", color=ORANGE, zorder=1, markersize=8, label="claimed value")
        else:
            axes.plot(x, y, c=ORANGE, label="claimed value", lw=5, alpha=0.6, solid_capstyle="butt", zorder=1)


def create_view_axes(view: InputSlice, title: str, name: str) -> Axes:
    """Return labelled axes for a graph of the quantity `name`, or for a heat map if `view` is a plane."""
    return create_axes(title, view.labels[0], name if view.is_line else view.labels[1])


def draw_samples(axes: Axes, view: InputSlice, values: Array, label: str) -> None:
    """Draw one value for each sample of `view`: a curve over a line, or a heat map over a plane."""
    if view.is_line:
        draw_curve(axes, view.sample_coordinates, values, label)
    else:
        draw_heatmap(axes, view.window, values)


def mark_point(axes: Axes, view: InputSlice, point: Sequence[Fraction], value: float, label: str) -> None:
    """Draw a cross at `point`. Over a line, its height is `value`."""
    draw_cross(axes, point[view.axes[0]], value if view.is_line else point[view.axes[1]], label)


def draw_network_output(axes: Axes, view: InputSlice, index: int, label: str = "network") -> None:
    """Draw output `index`: exactly if `view` is a line with few pieces, and otherwise from samples."""
    if view.is_line and view.pieces:
        draw_exact_graph(axes, view.pieces, view.axes[0], index, label)
    else:
        draw_samples(axes, view, view.samples.values[:, index], label)


def render_output(
    scene: Scene, view: InputSlice, index: int, title: str, caption_suffix: str = ""
) -> Picture:
    """Return the picture of output `index`, with the claims and the counterexample."""
    name, point, values = view.output_names[index], scene.point, view.samples.values[:, index]
    caption = (
        f"The network's output {name} against {' and '.join(view.labels)}{caption_suffix}."
        + view.fixed_inputs_caption
    )
    lowest, highest = format_float_point([np.nanmin(values)]), format_float_point([np.nanmax(values)])
    caption += f" The samples run from {lowest} to {highest}."
    axes = create_view_axes(view, title, name)
    draw_network_output(axes, view, index)
    if view.is_line:
        _draw_claims(axes, scene, view, index)
    elif view.pieces and len(view.pieces) <= MAX_OUTLINED_REGIONS:
        draw_regions(axes, view.pieces, view.axes)
        caption += " White lines part its regions."
    if point is None or len(point) != len(view.input_names):
        return render_picture(axes, caption)
    actual = view.sampler(np.array([point], dtype=object))[0, index]
    mark_point(axes, view, point, actual, "counterexample")
    caption += f" The cross marks the counterexample, where {name} is {format_float_point([actual])}"
    if scene.mismatch and scene.mismatch.variable == _get_output_variable(scene, name):
        _, value, relation, expected = scene.mismatch
        caption += f" and should be {_RELATION_WORDS[relation]}{format_float_point([expected])}"
        caption += f"; it is off by {format_float_point([abs(value - expected)])}" * (value != expected)
        if view.is_line:
            axes.plot(
                to_float_array([point[view.axes[0]]] * 2), to_float_array([value, expected]), ":_", color=RED
            )
    return render_picture(axes, caption + ".")


def _order_outputs(scene: Scene, view: InputSlice, titles: Mapping[int, str]) -> dict[int, str]:
    """Return the title of each output to plot, by index: first a failing one, then those in `titles`."""
    mismatch = scene.mismatch
    failing = [
        index
        for index, name in enumerate(view.output_names)
        if mismatch and mismatch.variable == _get_output_variable(scene, name)
    ]
    indices = list(dict.fromkeys([*failing, *titles, *range(len(view.output_names))]))[:MAX_PLOTTED_OUTPUTS]
    return {index: titles.get(index, f"The output {view.output_names[index]}") for index in indices}


def render_outputs(
    scene: Scene, view: InputSlice | None = None, titles: Mapping[int, str] | None = None
) -> Iterator[Picture]:
    """Yield a graph or a heat map of each output, and a zoomed graph if the claims have many endpoints."""
    view = view or create_view(scene)
    ordered_titles = _order_outputs(scene, view, titles or {})
    endpoints = sorted(collect_claim_endpoints(scene))
    counterexample = (scene.point or [])[view.axes[0] :][:1]  # its coordinate on the first axis, if it exists
    is_crowded = len(endpoints) > MAX_CLAIM_ENDPOINTS
    if view.is_line:
        view = view.restrict_to_line(required_samples=[*endpoints, *counterexample])
    for index, title in ordered_titles.items():
        values = view.samples.values[:, index]
        is_oscillating = np.abs(np.diff(values)).sum() > MAX_CLAIM_ENDPOINTS * np.ptp(values)
        if not (is_crowded and is_oscillating):  # such a graph would fill the whole frame
            yield render_output(scene, view, index, title)
    if is_crowded:
        start = (
            max(bisect(endpoints, counterexample[0]) - ZOOMED_ENDPOINT_COUNT // 2, 0) if counterexample else 0
        )
        zoomed = [*endpoints[start : start + ZOOMED_ENDPOINT_COUNT], *counterexample]
        view = view.restrict_to_line((float(min(zoomed)), float(max(zoomed))), zoomed)
        for index, title in ordered_titles.items():
            yield render_output(scene, view, index, title, ", close up")


def render_selected_slices(scene: Scene, label: str, count_parameter: str) -> Iterator[Picture]:
    """Yield the output against x1 for x2 = 1, 2, ... up to `count_parameter`, or at the counterexample."""
    for n in (
        scene.point[1:2]
        if scene.point
        else range(1, min(scene.parameters[count_parameter], MAX_PLOTTED_OUTPUTS) + 1)
    ):
        yield render_output(scene, create_view(scene, [(0, 1), (float(n), float(n))]), 0, f"{label} {n}")
