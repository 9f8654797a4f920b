"""Symbolic tensors, as numpy arrays.

A tensor that depends on the input holds affine forms, comparisons or probabilities. A real constant holds
Fractions, or floats that stand for their binary values. An integer or boolean constant has a numpy dtype.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod

import numpy as np

from exactnets.importers.classifiers import ProbabilityGroup
from exactnets.importers.layering import NeuronGraph
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.kernel.forms import AffineForm, as_form

MAX_ENTRIES = 20_000_000  # in one tensor

type Tensor = np.ndarray
type Entry = AffineForm | Fraction | int
type Reduction = Callable[[NeuronGraph, list[Entry]], Entry]


@dataclass(frozen=True)
class ComparisonEntry:
    """The boolean `difference >= 0`, or its negation, where `difference` depends on the input."""

    difference: AffineForm
    is_negated: bool


@dataclass(frozen=True)
class ProbabilityEntry:
    """An output of a Softmax or a Sigmoid. The entries of one `group` are ordered as their logits are."""

    logit: AffineForm
    group: ProbabilityGroup


def has_entries_of(tensor: Tensor, entry_type: type | tuple[type, ...]) -> bool:
    """Return whether `tensor` holds `entry_type`. Symbolic tensors are homogeneous, so one entry decides."""
    return bool(tensor.size) and isinstance(tensor.flat[0], entry_type)


def has_forms(tensor: Tensor) -> bool:
    return has_entries_of(tensor, AffineForm)


def is_constant(tensor: Tensor) -> bool:
    return not has_entries_of(tensor, (AffineForm, ComparisonEntry, ProbabilityEntry))


def require_constant(tensor: Tensor) -> Tensor:
    """Return `tensor`, which is an operand that must not depend on the input."""
    if not is_constant(tensor):
        raise BadInput("the operator is not piecewise linear in an operand that depends on the input")
    return tensor


def format_shapes(*tensors: Tensor) -> str:
    return " and ".join(str(list(tensor.shape)) for tensor in tensors)


def check_tensor_size(shape: Sequence[int]) -> None:
    """Refuse a tensor of this shape, before it is allocated, if it has over `MAX_ENTRIES` entries."""
    check_limit(prod([max(int(size), 1) for size in shape]), MAX_ENTRIES, "entries in a tensor")


def map_entries(function: Callable[..., object], *tensors: Tensor) -> Tensor:
    """Apply `function` elementwise to the broadcast `tensors`. It receives stored floats as Fractions."""
    try:
        shape = np.broadcast_shapes(*[tensor.shape for tensor in tensors])
    except ValueError:
        raise BadInput(f"the shapes {format_shapes(*tensors)} do not broadcast") from None
    check_tensor_size(shape)
    columns = [np.broadcast_to(tensor, shape).ravel().tolist() for tensor in tensors]
    results = [
        function(*[Fraction(value) if type(value) is float else value for value in arguments])
        for arguments in zip(*columns, strict=True)
    ]
    result_types = set(map(type, results)) or {int if all(t.dtype != object for t in tensors) else object}
    dtype = bool if result_types == {bool} else np.int64 if result_types == {int} else object
    result = np.array(results, dtype=dtype).reshape(shape)
    return convert_to_forms(result) if AffineForm in result_types and len(result_types) > 1 else result


def convert_to_forms(tensor: Tensor) -> Tensor:
    return map_entries(as_form, tensor)


def convert_to_exact(tensor: Tensor) -> Tensor:
    """Return a copy with a Fraction for each stored float, so that arithmetic on it does not round."""
    return map_entries(lambda entry: entry, tensor)


def make_real_constant(value: object) -> Tensor:
    return np.asarray(value, dtype=np.float64).astype(object)


def to_integers(tensor: Tensor | int) -> list[int]:
    """Return the entries of a shape, a list of axes or a tensor of indices, in row-major order."""
    if np.asarray(tensor).dtype == object:
        raise BadInput(
            "a shape, an axis or an index must be an integer constant, "
            "found a tensor that is floating-point or depends on the input"
        )
    return [int(value) for value in np.ravel(tensor)]


def normalize_axes(x: Tensor, axes: Tensor | int | None) -> list[int]:
    """Return `axes` as non-negative axes of `x`. None stands for all of them."""
    return list(range(x.ndim)) if axes is None else [range(x.ndim)[axis] for axis in to_integers(axes)]


def align_to_axis(x: Tensor, values: Tensor, axis: int) -> Tensor:
    """Reshape `values` so that its first axis broadcasts against `axis` of `x`."""
    return values.reshape(values.shape + (1,) * (x.ndim - axis - values.ndim))
