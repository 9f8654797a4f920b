"""The number systems in which a network can be evaluated."""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from exactnets.trusted.analysis import intervals
from exactnets.trusted.analysis.activations import enclose_activation
from exactnets.trusted.networks.activation import Activation

type Number = Any  # an mpmath number, a numpy scalar or an interval, by the arithmetic
type MpmathContext = Any  # mpmath has no type annotations
type ActivationFunction = Callable[[Number], Number]

_GUARD_BITS = 20  # extra precision inside an activation, whose result is then rounded once
_SATURATION = 2**32  # exp(-t) counts as 0 for a greater t
_MIN_EXPONENT = -1_000_000  # of an mpmath number that is converted to a Fraction
_MAX_SERIES_BITS = 1024  # above this, the checker's series take far longer than mpmath


class Arithmetic(NamedTuple):
    """The operations of a number system. `from_ratio(p, q)` converts p/q to it."""

    from_ratio: Callable[[int, int], Number]
    get_activation: Callable[[Activation], ActivationFunction]
    add: Callable[[Number, Number], Number] = operator.add
    multiply: Callable[[Number, Number], Number] = operator.mul


def create_context(bits: int) -> MpmathContext:
    """Return a private mpmath context, so that the user's `mp.prec` is neither read nor changed."""
    from mpmath import MPContext

    context = MPContext()
    context.prec = bits
    return context


@lru_cache(maxsize=16)
def _get_public_type(bits: int) -> type:
    """Return a subclass of `mpmath.mpf` that has a precision of `bits`, and can be pickled."""
    from mpmath import mpf

    context = create_context(bits)
    context.mpf.__reduce__ = lambda self: (make_public_number, (bits, self._mpf_))
    return type("mpf", (context.mpf, mpf), {})


def make_public_number(bits: int, raw_value: tuple[int, ...]) -> Number:
    """Return the mpmath number whose `_mpf_` is `raw_value`. It prints and computes with `bits` bits."""
    return _get_public_type(bits)(raw_value)


def to_fraction(value: Number) -> Fraction | None:
    """Return the exact value of a float or an mpmath number, or None if it is not finite."""
    if value != value or abs(value) == float("inf"):
        return None
    if not hasattr(value, "man_exp"):
        return Fraction(float(value))
    mantissa, exponent = value.man_exp
    magnitude: Fraction = abs(int(mantissa)) * Fraction(2) ** max(int(exponent), _MIN_EXPONENT)
    return -magnitude if value < 0 else magnitude


def _create_smooth_function(activation: Activation, bits: int) -> ActivationFunction:
    """Return a smooth activation in mpmath, by formulas that neither overflow nor cancel."""
    mp, name = create_context(bits + _GUARD_BITS), activation.name
    alpha, lam = (
        mp.fdiv(*value.as_integer_ratio()) for value in (activation.alpha, activation.lam or Fraction(1))
    )

    def compute_softplus(z: Number) -> Number:
        return max(z, mp.zero) + (mp.log1p(mp.exp(-abs(z))) if abs(z) < _SATURATION else 0)

    def compute_activation(argument: Number) -> Number:
        z = mp.mpf(argument)
        match name:
            case "softplus":
                return compute_softplus(alpha * z) / alpha
            case "elu" | "celu" | "selu":
                exponent = z / alpha if name == "celu" else z
                return lam * (z if z > 0 else alpha * mp.expm1(max(exponent, -_SATURATION)))
            case "tanh":
                return mp.tanh(z)
            case "sigmoid":
                return 1 / (1 + mp.exp(-max(min(z, _SATURATION), -_SATURATION)))
            case _ if not abs(z) < (_SATURATION**0.5 if name == "gelu" else _SATURATION):
                return max(z, mp.zero)
            case "gelu":
                return z * mp.ncdf(z)
            case "silu":
                return z / (1 + mp.exp(-z))
        return z * mp.tanh(compute_softplus(z))

    return compute_activation


