"""Operators that are affine in the operands that depend on the input, and arithmetic on constants."""

import operator
from fractions import Fraction
from functools import reduce
from math import isqrt, prod, sqrt, trunc

import numpy as np

from exactnets.importers.layering import NeuronGraph
from exactnets.storage.serialization import MAX_WEIGHTS
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import MAX_BITS, abbreviate_rational, count_bits
from exactnets.trusted.kernel.forms import ONE, AffineForm
from exactnets.trusted.networks.affine import build_affine_form

from .tensors import (
    Entry,
    Tensor,
    align_to_axis,
    check_tensor_size,
    convert_to_exact,
    convert_to_forms,
    format_shapes,
    has_forms,
    make_real_constant,
    map_entries,
    require_constant,
)

TRAINING_MODE_ERROR = "the node is in training mode; export the model in evaluation mode"


def _check_linear_product(*factors: Tensor) -> None:
    if sum(map(has_forms, factors)) > 1:
        raise BadInput("two factors depend on the input, so the product is not linear")


def add_tensors(graph: NeuronGraph, *terms: Tensor) -> Tensor:
    """Return the broadcast sum. Where two terms depend on the input, it merges a skip connection."""
    total = reduce(lambda left, right: map_entries(operator.add, left, right), terms)
    return map_entries(graph.add_merge, total) if sum(map(has_forms, terms)) > 1 else total


def negate_tensor(x: Tensor) -> Tensor:
    return map_entries(operator.neg, x)


def multiply_tensors(left: Tensor, right: Tensor) -> Tensor:
    _check_linear_product(left, right)
    return map_entries(operator.mul, left, right)


def divide_tensors(dividend: Tensor, divisor: Tensor) -> Tensor:
    """Return the broadcast quotient, which is truncated towards zero if both operands are integers."""
    if has_forms(divisor):
        raise BadInput("the divisor must be a constant, but depends on the input")
    if not all(divisor.flat):
        raise BadInput("division by zero")
    if object in (dividend.dtype, divisor.dtype):
        return map_entries(operator.truediv, dividend, divisor)
    return map_entries(lambda p, q: trunc(Fraction(p, q)), dividend, divisor)


def apply_mod(dividend: Tensor, divisor: Tensor, *, fmod: int = 0) -> Tensor:
    compute_remainder = (lambda p, q: p - q * trunc(Fraction(p) / q)) if fmod else operator.mod
    return map_entries(compute_remainder, require_constant(dividend), require_constant(divisor))


def apply_sqrt(x: Tensor) -> Tensor:
    """Return the square roots of a constant, correctly rounded to float64 as IEEE 754 requires."""
    return map_entries(lambda value: Fraction(sqrt(value)), require_constant(x))


def _compute_exact_root(value: Fraction) -> Fraction:
    root = Fraction(isqrt(abs(value.numerator)), isqrt(value.denominator))
    if root * root != value:
        raise BadInput(f"the square root of {abbreviate_rational(value)} is not a rational number")
    return root


def _compute_exact_power(base: Fraction, exponent: Fraction) -> Fraction:
    check_limit(count_bits(Fraction(base)) * abs(exponent.numerator), MAX_BITS, "bits in a power")
    if exponent.denominator > 2:
        raise BadInput(f"a power with exponent {abbreviate_rational(exponent)} may not be a rational number")
    return (_compute_exact_root(base) if exponent.denominator == 2 else base) ** exponent.numerator


def apply_pow(base: Tensor, exponent: Tensor) -> Tensor:
    return map_entries(_compute_exact_power, require_constant(base), require_constant(exponent))


def _multiply_by_constant_matrix(left: Tensor, right: Tensor) -> Tensor:
    columns = [build_affine_form(column, Fraction(0)) for column in right.T.tolist()]
    rows = []
    for forms in convert_to_forms(left).tolist():
        substitution = [ONE, *forms]
        rows.append([column.substitute_forms(substitution) for column in columns])
    product = np.array(rows, dtype=object).reshape(len(left), len(columns))
    return product if has_forms(left) else map_entries(lambda form: form.get_coefficient(0), product)


