"""Matplotlib primitives. Each picture is one small SVG figure, so that a page can wrap them on a narrow
screen.
"""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from math import isqrt
from typing import NamedTuple, SupportsFloat, cast

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from .sampling import Array, NumberArray, Span

# Okabe and Ito's colours, which people with colour blindness can tell apart.
BLUE, ORANGE, RED, GREEN, GREY, PALE_BLUE = "#0072b2", "#e69f00", "#d55e00", "#009e73", "#666666", "#d9ecf7"

_STYLE = {
    "svg.hashsalt": "exactnets",
    "svg.fonttype": "none",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "axes.formatter.useoffset": False,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.4,
}


class Picture(NamedTuple):
    """An SVG image, with a title and a caption that describes it."""

    title: str
    caption: str
    svg: bytes


@contextmanager
def use_default_style() -> Iterator[None]:
    """Apply the package's matplotlib style, so that the user's settings do not affect a picture."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def create_axes(title: str, x_label: str = "", y_label: str = "", height: float = 2.7) -> Axes:
    """Return axes that fill a new figure. The saved image is enlarged to include the labels."""
    axes = Figure((2.9, height)).add_axes((0, 0, 1, 1))
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
    axes.locator_params(nbins=5)
    return axes


def render_picture(axes: Axes, caption: str) -> Picture:
    """Add a legend without duplicate labels to `axes`, and render its figure as SVG."""
    handles, labels = axes.get_legend_handles_labels()
    if handles_by_label := dict(zip(labels, handles, strict=True)):
        column_count = 3 if sum(map(len, handles_by_label)) < 30 else 2
        legend = axes.legend(
            handles_by_label.values(),
            handles_by_label.keys(),
            loc="upper center",
            ncols=column_count,
            columnspacing=1,
            borderaxespad=3.8,
        )
        legend.set_bbox_to_anchor((0.5, 0))
    file = io.BytesIO()
    metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    figure = cast(Figure, axes.figure)
    figure.savefig(file, format="svg", metadata=metadata, dpi=170, bbox_inches="tight", pad_inches=0.06)
    data = file.getvalue()
    return Picture(axes.get_title(), caption, data[data.index(b"<svg") :])


def to_float_array(values: NumberArray) -> Array:
    return np.array(values, dtype=float)


def normalize_direction(vector: Sequence[Fraction]) -> Array:
    """Return `vector` as floats, scaled to a max-norm of 1 so that no entry overflows."""
    norm = max(map(abs, vector))
    return to_float_array([entry / norm for entry in vector])


def pad_span(low: float, high: float, fraction: float = 0.15) -> Span:
    """Widen [low, high] at both ends by `fraction` of its length, or by a default margin if that is 0."""
    margin = (high - low) * fraction or max(abs(low) / 8, 1.0)
    return low - margin, high + margin


def set_window(axes: Axes, box: Sequence[Span]) -> None:
    """Set the limits of `axes` to `box`, with equal units if its aspect ratio is between 1/2 and 2."""
    (a, b), (c, d) = box
    axes.set(xlim=(a, b), ylim=(c, d), aspect="equal" if 0.5 <= (b - a) / (d - c) <= 2 else "auto")


def draw_pixels(axes: Axes, box: Sequence[Span], values: Array, limits: Span) -> AxesImage:
    """Draw the flat array `values` as a square image over `box`, row by row from the bottom."""
    square, extent = values.reshape(isqrt(len(values)), -1), (*box[0], *box[1])
    image = axes.imshow(square, extent=extent, origin="lower", interpolation="none", clim=limits)
    set_window(axes, box)
    return image


def draw_heatmap(axes: Axes, box: Sequence[Span], values: Array, limits: Span | None = None) -> None:
    """Draw `values` as in `draw_pixels`, with a colour bar. `limits` defaults to their range."""
    low, high = limits or (np.nanmin(values), np.nanmax(values))
    if high - low <= 1e-10 * max(abs(low), abs(high)):  # constant up to rounding errors
        low, high = pad_span(low, low)
    bar = axes.figure.colorbar(
        draw_pixels(axes, box, values, (low, high)), axes.inset_axes((1.04, 0, 0.05, 1))
    )
    bar.ax.collections[-1].set_rasterized(True)


def draw_curve(axes: Axes, x: Array, y: Array, label: str = "network", colour: str = BLUE) -> None:
    """Plot `y` against `x`. Fewer than 200 samples are drawn as dots, since interpolation could mislead."""
    axes.plot(x, y, "-" if len(x) >= 200 else ".", color=colour, label=label)


def draw_cross(axes: Axes, x: NumberArray, y: NumberArray, label: str) -> None:
    axes.plot(
        to_float_array(x),
        to_float_array(y),
        "X",
        color=RED,
        label=label,
        ms=10,
        mec="white",
        zorder=9,
        clip_on=False,
    )


def format_float_point(point: Sequence[SupportsFloat] | Array) -> str:
    """Format the first six coordinates of `point` to four significant digits."""
    text = ", ".join(f"{float(x):.4g}" for x in point[:6]) + ", ..." * (len(point) > 6)
    return f"({text})" if len(point) > 1 else text
