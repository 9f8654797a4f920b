"""Interval arithmetic with rational endpoints. Each result encloses the image of its operands.

An interval is three integers `(low, high, denominator)`, with low <= high and a positive denominator.
Arithmetic is exact. Only `round_outward` widens an interval, and only once its integers have grown long.
"""

from collections.abc import Callable
from fractions import Fraction
from math import gcd

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.forms import AffineForm

# Magnitudes above 2^MAX_EXPONENT overflow. Those below 2^-MAX_EXPONENT may be rounded outward to 0.
MAX_EXPONENT = 16_384
MAX_POWER_BITS = 256

Interval = tuple[int, int, int]

ZERO_INTERVAL: Interval = (0, 0, 1)
ONE_INTERVAL: Interval = (1, 1, 1)


class EnclosureError(BadInput):
    """An operation has no finite enclosure on its operands. Narrower operands may have one."""


def make_overflow_error() -> EnclosureError:
    return EnclosureError(f"its magnitude may be larger than the limit of 2^{MAX_EXPONENT}")


def make_point_interval(value: Fraction | int) -> Interval:
    return value.numerator, value.numerator, value.denominator


def make_interval(low: Fraction | int, high: Fraction | int) -> Interval:
    """Return the interval with the given endpoints, which may be in either order."""
    return hull(make_point_interval(low), make_point_interval(high))


def get_endpoints(interval: Interval) -> tuple[Fraction, Fraction]:
    return Fraction(interval[0], interval[2]), Fraction(interval[1], interval[2])


def round_outward(interval: Interval, bits: int) -> Interval:
    """Return a superset of `interval` whose endpoints keep `bits` significant bits.

    An interval with a short denominator is returned unchanged. Raises `EnclosureError` on overflow.
    """
    low, high, denominator = interval
    denominator_bits, low_bits, high_bits = denominator.bit_length(), low.bit_length(), high.bit_length()
    if low_bits - denominator_bits > MAX_EXPONENT or high_bits - denominator_bits > MAX_EXPONENT:
        raise make_overflow_error()
    if denominator_bits <= 3 * bits:
        return interval
    shift = bits + min(
        max(denominator_bits - min(low_bits or high_bits, high_bits or low_bits), 0), MAX_EXPONENT
    )
    if denominator_bits <= shift + 2 * bits:
        return interval
    return (low << shift) // denominator, -((-high << shift) // denominator), 1 << shift


def round_up(value: Fraction, bits: int) -> Fraction:
    """Return `value` rounded up to about `bits` significant bits."""
    shift = max(bits + value.denominator.bit_length() - value.numerator.bit_length(), 0)
    return Fraction(-((-value.numerator << shift) // value.denominator), 1 << shift)


def _align_denominators(left: Interval, right: Interval) -> tuple[int, int, int, int, int]:
    """Return the endpoints of `left`, those of `right`, and their common denominator."""
    (left_low, left_high, left_denominator), (right_low, right_high, right_denominator) = left, right
    if left_denominator == right_denominator:
        return left_low, left_high, right_low, right_high, left_denominator
    divisor = gcd(left_denominator, right_denominator)
    left_scale, right_scale = right_denominator // divisor, left_denominator // divisor
    return (
        left_low * left_scale,
        left_high * left_scale,
        right_low * right_scale,
        right_high * right_scale,
        left_denominator * left_scale,
    )


def add(left: Interval, right: Interval) -> Interval:
    left_low, left_high, right_low, right_high, denominator = _align_denominators(left, right)
    return left_low + right_low, left_high + right_high, denominator


def negate(interval: Interval) -> Interval:
    return -interval[1], -interval[0], interval[2]


def subtract(left: Interval, right: Interval) -> Interval:
    return add(left, negate(right))


def multiply(left: Interval, right: Interval) -> Interval:
    (left_low, left_high, left_denominator), (right_low, right_high, right_denominator) = left, right
    if left_low >= 0 and right_low >= 0:
        return left_low * right_low, left_high * right_high, left_denominator * right_denominator
    products = left_low * right_low, left_low * right_high, left_high * right_low, left_high * right_high
    return min(products), max(products), left_denominator * right_denominator


def enclose_form(form: AffineForm, get_interval: Callable[[int], Interval]) -> Interval:
    """Enclose the values of `form` when each variable ranges over `get_interval(variable)`."""
    total = None
    for variable, coefficient in form.row.items():
        low, high, denominator = get_interval(variable)
        term = (
            (coefficient * low, coefficient * high, denominator)
            if coefficient > 0
            else (coefficient * high, coefficient * low, denominator)
        )
        total = term if total is None else add(total, term)
    low, high, denominator = total or ZERO_INTERVAL
    return low, high, denominator * form.denominator


def reciprocal(interval: Interval) -> Interval:
    low, high, denominator = interval
    if low <= 0 <= high:
        raise EnclosureError("the divisor may be 0")
    return (
        (denominator * low, denominator * high, low * high)
        if low != high
        else make_point_interval(Fraction(denominator, low))
    )


def absolute(interval: Interval) -> Interval:
    low, high, denominator = interval
    return max(low, -high, 0), max(high, -low), denominator


def maximum(left: Interval, right: Interval) -> Interval:
    left_low, left_high, right_low, right_high, denominator = _align_denominators(left, right)
    return max(left_low, right_low), max(left_high, right_high), denominator


def minimum(left: Interval, right: Interval) -> Interval:
    left_low, left_high, right_low, right_high, denominator = _align_denominators(left, right)
    return min(left_low, right_low), min(left_high, right_high), denominator


def hull(left: Interval, right: Interval) -> Interval:
    """Return the smallest interval that contains `left` and `right`."""
    left_low, left_high, right_low, right_high, denominator = _align_denominators(left, right)
    return min(left_low, right_low), max(left_high, right_high), denominator


def intersect(left: Interval, right: Interval) -> Interval:
    """Return the intersection of two enclosures of one value."""
    left_low, left_high, right_low, right_high, denominator = _align_denominators(left, right)
    return max(left_low, right_low), min(left_high, right_high), denominator


def raise_to_integer(base: Interval, exponent: int, bits: int) -> Interval:
    """Enclose `base` to the power `exponent` by repeated squaring. 0^0 is 1."""
    if exponent.bit_length() > MAX_POWER_BITS:
        raise EnclosureError(
            f"the exponent is past the limit of 2^{MAX_POWER_BITS}: it has {exponent.bit_length()} bits"
        )
    if exponent < 0:
        base, exponent = reciprocal(base), -exponent
    low, high, denominator = base
    if exponent % 2 and low < 0 < high:  # an odd power is increasing
        return hull(
            raise_to_integer((low, low, denominator), exponent, bits),
            raise_to_integer((high, high, denominator), exponent, bits),
        )
    magnitude, result = absolute(base), ONE_INTERVAL
    for digit in f"{exponent:b}":
        result = multiply(result, result)
        result = round_outward(
            multiply(result, magnitude) if digit == "1" else result, bits + exponent.bit_length()
        )
    return negate(result) if exponent % 2 and low < 0 else result