def multiply_matrices(a: Tensor, b: Tensor) -> Tensor:
    """Return `a @ b` with numpy's rules for vectors and batches. One operand at most may hold forms."""
    _check_linear_product(a, b)
    left = a[None] if a.ndim == 1 else a
    right = b[:, None] if b.ndim == 1 else b
    if not (a.ndim and b.ndim) or left.shape[-1] != right.shape[-2]:
        raise BadInput(f"the shapes {format_shapes(a, b)} do not multiply")
    batch_shape = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    shape = (*batch_shape, left.shape[-2], right.shape[-1])
    check_tensor_size(shape)
    check_limit(prod(shape) * left.shape[-1], MAX_WEIGHTS, "weights in a product of matrices")
    left, right = (np.broadcast_to(matrix, (*batch_shape, *matrix.shape[-2:])) for matrix in (left, right))
    product = np.empty(shape, dtype=object)
    for index in np.ndindex(*batch_shape):
        if has_forms(b):
            product[index] = _multiply_by_constant_matrix(right[index].T, left[index].T).T
        else:
            product[index] = _multiply_by_constant_matrix(left[index], right[index])
    return product.reshape((*batch_shape, *a.shape[-2:-1], *(b.shape[-1:] if b.ndim > 1 else ())))


def apply_gemm(
    graph: NeuronGraph,
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    if (transA and a.ndim != 2) or b.ndim != 2:
        raise BadInput(f"expected two matrices, found the shapes {format_shapes(a, b)}")
    product = multiply_matrices(a.T if transA else a, b.T if transB else b)
    product = multiply_tensors(product, make_real_constant(alpha))
    if c is None:
        return product
    total = add_tensors(graph, product, multiply_tensors(c, make_real_constant(beta)))
    if total.shape != product.shape:
        raise BadInput(f"the bias and the product have the incompatible shapes {format_shapes(c, product)}")
    return total


def apply_einsum(*factors: Tensor, equation: str) -> Tensor:
    _check_linear_product(*factors)
    check_tensor_size([factor.size for factor in factors])
    return np.asarray(np.einsum(equation, *map(convert_to_exact, factors)))


def apply_batch_normalization(
    graph: NeuronGraph,
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    output_count: int,
    epsilon: float = float(np.float32(1e-5)),
    momentum: float = 0.9,
    spatial: int = 1,
    is_test: int = 1,
    training_mode: int = 0,
) -> Tensor:
    if training_mode or not is_test or output_count > 1:
        raise BadInput(TRAINING_MODE_ERROR)
    try:
        padded_variance = add_tensors(graph, require_constant(variance), make_real_constant(epsilon))
        deviation = map_entries(_compute_exact_root, padded_variance)
    except BadInput as error:
        raise BadInput(f"{error}; fold this node into the preceding layer, and export again") from None
    centered = add_tensors(graph, x, align_to_axis(x, negate_tensor(mean), 1))
    scaled = multiply_tensors(centered, align_to_axis(x, divide_tensors(scale, deviation), 1))
    return add_tensors(graph, scaled, align_to_axis(x, bias, 1))


def sum_entries(entries: list[Entry]) -> Entry:
    """Sum pairwise, so that a long form is not copied once for each term."""
    if len(entries) < 2:
        return entries[0] if entries else 0
    middle = len(entries) // 2
    return sum_entries(entries[:middle]) + sum_entries(entries[middle:])


def average_entries(entries: list[Entry]) -> Entry:
    return sum_entries(entries) * Fraction(1, len(entries))


def multiply_entries(entries: list[Entry]) -> Entry:
    constants = [entry for entry in entries if not isinstance(entry, AffineForm)]
    if len(constants) < len(entries):
        raise BadInput(
            "the factors depend on the input, so the product is not linear: "
            f"{len(entries) - len(constants)} of {len(entries)} factors are not constant"
        )
    return prod(constants)


def apply_cumsum(x: Tensor, axis: Tensor, *, exclusive: int = 0, reverse: int = 0) -> Tensor:
    axis_index = int(axis.item())
    size = x.shape[axis_index]
    check_tensor_size([size, size])
    triangle = np.tril(np.ones((size, size), dtype=np.int64), -exclusive)
    sums = multiply_matrices(np.moveaxis(x, axis_index, -1), triangle if reverse else triangle.T)
    return np.moveaxis(sums, -1, axis_index)


def apply_scaler(graph: NeuronGraph, x: Tensor, *, offset: Tensor, scale: Tensor) -> Tensor:
    return multiply_tensors(add_tensors(graph, x, negate_tensor(offset)), scale)


def apply_linear_regressor(
    graph: NeuronGraph, x: Tensor, *, coefficients: Tensor, intercepts: Tensor | None = None, targets: int = 1
) -> Tensor:
    return apply_gemm(graph, np.atleast_2d(x), coefficients.reshape(targets, -1), intercepts, transB=1)
