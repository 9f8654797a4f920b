"""Operators on sliding windows of an image: convolution and pooling."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil, floor, prod
from typing import NamedTuple

import numpy as np

from exactnets.importers.layering import NeuronGraph
from exactnets.trusted.base.errors import BadInput, check_limit

from .arithmetic import add_tensors, multiply_matrices
from .tensors import (
    Reduction,
    Tensor,
    align_to_axis,
    check_tensor_size,
    convert_to_exact,
    format_shapes,
    require_constant,
    to_integers,
)

MAX_WINDOW_ENTRIES = 2_000_000  # outputs times the size of a window, in one operator

# Sentinel indices, for a window's entry inside the declared padding and for one beyond it.
_IN_PADDING, _BEYOND_PADDING = -1, -2


def _parse_axis_values(name: str, values: Tensor | None, count: int, default: int) -> list[int]:
    """Return the `count` integers of the attribute `name`, which must be positive if `default` is."""
    integers = [default] * count if values is None else to_integers(values)
    if len(integers) != count or (default and min(integers) < 1):
        raise BadInput(f"{name} must have {count} {'positive ' * default}entries, but is {integers}")
    return integers


class WindowAttributes(NamedTuple):
    """The attributes that convolution and pooling share."""

    kernel_shape: Tensor | None = None
    strides: Tensor | None = None
    dilations: Tensor | None = None
    pads: Tensor | None = None
    auto_pad: str = "NOTSET"

    def iter_axes(self, x: Tensor) -> Iterator[tuple[int, ...]]:
        """Yield (size, kernel size, stride, dilation, padding before, padding after) by spatial axis."""
        if self.kernel_shape is None:
            raise BadInput("the attribute 'kernel_shape' is missing")
        rank = x.ndim - 2
        kernel_sizes = _parse_axis_values("kernel_shape", self.kernel_shape, rank, 1)
        strides = _parse_axis_values("strides", self.strides, rank, 1)
        dilations = _parse_axis_values("dilations", self.dilations, rank, 1)
        pads = _parse_axis_values("pads", self.pads, 2 * rank, 0)
        return zip(x.shape[2:], kernel_sizes, strides, dilations, pads[:rank], pads[rank:], strict=True)


def _split_padding(total: int, auto_pad: str) -> tuple[int, int]:
    """Return the padding before and after an axis. SAME_UPPER puts an odd remainder after it."""
    smaller, larger = total // 2, total - total // 2
    return (smaller, larger) if auto_pad == "SAME_UPPER" else (larger, smaller)


def _flatten_indices(sizes: tuple[int, ...], axis_indices: list[Tensor], image_count: int) -> Tensor:
    """Combine each axis's [output, kernel offset] indices into flat image indices, [*outputs, offset]."""
    entry_count = image_count * prod(indices.size for indices in axis_indices)
    check_limit(entry_count, MAX_WINDOW_ENTRIES, "entries in all windows")
    flat, rank = np.array(0), len(axis_indices)
    for axis, (size, indices) in enumerate(zip(sizes, axis_indices, strict=True)):
        index = np.expand_dims(
            indices, [other for other in range(2 * rank) if other not in (axis, rank + axis)]
        )
        flat = np.where((flat < 0) | (index < 0), np.minimum(flat, index), flat * size + index)
    return flat.reshape(*flat.shape[:rank], -1)


