"""Enclosures of exp, log, powers, sin, cos, tanh, erf and pi, in integer arithmetic.

`bits` affects only the width of an enclosure, never its soundness. At a point the relative width is about
2^-bits. Near the non-zero roots of sin and cos, the absolute width is about 2^-bits.
A rational argument is passed as a numerator `n` and a positive denominator `d`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from math import isqrt

from .intervals import (
    MAX_EXPONENT,
    ONE_INTERVAL,
    ZERO_INTERVAL,
    EnclosureError,
    Interval,
    absolute,
    add,
    hull,
    make_overflow_error,
    maximum,
    minimum,
    multiply,
    negate,
    raise_to_integer,
    reciprocal,
    round_outward,
    subtract,
)

_GUARD_BITS = 12  # extra precision that absorbs the rounding errors of a series
_MAX_ROOT_DEGREE = 64  # a root of higher degree is computed as exp(log(x)/degree)

type PointEnclosure = Callable[[int, int, int], Interval]  # (n, d, bits) gives an enclosure of f(n/d)
_memoize = lru_cache(maxsize=1 << 14)  # adjacent subdomains share endpoints


def _sum_series(n: int, d: int, ratio: Callable[[int], tuple[int, int]], bits: int) -> Interval:
    """Enclose the sum of t[0] = 1 and t[k] = t[k-1] * (n/d) * a/b, where (a, b) = ratio(k) are positive.

    Precondition: once |t[k]| <= |t[k-1]|/2, the same holds for every later k. That bounds the tail.
    """
    scale = 1 << (bits + _GUARD_BITS)
    if not n:
        return ONE_INTERVAL
    total, term, error, total_error, k = scale, scale, 0, 0, 0  # t[k] * scale is within `error` of `term`
    while True:
        k += 1
        a, b = ratio(k)
        a, b = a * n, b * d
        term, error = term * a // b, error * abs(a) // b + 2
        total, total_error = total + term, total_error + error
        if abs(term) <= 1 and 2 * abs(a) <= b:
            total_error += 1 + error  # the tail sums to at most |t[k]|
            return total - total_error, total + total_error, scale


def _enclose_increasing(enclose_point: PointEnclosure, interval: Interval, bits: int) -> Interval:
    """Enclose an increasing function on `interval`, by `enclose_point` at the two endpoints."""
    bits += _GUARD_BITS
    low, high, d = round_outward(interval, bits + _GUARD_BITS)
    return (
        enclose_point(low, d, bits)
        if low == high
        else hull(enclose_point(low, d, bits), enclose_point(high, d, bits))
    )


def _enclose_arctangent(n: int, d: int, sign: int, bits: int) -> Interval:
    """Enclose atan(n/d) if `sign` is -1, and atanh(n/d) if it is 1. Requires |n/d| <= 1/2."""
    return multiply((n, n, d), _sum_series(sign * n * n, d * d, lambda k: (2 * k - 1, 2 * k + 1), bits))


@lru_cache(maxsize=256)
def pi(bits: int) -> Interval:
    """Enclose pi by Machin's formula, pi = 16 atan(1/5) - 4 atan(1/239)."""
    first, second = _enclose_arctangent(1, 5, -1, bits + 8), _enclose_arctangent(1, 239, -1, bits + 8)
    return subtract(multiply((16, 16, 1), first), multiply((4, 4, 1), second))


