"""The positive set, and a ray in it."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from exactnets.plotting.canvas import (
    RED,
    Picture,
    draw_pixels,
    format_float_point,
    normalize_direction,
    render_picture,
    to_float_array,
)
from exactnets.plotting.graphs import create_view_axes, draw_samples
from exactnets.plotting.plane import draw_arrow
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import InputSlice
from exactnets.trusted.base.validators import parse_box, parse_vector
from exactnets.trusted.networks.network import Network

PIXEL_COUNT = 300**2
MIN_WINDOW_RADIUS = 3.0  # of a window centred at 0
_POSITIVE_COLOUR = "#9fcbe8"


def draw_positive_set(title: str, view: InputSlice) -> Axes:
    axes = create_view_axes(view, title, "y")
    if view.is_line:
        draw_samples(axes, view, y := view.samples.values[:, 0], "network")
        axes.fill_between(view.sample_coordinates, y, where=y > 0, color=_POSITIVE_COLOUR, label="output > 0")
    else:
        signs = view.sampler(view.create_pixel_grid(PIXEL_COUNT))[:, 0] > 0
        draw_pixels(axes, view.window, signs, (0, 1)).set_cmap(ListedColormap(["white", _POSITIVE_COLOUR]))
        axes.fill([], [], color=_POSITIVE_COLOUR, label="output > 0")
    return axes


def draw_positive_set_with_ray(f: Network, witness: Mapping[str, object], title: str) -> tuple[Axes, str]:
    """Draw the positive set of `f` in a window that contains the start of the ray. Return the axes and a
    caption.
    """
    if "ray" not in witness:
        return draw_positive_set(
            title, InputSlice(f, [(-MIN_WINDOW_RADIUS, MIN_WINDOW_RADIUS)] * f.inputs)
        ), "It is nowhere positive."
    start, v = (
        to_float_array(parse_box(witness["box"], "box")).mean(axis=1),
        normalize_direction(parse_vector(witness["ray"], "ray")),
    )
    radius = max(MIN_WINDOW_RADIUS, 1.6 * np.abs(start).max())
    view = InputSlice(f, [(-radius, radius)] * f.inputs, start)
    view.axes = sorted(np.argsort(-np.abs(v), kind="stable")[:2].tolist())
    axes = draw_positive_set(title, view)
    if f.inputs > 2:
        return (
            axes,
            f"It stays positive from {format_float_point(start)} along {format_float_point(v)}, for ever."
            + view.fixed_inputs_caption,
        )
    length = min((0.97 * radius - np.sign(d) * x) / abs(d) for x, d in zip(start, v, strict=True) if d)
    draw_arrow(axes, [*start, 0][:2], [*(start + length * v), 0][:2], RED, 1.5)
    axes.plot(*[*start, 0][:2], "o-", color=RED, markersize=4, label="a positive ray")
    return axes, "It stays positive along the arrow, for ever."


def plot_figures(scene: Scene) -> Iterator[Picture]:
    axes, ray_caption = draw_positive_set_with_ray(
        scene.problem.network, scene.problem.witness, "The positive set"
    )
    yield render_picture(axes, f"Where the dense network's output is positive. {ray_caption}")
