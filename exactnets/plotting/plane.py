"""Plotting primitives in the plane: polygons, half-planes and displacement arrows."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from .canvas import GREY, PALE_BLUE, draw_cross, format_float_point, pad_span, set_window, to_float_array
from .sampling import Array, NumberArray, Span
from .scene import Scene

Polygon = list[tuple[float, float]]


def create_rectangle(box: NumberArray) -> Polygon:
    (a, b), (c, d) = to_float_array(box)
    return [(a, c), (b, c), (b, d), (a, d)]


def clip_polygon(polygon: Polygon, *rows: NumberArray) -> Polygon:
    """Return the part of the convex `polygon` where a1*x1 + a2*x2 + b >= 0 for each of the `rows` (a1, a2,
    b).
    """
    for a1, a2, b in map(to_float_array, rows):
        slacks, kept = [a1 * x + a2 * y + b for x, y in polygon], []
        for k, ((x, y), slack) in enumerate(zip(polygon, slacks, strict=True)):
            (u, v), previous_slack = polygon[k - 1], slacks[k - 1]
            if (previous_slack < 0) != (slack < 0):
                kept.append(
                    (
                        u + (x - u) * previous_slack / (previous_slack - slack),
                        v + (y - v) * previous_slack / (previous_slack - slack),
                    )
                )
            kept += [(x, y)] * int(slack >= 0)
        polygon = kept
    return polygon


def compute_centroid(polygon: Polygon) -> Array:
    """Return the centre of mass of `polygon`. The mean of its vertices can be near the edge of a thin one."""
    vertices, successors = to_float_array(polygon), np.roll(to_float_array(polygon), -1, axis=0)
    areas = vertices[:, 0] * successors[:, 1] - vertices[:, 1] * successors[:, 0]
    return (
        areas @ (vertices + successors) / (3 * areas.sum())
        if abs(areas.sum()) > 1e-12
        else vertices.mean(axis=0)
    )


def fill_polygon(axes: Axes, polygon: Polygon, colour: str, label: str, **style: object) -> None:
    if polygon:
        axes.fill(*to_float_array(polygon).T, facecolor=colour, label=label)[0].update(style)


def compute_bounding_square(points: NumberArray, margin: float = 0.12) -> list[Span]:
    """Return a square that contains `points`, widened by the relative `margin`."""
    low, high = to_float_array(points).min(axis=0), to_float_array(points).max(axis=0)
    half = max(high - low) / 2
    return [pad_span(middle - half, middle + half, margin) for middle in (low + high) / 2]


def draw_half_plane(axes: Axes, window: Sequence[Span], row: NumberArray, label: str) -> None:
    """Set the limits of `axes` to `window`, and shade the part where a1*x1 + a2*x2 + b >= 0."""
    fill_polygon(axes, clip_polygon(create_rectangle(window), row), PALE_BLUE, label)
    set_window(axes, window)


def draw_arrow(
    axes: Axes, start: NumberArray, end: NumberArray, colour: str = GREY, width: float = 0.8
) -> None:
    style = {"arrowstyle": "-|>", "color": colour, "lw": width, "mutation_scale": 5 + 4 * width}
    style |= {"shrinkA": 0, "shrinkB": 1}
    axes.annotate(
        "", tuple(to_float_array(end)), tuple(to_float_array(start)), arrowprops=style
    ).set_in_layout(False)


def draw_displacements(
    axes: Axes, starts: Array, ends: Array, colour: str = GREY, width: float = 0.8
) -> None:
    for start, end in zip(starts, ends, strict=True):
        if not np.allclose(start, end):
            draw_arrow(axes, start, end, colour, width)


def create_lattice(box: Sequence[Span], points_per_axis: int) -> Array:
    return to_float_array(list(product(*[np.linspace(low, high, points_per_axis) for low, high in box])))


def mark_counterexample(axes: Axes, scene: Scene) -> str:
    """Draw a cross at the counterexample in the plane, if any, and return a sentence for the caption."""
    if (point := scene.point) is None or len(point) < 2:
        return ""
    draw_cross(axes, point[0], point[1], "counterexample")
    return f" The cross marks the counterexample {format_float_point(point)}."
