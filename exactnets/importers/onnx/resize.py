"""Resize and Upsample, by nearest-neighbour or linear interpolation."""

from fractions import Fraction
from math import ceil, floor

import numpy as np

from exactnets.trusted.base.errors import BadInput, quote_value

from .arithmetic import multiply_matrices
from .tensors import Tensor, check_tensor_size, normalize_axes, require_constant

_COORDINATE_MODES = (
    "half_pixel",
    "pytorch_half_pixel",
    "tf_half_pixel_for_nn",
    "asymmetric",
    "align_corners",
)
_ROUNDING_MODES = {
    "floor": floor,
    "ceil": ceil,
    "round_prefer_floor": lambda coordinate: ceil(coordinate - Fraction(1, 2)),
    "round_prefer_ceil": lambda coordinate: floor(coordinate + Fraction(1, 2)),
}


def _compute_coordinates(mode: str, size: int, count: int, scale: Fraction, is_exact: bool) -> list[Fraction]:
    """Return the input coordinate of each of `count` outputs, in exact arithmetic or else in float32."""
    one = Fraction(1) if is_exact else np.float32(1)
    half, factor = one / 2, scale if is_exact else np.float32(float(scale))
    indices = np.arange(count).astype(object if is_exact else np.float32)
    match mode:
        case "half_pixel" | "pytorch_half_pixel":
            coordinates = ((indices + half) / factor - half) * int(mode == "half_pixel" or count > 1)
        case "tf_half_pixel_for_nn":
            coordinates = (indices + half) / factor
        case "asymmetric":
            coordinates = indices / factor
        case _:
            coordinates = indices * (one * (size - 1)) / max(count - 1, 1)
    return list(map(Fraction, coordinates.tolist()))


def _compute_output_size(size: int, scale: Fraction, coordinate_mode: str) -> int:
    """Return floor(size * scale), or refuse a `scale` on whose effect runtimes disagree."""
    count = floor(size * scale)
    is_ambiguous = count != size * scale and (coordinate_mode == "align_corners" or count == size)
    if is_ambiguous or count != floor(np.float32(size) * np.float32(float(scale))):
        raise BadInput(
            f"runtimes differ on resizing an axis of size {size} by the scale {float(scale):.9g}; "
            "export the model with the output size instead of a scale"
        )
    return count


def apply_resize(
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | None = None,
    sizes: Tensor | None = None,
    *,
    opset: int,
    mode: str = "nearest",
    coordinate_transformation_mode: str = "half_pixel",
    nearest_mode: str = "round_prefer_floor",
    axes: Tensor | None = None,
    cubic_coeff_a: float = 0.0,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
) -> Tensor:
    if opset < 11 and roi is not None:  # there the second input is the scales
        return apply_upsample(x, roi, mode=mode)
    coordinate_mode = coordinate_transformation_mode
    if mode not in ("nearest", "linear") or coordinate_mode not in _COORDINATE_MODES:
        raise BadInput(
            f"expected the mode nearest or linear, with one of {', '.join(_COORDINATE_MODES)}; "
            f"found {quote_value(mode)} with {quote_value(coordinate_mode)}"
        )
    has_sizes = scales is None or not scales.size
    requested = require_constant(np.asarray(sizes if has_sizes else scales)).tolist()
    for axis, value in zip(normalize_axes(x, axes), requested, strict=True):
        size = x.shape[axis]
        scale = Fraction(value) / size if has_sizes else Fraction(value)
        count = value if has_sizes else _compute_output_size(size, scale, coordinate_mode)
        check_tensor_size([count, max(size, x.size // size)])
        coordinates = _compute_coordinates(coordinate_mode, size, count, scale, is_exact=True)
        if mode == "nearest":
            round_coordinate = _ROUNDING_MODES[nearest_mode]
            in_float32 = _compute_coordinates(coordinate_mode, size, count, scale, is_exact=False)
            selected, selected_in_float32 = (
                [Fraction(min(max(round_coordinate(coordinate), 0), size - 1)) for coordinate in side]
                for side in (coordinates, in_float32)
            )
            if selected != selected_in_float32:
                raise BadInput(
                    f"runtimes differ on resizing an axis of size {size} to {count}, since rounding the "
                    "scale or a coordinate to float32 selects another entry; select the entries with Gather"
                )
            coordinates = selected
        weights = np.zeros((size, count), dtype=object)
        for index, coordinate in enumerate(coordinates):
            lower, fraction = divmod(coordinate, 1)
            weights[min(max(lower, 0), size - 1), index] += 1 - fraction
            weights[min(max(lower + 1, 0), size - 1), index] += fraction
        x = np.moveaxis(multiply_matrices(np.moveaxis(x, axis, -1), weights), -1, axis)
    return x


def apply_upsample(x: Tensor, scales: Tensor, *, mode: str = "nearest") -> Tensor:
    if min(require_constant(scales).tolist()) < 1:
        raise BadInput(f"runtimes differ on a scale below 1 before opset 11; scales = {scales.tolist()}")
    return apply_resize(
        x,
        scales=scales,
        opset=11,
        mode=mode,
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    )
