"""Pictures that compare a network with the target that it approximates."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from exactnets.trusted.analysis.targets import Target

from .canvas import ORANGE, Picture, draw_heatmap, render_picture, to_float_array
from .graphs import MAX_PLOTTED_OUTPUTS, create_view_axes, draw_network_output, draw_samples, render_outputs
from .sampling import Array, Span
from .scene import Scene
from .target_evaluation import evaluate_target
from .view import InputSlice, create_view

BatchFunction = Callable[[Array], Array]  # maps rows of inputs to rows of outputs


def draw_comparison(
    view: InputSlice,
    target: BatchFunction,
    names: tuple[str, str] = ("target", "network"),
    output_indices: Sequence[int] = (),
    approximation: BatchFunction | None = None,
) -> Iterator[Picture]:
    """Yield pictures of `target` and `approximation` for each output. The latter defaults to the network."""
    (target_name, approximation_name), (points, values) = names, view.samples
    expected, actual = target(to_float_array(points)), approximation(points) if approximation else values
    for index in output_indices or range(min(len(view.output_names), MAX_PLOTTED_OUTPUTS)):
        output_name = view.output_names[index]
        if view.is_line:
            axes = create_view_axes(
                view, f"{target_name[0].upper()}{target_name[1:]} against {approximation_name}", output_name
            )
            axes.plot(
                view.sample_coordinates,
                expected[:, index],
                color=ORANGE,
                linewidth=3.5,
                alpha=0.7,
                label=target_name,
            )
            if approximation:
                draw_samples(axes, view, actual[:, index], approximation_name)
            else:
                draw_network_output(axes, view, index, approximation_name)
            yield render_picture(
                axes,
                f"The {target_name} and the {approximation_name}, for {output_name} against {view.labels[0]}."
                + view.fixed_inputs_caption,
            )
        else:
            both = np.array([expected[:, index], actual[:, index]])
            for name, samples in zip(names, both, strict=True):
                axes = create_view_axes(view, f"The {name}, {output_name}", output_name)
                draw_heatmap(axes, view.window, samples, (np.nanmin(both), np.nanmax(both)))
                yield render_picture(
                    axes,
                    f"The {name}'s {output_name}; the pair shares one colour scale."
                    + view.fixed_inputs_caption,
                )


def draw_difference(
    view: InputSlice, target: BatchFunction, index: int, title: str, name: str = "error"
) -> Axes:
    """Draw output `index` of the network minus that of `target`, and return the axes."""
    axes, (points, values) = create_view_axes(view, title, name), view.samples
    draw_samples(axes, view, (values - target(to_float_array(points)))[:, index], name)
    return axes


def vectorize_targets(targets: Sequence[Target]) -> BatchFunction:
    """Return a function that evaluates `targets` at an array of points, with one column for each."""
    return lambda points: np.stack([evaluate_target(f, points) for f in targets], axis=1)


def draw_output_and_error(scene: Scene, name: str, target: BatchFunction) -> Iterator[Picture]:
    """Yield the graph of the single output, and of its difference from `target`, labelled `name`."""
    view = create_view(scene)
    yield from render_outputs(scene, view)
    axes = draw_difference(view, target, 0, f"The error y - {name}")
    yield render_picture(axes, f"The difference of y and {name}, at samples, in floating point.")


def draw_source_comparison(scene: Scene, span: Span, names: tuple[str, str]) -> Iterator[Picture]:
    """Compare the parameter `network` with the network that was built from it, on the cube of `span`."""
    source = scene.parameters["network"]
    view = create_view(scene, [span] * source.inputs)
    if scene.point is not None:
        yield from render_outputs(scene, view)
    yield from draw_comparison(view, InputSlice(source, view.box).sampler, names)