@_memoize
def _enclose_exp(n: int, d: int, bits: int) -> Interval:
    """Enclose exp(n/d) as exp(n/(d * 2^k))^(2^k), where k brings the argument below 1/2."""
    if n > MAX_EXPONENT * d:
        raise make_overflow_error()
    if n < -MAX_EXPONENT * d:  # e > 2
        return 0, 1, 1 << MAX_EXPONENT
    squarings = (2 * abs(n) // d).bit_length()
    reduced = _sum_series(n, d << squarings, lambda k: (1, k), bits + squarings)
    value = raise_to_integer(reduced, 1 << squarings, bits + _GUARD_BITS)
    return minimum(value, ONE_INTERVAL) if n < 0 else maximum(value, ONE_INTERVAL)


@_memoize
def _enclose_log(n: int, d: int, bits: int) -> Interval:
    """Enclose log(n/d), after reducing the argument to [1/2, 2] by a power of 2."""
    if n <= 0:
        raise EnclosureError("the argument of a logarithm may be 0 or negative")
    if d <= 2 * n and n <= 2 * d:  # log t = 2 atanh((t - 1)/(t + 1))
        return round_outward(
            multiply((2, 2, 1), _enclose_arctangent(n - d, n + d, 1, bits)), bits + _GUARD_BITS
        )
    exponent = n.bit_length() - d.bit_length()
    reduced = _enclose_log(n, d << exponent, bits) if exponent > 0 else _enclose_log(n << -exponent, d, bits)
    return round_outward(
        add(reduced, multiply((exponent, exponent, 1), _enclose_log(2, 1, bits))), bits + _GUARD_BITS
    )


def log(interval: Interval, bits: int) -> Interval:
    low, high, d = interval  # no rounding: near 1, the result depends on the lowest bits
    return hull(_enclose_log(low, d, bits), _enclose_log(high, d, bits))


def _compute_integer_root(n: int, degree: int) -> int:
    """Return the largest integer r with r^degree <= n. Newton's iteration converges to it from above."""
    if degree == 2 or not n:
        return isqrt(n)
    root = 1 << (n.bit_length() // degree + 1)
    while (lower := ((degree - 1) * root + n // pow(root, degree - 1)) // degree) < root:
        root = lower
    return root


@_memoize
def _enclose_root(n: int, d: int, degree: int, bits: int) -> Interval:
    """Enclose (n/d)^(1/degree), which is (n * d^(degree - 1))^(1/degree) / d. A rational root is exact."""
    radicand = n * pow(d, degree - 1) << (bits * degree)
    root = _compute_integer_root(radicand, degree)
    return root, root + (pow(root, degree) != radicand), d << bits


def _enclose_power(n: int, d: int, exponent: Interval, bits: int) -> Interval:
    """Enclose (n/d)^exponent. Requires n >= 0."""
    low, high, degree = exponent
    if not n:
        if low < 0:
            raise EnclosureError("the base may be 0 with a negative power")
        return int(high == 0), int(low == 0), 1
    if low == high and degree <= _MAX_ROOT_DEGREE and degree * (n * d).bit_length() <= 8 * MAX_EXPONENT:
        return raise_to_integer(
            _enclose_root(n, d, degree, bits + _GUARD_BITS + low.bit_length()), low, bits + _GUARD_BITS
        )
    return exp(multiply(exponent, log((n, n, d), bits + 2 * _GUARD_BITS)), bits)


def power(base: Interval, exponent: Interval, bits: int) -> Interval:
    """Enclose base^exponent, where 0^0 is 1. A negative `base` requires an integer `exponent`."""
    if exponent[0] == exponent[1] and not exponent[0] % exponent[2]:
        return raise_to_integer(base, exponent[0] // exponent[2], bits)
    low, high, d = base
    if low < 0:
        raise EnclosureError("the base of a root or of a non-integer power may be negative")
    # For each exponent, the power is monotone in the base.
    return hull(_enclose_power(low, d, exponent, bits), _enclose_power(high, d, exponent, bits))


def sqrt(interval: Interval, bits: int) -> Interval:
    return power(interval, (1, 1, 2), bits)


@_memoize
def _enclose_sine_at(n: int, d: int, shift: int, bits: int) -> tuple[Interval, int, int]:
    """Enclose sin(t + shift * pi/2) at t = n/d.

    Also returns integers `first` and `last` such that neither [t / (pi/2), first) nor (last, t / (pi/2)]
    contains an integer. They locate the extrema between two such points.
    """
    bits += _GUARD_BITS
    half_pi = multiply(pi(bits + 64 * ((abs(n) // d).bit_length() // 64 + 1)), (1, 1, 2))
    low, high, e = multiply((n, n, d), reciprocal(half_pi))
    quadrant = (2 * low + e) // (2 * e)
    r, r_high, f = round_outward(
        subtract((n, n, d), multiply((quadrant, quadrant, 1), half_pi)), bits // 2 + bits
    )
    if (quadrant + shift) % 2:
        value = _sum_series(-r * r, f * f, lambda k: (1, (2 * k - 1) * 2 * k), bits)
    else:
        value = multiply((r, r, f), _sum_series(-r * r, f * f, lambda k: (1, 2 * k * (2 * k + 1)), bits))
    value = add(value, (r - r_high, r_high - r, f))  # the slope is at most 1 between r/f and r_high/f
    return (
        round_outward(negate(value) if (quadrant + shift) % 4 >= 2 else value, bits),
        -(-low // e),
        high // e,
    )


def _enclose_sine(shift: int, interval: Interval, bits: int) -> Interval:
    """Enclose sin(x + shift * pi/2) on `interval`. Extrema are at endpoints or multiples of pi/2."""
    low, high, d = round_outward(interval, bits + _GUARD_BITS)
    left, first, _ = _enclose_sine_at(low, d, shift, bits)
    right, _, last = _enclose_sine_at(high, d, shift, bits)
    a, b, e = hull(left, right)
    phases = [(k + shift) % 4 for k in range(first, min(last + 1, first + 4))]
    return -e if 3 in phases else max(a, -e), e if 1 in phases else min(b, e), e


@_memoize
def _enclose_tanh(n: int, d: int, bits: int) -> Interval:
    if n < 0:
        return negate(_enclose_tanh(-n, d, bits))
    if n > bits * d:  # 1 - tanh t < 2 exp(-2t)
        return (1 << bits) - 1, 1 << bits, 1 << bits
    precision = bits + max(d.bit_length() - n.bit_length(), 0)
    sigmoid = reciprocal(add(ONE_INTERVAL, _enclose_exp(-2 * n, d, precision)))
    return round_outward(subtract(add(sigmoid, sigmoid), ONE_INTERVAL), bits)


@_memoize
def _enclose_erf(n: int, d: int, bits: int) -> Interval:
    if n < 0:
        return negate(_enclose_erf(-n, d, bits))
    if n * n > bits * d * d:  # 1 - erf t <= exp(-t^2)
        return (1 << bits) - 1, 1 << bits, 1 << bits
    # erf t = 2t exp(-t^2) / sqrt(pi) * (1 + 2t^2/3 + (2t^2)^2/(3*5) + ...)
    factor = multiply(_enclose_exp(-n * n, d * d, bits), reciprocal(sqrt(pi(bits), bits)))
    series = multiply((2 * n, 2 * n, d), _sum_series(2 * n * n, d * d, lambda k: (1, 2 * k + 1), bits))
    return minimum(round_outward(multiply(factor, series), bits), ONE_INTERVAL)


exp = partial(_enclose_increasing, _enclose_exp)
tanh = partial(_enclose_increasing, _enclose_tanh)
erf = partial(_enclose_increasing, _enclose_erf)
sin, cos = partial(_enclose_sine, 0), partial(_enclose_sine, 1)

# The unary functions, keyed by their names in a target.
FUNCTIONS: dict[str, Callable[[Interval, int], Interval]] = {
    "abs": lambda v, bits: absolute(v),
    "relu": lambda v, bits: maximum(v, ZERO_INTERVAL),
    "floor": lambda v, bits: (v[0] // v[2], v[1] // v[2], 1),
    "sqrt": sqrt,
    "exp": exp,
    "log": log,
    "sin": sin,
    "cos": cos,
    "tanh": tanh,
    "erf": erf,
}
_ASSOCIATIVE_OPERATIONS = {"sum": add, "product": multiply, "min": minimum, "max": maximum}


def apply_operation(operation: str, operands: Sequence[Interval], bits: int) -> Interval:
    """Enclose an operation of a target, other than Piecewise, on the operand intervals `operands`."""
    if combine := _ASSOCIATIVE_OPERATIONS.get(operation):
        return reduce(lambda v, w: round_outward(combine(v, w), bits), operands)
    if operation == "power":
        return power(round_outward(operands[0], bits), round_outward(operands[1], bits), bits)
    return pi(bits) if operation == "pi" else FUNCTIONS[operation](operands[0], bits)
