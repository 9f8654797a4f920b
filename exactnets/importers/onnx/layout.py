"""Operators that rearrange the entries of tensors, or create a tensor of a given shape."""

from fractions import Fraction
from math import ceil, prod

import numpy as np

from exactnets.trusted.base.errors import BadInput, quote_value

from .arithmetic import TRAINING_MODE_ERROR
from .tensors import (
    Tensor,
    check_tensor_size,
    convert_to_exact,
    convert_to_forms,
    format_shapes,
    has_forms,
    make_real_constant,
    map_entries,
    normalize_axes,
    require_constant,
    to_integers,
)


def apply_flatten(x: Tensor, *, axis: int = 1) -> Tensor:
    if abs(axis) > x.ndim:
        raise BadInput(f"axis = {axis} is out of range for the shape {format_shapes(x)}")
    return x.reshape(prod(x.shape[:axis]), -1)


def apply_reshape(x: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    sizes = [
        x.shape[axis] if size == 0 and not allowzero else size for axis, size in enumerate(to_integers(shape))
    ]
    if min(sizes, default=0) < -1:
        raise BadInput(f"shape = {sizes} has a size below -1")
    return x.reshape(sizes)


def apply_concat(*parts: Tensor, axis: int = 1) -> Tensor:
    check_tensor_size([sum(part.size for part in parts)])
    result = np.concatenate(parts, axis)
    return convert_to_forms(result) if len(set(map(has_forms, parts))) > 1 else result


def apply_split(
    x: Tensor, split: Tensor | None = None, *, output_count: int, axis: int = 0, num_outputs: int = 0
) -> list[Tensor]:
    sizes = [-(-x.shape[axis] // output_count)] * output_count if split is None else to_integers(split)
    if min(sizes) < 0 or (split is not None and sum(sizes) != x.shape[axis]):
        raise BadInput(f"split = {sizes} does not partition axis {axis} of the shape {format_shapes(x)}")
    return np.split(x, np.cumsum(sizes[:-1], dtype=np.int64), axis)


def apply_slice(
    x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor | None = None, steps: Tensor | None = None
) -> Tensor:
    index = [slice(None)] * x.ndim
    sliced_axes = normalize_axes(x, axes)[: starts.size]
    strides = [1] * starts.size if steps is None else to_integers(steps)
    for axis, start, end, step in zip(
        sliced_axes, to_integers(starts), to_integers(ends), strides, strict=True
    ):
        index[axis] = slice(max(start, -x.shape[axis]), end, step)
    return x[tuple(index)]


def apply_gather(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    check_tensor_size([len(to_integers(indices)), x.size // x.shape[axis]])
    return np.asarray(np.take(x, indices, axis), dtype=x.dtype)


def _build_element_index(indices: Tensor, axis: int) -> tuple[Tensor, ...]:
    """Return the numpy index in which `indices` replaces each entry's own coordinate on `axis`."""
    index: list[Tensor] = list(np.indices(indices.shape))
    index[axis] = np.reshape(to_integers(indices), indices.shape)
    return tuple(index)


def _build_tuple_index(indices: Tensor) -> tuple[Tensor, ...]:
    """Return the numpy index for the coordinate tuples that lie along the last axis of `indices`."""
    return tuple(np.moveaxis(np.reshape(to_integers(indices), indices.shape), -1, 0))


def apply_gather_elements(x: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    return np.asarray(x[_build_element_index(indices, axis)])


def apply_gather_nd(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    check_tensor_size([*indices.shape[:-1], *x.shape[batch_dims + indices.shape[-1] :]])
    batch_index = np.indices(indices.shape[:-1])[:batch_dims]
    return np.asarray(x[(*batch_index, *_build_tuple_index(indices))], dtype=x.dtype)


def _scatter_updates(x: Tensor, index: tuple[Tensor, ...], updates: Tensor, reduction: str) -> Tensor:
    result = convert_to_exact(x)
    if reduction == "none":
        result[index] = updates
    elif reduction == "add":
        np.add.at(result, index, convert_to_exact(updates))
    else:
        raise BadInput(f"reduction must be 'none' or 'add', but is {quote_value(reduction)}")
    return convert_to_forms(result) if has_forms(x) != has_forms(updates) else result


def apply_scatter_elements(
    x: Tensor, indices: Tensor, updates: Tensor, *, axis: int = 0, reduction: str = "none"
) -> Tensor:
    return _scatter_updates(x, _build_element_index(indices, axis), updates, reduction)


def apply_scatter_nd(x: Tensor, indices: Tensor, updates: Tensor, *, reduction: str = "none") -> Tensor:
    return _scatter_updates(x, _build_tuple_index(indices), updates, reduction)


def apply_pad(
    x: Tensor,
    pads: Tensor,
    value: Tensor | float = 0.0,
    axes: Tensor | None = None,
    *,
    mode: str = "constant",
) -> Tensor:
    if mode not in ("constant", "reflect", "edge", "wrap"):
        raise BadInput(f"mode must be constant, reflect, edge or wrap, but is {quote_value(mode)}")
    widths = np.zeros((x.ndim, 2), dtype=np.int64)  # before and after each axis; a negative width crops
    widths[normalize_axes(x, axes)] = np.reshape(to_integers(pads), (2, -1)).T
    check_tensor_size(
        [size + sum(map(abs, pair)) for size, pair in zip(x.shape, widths.tolist(), strict=True)]
    )
    if (np.minimum(widths, 0).sum(axis=1) + x.shape < 0).any():
        raise BadInput(
            f"runtimes differ where pads crops more entries than the shape {format_shapes(x)} has: "
            f"pads = {quote_value(to_integers(pads))}"
        )
    x = x[tuple(slice(max(-before, 0), after if after < 0 else None) for before, after in widths)]
    fill_value = (make_real_constant(value) if isinstance(value, float) else value).ravel().astype(x.dtype)
    # Pad the entries' indices, counted from 1, so that index 0 selects the fill value.
    index = np.pad(np.arange(1, x.size + 1).reshape(x.shape), np.maximum(widths, 0), mode)  # type: ignore[call-overload, unused-ignore]
    return apply_gather(apply_concat(fill_value, x.ravel(), axis=0), index)


def apply_expand(x: Tensor, shape: Tensor) -> Tensor:
    result_shape = np.broadcast_shapes(x.shape, tuple(to_integers(shape)))
    check_tensor_size(result_shape)
    return np.broadcast_to(x, result_shape)


def apply_tile(x: Tensor, repeats: Tensor) -> Tensor:
    check_tensor_size([x.size, *to_integers(repeats)])
    return np.tile(x, to_integers(repeats))


def apply_trilu(x: Tensor, k: Tensor | int = 0, *, upper: int = 1) -> Tensor:
    mask = (np.triu if upper else np.tril)(np.ones(x.shape[-2:], dtype=np.int64), *to_integers(k))
    return map_entries(lambda entry, is_kept: entry * is_kept, x, mask)


def apply_depth_to_space(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    batch_size, _, height, width = x.shape
    channel_shape, order = {
        "DCR": ((blocksize, blocksize, -1), (3, 4, 1, 5, 2)),
        "CRD": ((-1, blocksize, blocksize), (1, 4, 2, 5, 3)),
    }[mode]
    blocks = x.reshape(batch_size, *channel_shape, height, width).transpose(0, *order)
    return blocks.reshape(batch_size, -1, height * blocksize, width * blocksize)


def apply_space_to_depth(x: Tensor, *, blocksize: int, mode: str = "DCR") -> Tensor:
    batch_size, channel_count, height, width = x.shape
    row_count, column_count = height // blocksize, width // blocksize
    order = {"DCR": (3, 5, 1), "CRD": (1, 3, 5)}[mode]
    blocks = x.reshape(batch_size, channel_count, row_count, blocksize, column_count, blocksize)
    return blocks.transpose(0, *order, 2, 4).reshape(batch_size, -1, row_count, column_count)


def apply_constant_of_shape(shape: Tensor, *, value: Tensor | None = None) -> Tensor:
    return apply_expand(make_real_constant(0) if value is None else value.reshape(()), shape)


def apply_range(start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    first, end, step = (Fraction(require_constant(operand).item()) for operand in (start, limit, delta))
    count = ceil((end - first) / step)
    check_tensor_size([count])
    return map_entries(lambda index, offset, stride: offset + index * stride, np.arange(count), start, delta)


def apply_dropout(
    x: Tensor, ratio: object = None, training_mode: Tensor | None = None, *, is_test: int = 1, seed: int = 0
) -> Tensor:
    if not is_test or (training_mode is not None and training_mode.any()):
        raise BadInput(TRAINING_MODE_ERROR)
    return x
