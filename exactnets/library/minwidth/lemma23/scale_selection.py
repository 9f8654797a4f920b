"""The choice of n for Lemma 23's network h_n, when it replaces each ReLU."""

from collections.abc import Callable
from fractions import Fraction
from math import ceil, log, log1p

from exactnets.library.minwidth.definitions.substitution import MAX_ITERATED_DEPTH
from exactnets.trusted.analysis.intervals import MAX_EXPONENT
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.networks.activation import Activation


def _compute_accurate_log(value: Fraction) -> float:
    """Return the logarithm of `value`, without cancellation near 1 or overflow."""
    return log1p(value - 1) if abs(value - 1) < 0.5 else log(value.numerator) - log(value.denominator)


def estimate_leaky_iterations(alpha: Fraction, excess: Fraction) -> int:
    """Estimate the least k >= 1 with alpha^k * excess <= 1."""
    return max(ceil(_compute_accurate_log(excess) / max(-_compute_accurate_log(alpha), 1e-300) - 1e-9), 1)


def choose_n(phi: Activation, bound_error: Callable[[int], Fraction], max_error: Fraction, depth: int) -> int:
    """Return a small n with bound_error(n) <= max_error. The error must fall like 1/n, or alpha^n for
    Leaky-ReLU.

    A scale n is a power of two, which binary floating point represents exactly. `depth` is that of the
    original.
    """
    n = 1
    while (excess := bound_error(n) / max_error) > 1:
        if phi.name != "leaky_relu":
            n <<= (ceil(excess) - 1).bit_length()
            check_limit(
                n.bit_length(), MAX_EXPONENT - 1, f"bits in the scale that brings {phi} near enough to ReLU"
            )
            continue
        n += estimate_leaky_iterations(phi.alpha, excess)
        if n * depth > MAX_ITERATED_DEPTH:
            raise BadInput(
                f"{phi} needs about {n:,} layers for each of {depth:,} ReLU layers, and {n * depth:,} is "
                f"past the limit of {MAX_ITERATED_DEPTH:,}; a smaller alpha or a larger eps needs fewer"
            )
    return n
