"""ONNX's element types, and constant folding in them.

Operators compute exactly. A runtime rounds each constant that it computes, and that rounded constant is the
weight of the network. So a computed constant is rounded here too, or refused where runtimes may disagree.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm, prod

import numpy as np

from exactnets.trusted.base.errors import BadInput

from .tensors import Tensor, is_constant

FLOAT, INT32, INT64, BOOL, FLOAT16, DOUBLE, BFLOAT16 = 1, 6, 7, 9, 10, 11, 16  # TensorProto.DataType

SIGNIFICAND_BITS = {FLOAT: 24, FLOAT16: 11, DOUBLE: 53, BFLOAT16: 8}  # of each floating-point type
# The supported types. A bfloat16 is held in the upper half of a float32.
NUMPY_TYPES = {
    FLOAT: "<f4",
    2: "u1",
    3: "i1",
    4: "<u2",
    5: "<i2",
    INT32: "<i4",
    INT64: "<i8",
    BOOL: "?",
    FLOAT16: "<f2",
    DOUBLE: "<f8",
    BFLOAT16: "<f4",
}

_CASTS = ("Cast", "CastLike")
# One IEEE 754 operation for each entry, so that every runtime rounds in the same way.
_CORRECTLY_ROUNDED = ("Add", "Sub", "Mul", "Div", "Sqrt", "Reciprocal", "LeakyRelu", "PRelu")
# Sums whose order of evaluation, and so whose intermediate rounding, is left to the runtime.
_ACCUMULATING = (
    *("Sum", "Mean", "CumSum", "ReduceSum", "ReduceMean", "ReduceL1", "Range", "MatMul", "Gemm", "Einsum"),
    *("Conv", "ConvTranspose", "AveragePool", "GlobalAveragePool"),
)


def _has_exact_partial_sums(operands: Sequence[Tensor], significand_bits: int) -> bool:
    """Return True only if every sum of products of the operands' entries fits in `significand_bits` bits."""
    bounds = []
    for operand in operands:
        entries = [Fraction(entry) for entry in operand.flat]
        bounds.append(lcm(*[entry.denominator for entry in entries]) * (1 + sum(map(abs, entries))))
    has_zero_factor = 1 in bounds[:2]  # such as the initial state of an unrolled recurrence
    return has_zero_factor or prod(bounds) <= 2**significand_bits


def _fold_real(result: Tensor, element_type: int, operator: str, operands: Sequence[Tensor]) -> Tensor:
    with np.errstate(over="ignore"):  # rounding to float64 first does not change an IEEE operation's result
        rounded = result.astype(NUMPY_TYPES[element_type])
    if element_type == BFLOAT16:
        rounded = (rounded.view("<u4") & np.uint32(0xFFFF0000)).view("<f4")
    folded = np.asarray(rounded).astype(np.float64).astype(object)
    # Runtimes may compute the 16-bit types in float32, and skip the rounding between two operators.
    if operator in _CORRECTLY_ROUNDED and element_type in (FLOAT, DOUBLE):
        return folded
    if operator in _CASTS and element_type != BFLOAT16:
        return folded
    real_operands = [operand for operand in operands if operand.dtype == object]
    is_exact = np.all(folded == result) and (
        operator not in _ACCUMULATING
        or _has_exact_partial_sums(real_operands, SIGNIFICAND_BITS[element_type])
    )
    if not is_exact:
        raise BadInput(
            "runtimes differ in how they round the constant that this node computes; "
            "export the model with constant folding enabled"
        )
    return folded


def _fold_integer(result: Tensor, element_type: int) -> Tensor:
    folded = result.astype(NUMPY_TYPES[element_type])
    if np.any(folded != result):
        raise BadInput(f"the constant that this node computes does not fit its type, {folded.dtype}")
    return folded if element_type == BOOL else folded.astype(np.int64)


def convert_result(result: Tensor, element_type: int, operator: str, operands: Sequence[Tensor]) -> Tensor:
    """Return the exact `result` of `operator` on `operands` as a tensor of `element_type`.

    A constant is folded in that type. A tensor that depends on the input stays exact.
    """
    is_real = element_type in SIGNIFICAND_BITS
    if is_constant(result):
        if is_real:
            return _fold_real(result, element_type, operator, operands)
        return _fold_integer(result, element_type)
    may_overflow = element_type not in (INT32, INT64, BOOL) and operator not in _CASTS
    if not is_real and (may_overflow or operator in ("Div", "ReduceMean")):
        raise BadInput(
            "the operator is not supported on integers that depend on the input, since it may truncate or "
            "overflow; cast them to a floating-point type first"
        )
    return result
