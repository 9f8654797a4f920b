"""The point that is far from the target."""

from collections.abc import Iterator

from exactnets.library.minwidth.definitions.geometry import is_in_box
from exactnets.plotting.canvas import (
    ORANGE,
    RED,
    Picture,
    create_axes,
    draw_cross,
    draw_curve,
    format_float_point,
    render_picture,
    set_window,
    to_float_array,
)
from exactnets.plotting.plane import compute_bounding_square
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import InputSlice
from exactnets.trusted.base.validators import parse_vector

from .statement import list_target_regions


def plot_figures(scene: Scene) -> Iterator[Picture]:
    f = scene.problem.network
    x = parse_vector(scene.problem.witness["point"], "point")
    regions = list_target_regions(f.inputs, f.outputs)
    region = next(region for region in regions if is_in_box(x, region.box))
    y, expected = f(x), region.target.evaluate_at(x)
    j = max(range(f.outputs), key=lambda j: abs(y[j] - expected[j]))
    view = InputSlice(f, [(0.0, 1.0)] * f.inputs, x).restrict_to_line(required_samples=x[:1])
    values = view.samples.values
    if (f.inputs, f.outputs) == (1, 2):
        axes = create_axes("The curve and the target's two segments", "y1", "y2")
        for name, (side,), segment in regions:
            ends = to_float_array([segment.evaluate_at([end]) for end in side])
            axes.plot(*ends.T, color=ORANGE, linewidth=4, alpha=0.7, label="target")
            axes.annotate(name, ends[0], xytext=(4, 4), textcoords="offset points")
        draw_curve(axes, *values.T)
        axes.plot(*to_float_array([y, expected]).T, ":", color=RED)
        draw_cross(axes, y[0], y[1], "far from the target")
        set_window(axes, compute_bounding_square([*values, (-1, -1), (1, 1)], 0.08))
        caption = "The network's curve in the plane as x runs from 0 to 1. The target's segments cross."
        yield render_picture(axes, caption)
    axes = create_axes("A point where the error is above 1/3", view.input_names[0], view.output_names[j])
    ends, target = to_float_array(
        [(end, region.target.evaluate_at([end, *x[1:]])[j]) for end in region.box[0]]
    ).T
    band_label = f"within 1/3 on {region.name}"
    axes.fill_between(ends, target - 1 / 3, target + 1 / 3, color=ORANGE, alpha=0.3, label=band_label)
    axes.plot(ends, target, color=ORANGE, label="target")
    draw_curve(axes, view.sample_coordinates, values[:, j])
    draw_cross(axes, x[0], y[j], "the point")
    caption = f"At {format_float_point(x)}, {view.output_names[j]} is {format_float_point([y[j]])}"
    caption += f" and the target is {format_float_point([expected[j]])}."
    yield render_picture(axes, caption + view.fixed_inputs_caption)