def _create_floating_arithmetic(
    from_ratio: Callable[[int, int], Number], from_mpmath: Callable[[Number], Number], bits: int
) -> Arithmetic:
    """Return floating-point arithmetic with these two rounding conversions. Activations propagate NaN."""
    zero, one, mp = from_ratio(0, 1), from_ratio(1, 1), create_context(bits)

    def create_activation(activation: Activation) -> ActivationFunction:
        alpha = from_ratio(*activation.alpha.as_integer_ratio())
        match activation.name:
            case "relu":
                return lambda z: zero if z < zero else z
            case "leaky_relu":
                return lambda z: z * alpha if z < zero else z
            case "step":
                return lambda z: zero if z < zero else one if z >= zero else z
        function = mp.floor if activation.name == "floor" else _create_smooth_function(activation, bits)
        return lambda z: from_mpmath(function(z if hasattr(z, "man_exp") else float(z)))

    return Arithmetic(cache(from_ratio), cache(create_activation))


def create_binary_arithmetic(bits: int) -> Arithmetic:
    """Return floating point with a significand of `bits` bits and any exponent, rounding to nearest."""
    mp = create_context(bits)
    return _create_floating_arithmetic(mp.fdiv, mp.mpf, bits)


def create_machine_arithmetic(dtype: str) -> Arithmetic:
    """Return numpy's "float32" or "float64", which also overflows and underflows."""
    import numpy as np

    scalar_type, bits = np.dtype(dtype).type, np.finfo(dtype).nmant + 1
    mp = create_context(bits)
    return _create_floating_arithmetic(
        lambda p, q: scalar_type(float(mp.fdiv(p, q))), lambda value: scalar_type(float(value)), bits
    )


def create_interval_arithmetic(bits: int) -> Arithmetic:
    """Return the checker's rational intervals, which enclose the values of a smooth network."""
    return Arithmetic(
        lambda p, q: (p, p, q),
        lambda activation: lambda z: enclose_activation(activation, intervals.round_outward(z, bits), bits),
        intervals.add,
        intervals.multiply,
    )


def _create_mpmath_enclosure(activation: Activation, bits: int) -> ActivationFunction:
    """Return a function that encloses a smooth activation on an interval, by evaluating its endpoints."""
    mp = create_context(bits + _GUARD_BITS)
    compute_activation = _create_smooth_function(activation, bits + 2 * _GUARD_BITS)
    underflow_exponent = -(intervals.MAX_EXPONENT + bits)

    def enclose_number(value: Number) -> tuple[Fraction, Fraction]:
        if value and mp.mag(value) < underflow_exponent:
            return -(Fraction(2) ** underflow_exponent), Fraction(2) ** underflow_exponent
        center = to_fraction(value) or Fraction(0)
        radius = abs(center) / (1 << bits)
        return center - radius, center + radius

    def enclose_value(z: Number) -> Number:
        low, high = intervals.get_endpoints(intervals.round_outward(z, bits))
        arguments = [
            mp.fdiv(*low.as_integer_ratio(), rounding="f"),
            mp.fdiv(*high.as_integer_ratio(), rounding="c"),
        ]
        values = [compute_activation(argument) for argument in arguments]
        lower, upper = enclose_number(min(values))[0], enclose_number(max(values))[1]
        # Each activation is monotonic, except around a minimum in (-3/2, -1/2), left of which |slope| < 1.
        if activation.name in ("gelu", "silu", "mish") and low < Fraction(-1, 2) and high > Fraction(-3, 2):
            lower -= high - low
        return intervals.round_outward(intervals.make_interval(lower, upper), bits)

    return enclose_value


def create_reference_arithmetic(bits: int) -> Arithmetic:
    """Return interval arithmetic that is fast at any precision. At a high one it trusts mpmath."""
    arithmetic = create_interval_arithmetic(bits)
    if bits <= _MAX_SERIES_BITS:
        return arithmetic
    return arithmetic._replace(get_activation=cache(partial(_create_mpmath_enclosure, bits=bits)))