def _compute_window_indices(
    x: Tensor, image_count: int, window: WindowAttributes, ceil_mode: int = 0
) -> Tensor:
    """Return the flat image indices, or sentinels, of the window at each output position."""
    axis_indices = []
    for size, kernel_size, stride, dilation, before, after in window.iter_axes(x):
        span = (kernel_size - 1) * dilation + 1
        if window.auto_pad.startswith("SAME"):
            before, after = _split_padding(
                max((size - 1) // stride * stride + span - size, 0), window.auto_pad
            )
        count = (ceil if ceil_mode else floor)(Fraction(size + before + after - span, stride)) + 1
        if ceil_mode and (count - 1) * stride >= size + before:  # the last window would start in the padding
            count -= 1
        check_tensor_size([count, kernel_size])
        index = np.add.outer(np.arange(count) * stride - before, np.arange(kernel_size) * dilation)
        padded = np.where((index < 0) | (index >= size), _IN_PADDING, index)
        axis_indices.append(np.where(index >= size + after, _BEYOND_PADDING, padded))
    return _flatten_indices(x.shape[2:], axis_indices, image_count)


def _convolve_windows(
    graph: NeuronGraph, x: Tensor, indices: Tensor, weights: Tensor, bias: Tensor | None, group: int
) -> Tensor:
    if x.shape[1] != group * weights.shape[1] or weights.shape[0] % group:
        raise BadInput(f"the channels of the shapes {format_shapes(x, weights)} do not match group = {group}")
    flat = x.reshape(len(x), group, weights.shape[1], -1)
    padded = np.concatenate([flat, flat[..., :1] * 0], axis=-1)  # index -1 reads this zero
    patches = np.moveaxis(padded[..., np.maximum(indices, -1).reshape(-1, indices.shape[-1])], 2, 3)
    kernels = require_constant(weights).reshape(group, weights.shape[0] // group, -1).transpose(0, 2, 1)
    result = multiply_matrices(patches.reshape(*patches.shape[:3], -1), kernels).transpose(0, 1, 3, 2)
    result = result.reshape(len(x), weights.shape[0], *indices.shape[:-1])
    return result if bias is None else add_tensors(graph, result, align_to_axis(result, bias, 1))


def apply_conv(
    graph: NeuronGraph,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    window: WindowAttributes,
    group: int = 1,
) -> Tensor:
    window = window._replace(kernel_shape=np.array(weights.shape[2:]))
    indices = _compute_window_indices(x, len(x) * prod(weights.shape[:2]), window)
    return _convolve_windows(graph, x, indices, weights, bias, group)


def apply_conv_transpose(
    graph: NeuronGraph,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    window: WindowAttributes,
    group: int = 1,
    output_padding: Tensor | None = None,
    output_shape: Tensor | None = None,
) -> Tensor:
    rank, axis_indices = x.ndim - 2, []
    window = window._replace(kernel_shape=np.array(weights.shape[2:]))
    extra_sizes = _parse_axis_values("output_padding", output_padding, rank, 0)
    for axis, (size, kernel_size, stride, dilation, before, after) in enumerate(window.iter_axes(x)):
        full_size = stride * (size - 1) + extra_sizes[axis] + (kernel_size - 1) * dilation + 1
        if output_shape is not None or window.auto_pad.startswith("SAME"):
            output_size = size * stride if output_shape is None else to_integers(output_shape)[axis - rank]
            excess = full_size - output_size
            before, after = _split_padding(excess, window.auto_pad) if excess >= 0 else (0, excess)
        check_tensor_size([full_size - before - after, kernel_size])
        positions = np.subtract.outer(np.arange(before, full_size - after), np.arange(kernel_size) * dilation)
        index, remainder = np.divmod(positions, stride)
        axis_indices.append(np.where((remainder != 0) | (index < 0) | (index >= size), _IN_PADDING, index))
    indices = _flatten_indices(x.shape[2:], axis_indices, len(x) * prod(weights.shape[:2]))
    transposed = weights.reshape(group, -1, *weights.shape[1:]).swapaxes(1, 2)
    kernels = transposed.reshape(-1, len(weights) // group, *weights.shape[2:])
    return _convolve_windows(graph, x, indices, kernels, bias, group)


def apply_pooling(
    reduction: Reduction,
    graph: NeuronGraph,
    x: Tensor,
    *,
    window: WindowAttributes,
    ceil_mode: int = 0,
    count_include_pad: int = 0,
    storage_order: int = 0,
) -> Tensor:
    image_count = prod(x.shape[:2])
    indices = _compute_window_indices(x, image_count, window, ceil_mode)
    min_index = _IN_PADDING if count_include_pad else 0
    windows = indices.reshape(-1, indices.shape[-1]).tolist()
    images = [[*image, 0] for image in convert_to_exact(x).reshape(image_count, -1).tolist()]  # -1 reads 0
    results = [
        reduction(graph, [image[index] for index in window_indices if index >= min_index])
        for image in images
        for window_indices in windows
    ]
    return np.array(results, dtype=object).reshape(*x.shape[:2], *indices.shape[:-1])
