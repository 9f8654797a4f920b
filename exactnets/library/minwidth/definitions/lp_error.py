"""An upper bound on the L^p distance between a target and a function that is constant on cells."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import pairwise, product
from math import prod
from operator import itemgetter

from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.base.validators import Box, Vector

from .geometry import create_point_box

type TargetEnclosure = Callable[[Box], Box]  # maps a box to an interval for each of the target's outputs

SIGNIFICANT_BITS = 40  # of each term of a sum, which bounds the size of the sum
DECIMAL_DIGITS = 6  # of a reported bound


def round_up(value: Fraction) -> Fraction:
    """Return `value` rounded up to about SIGNIFICANT_BITS significant bits."""
    numerator, denominator = value.as_integer_ratio()
    shift = SIGNIFICANT_BITS - numerator.bit_length() + denominator.bit_length()
    if shift < 0:
        return Fraction(-(-numerator // (denominator << -shift)) << -shift)
    return Fraction(-((-numerator << shift) // denominator), 1 << shift)


def compute_volume(box: Box) -> Fraction:
    return prod([high - low for low, high in box], start=Fraction(1))


def subdivide_box(box: Box, parts: int) -> Iterator[Box]:
    """Return the subboxes of `box`, with each side divided into `parts` equal intervals."""
    knots = [[low + (high - low) * k / parts for k in range(parts + 1)] for low, high in box]
    return product(*map(pairwise, knots))


def bound_distance_power(a: Box, b: Box, p: int) -> Fraction:
    """Return an upper bound on the sum of |u_j - v_j|^p, over every u in `a` and v in `b`."""
    distances = [max(u[1] - v[0], v[1] - u[0]) for u, v in zip(a, b, strict=True)]
    return round_up(sum([round_up(distance) ** p for distance in distances], Fraction(0)))


def bound_error_integral(
    enclose: TargetEnclosure,
    regions: Iterable[tuple[Box, Vector]],
    p: int,
    domain: Box,
    uncovered_fraction: Fraction,
    output_range: Box,
    parts: int = 1,
) -> Fraction:
    """Return an upper bound on the integral over `domain` of the sum of |f_j - target_j|^p.

    The caller must show that for each (box, v) in `regions`, f equals v on some subset of the box; that these
    subsets cover all of `domain` but at most `uncovered_fraction`; and that f(domain) lies in `output_range`.
    """
    domain_volume = compute_volume(domain)
    uncovered_measure = domain_volume * max(uncovered_fraction, Fraction(0))
    terms = [(bound_distance_power(enclose(domain), output_range, p), uncovered_measure)]
    for region_box, output in regions:
        report_progress("bounding the error", len(terms))
        clipped = tuple(
            (max(low, start), min(high, end))
            for (low, high), (start, end) in zip(region_box, domain, strict=True)
        )
        if all(low < high for low, high in clipped):
            output_box = create_point_box(output)
            measure = compute_volume(clipped) / parts ** len(domain)
            for subbox in subdivide_box(clipped, parts):
                terms.append((bound_distance_power(enclose(subbox), output_box, p), measure))

    # Each term bounds the integrand on a set of at most that measure, and the sets cover the domain. Boxes
    # may overlap, so in the worst case the domain's measure is assigned to the largest terms first.
    total, remaining_measure = Fraction(0), domain_volume
    for integrand_bound, measure in sorted(terms, key=itemgetter(0), reverse=True):
        assigned_measure = min(measure, remaining_measure)
        total += round_up(integrand_bound * assigned_measure)
        remaining_measure = round_up(remaining_measure - assigned_measure)
    return total


def bound_root(value: Fraction, p: int) -> Fraction:
    """Return an upper bound on the p-th root of `value`, as a decimal of about DECIMAL_DIGITS digits."""
    if value <= 0:
        return Fraction(0)
    binary_exponent = value.numerator.bit_length() - value.denominator.bit_length()
    unit = Fraction(10) ** (binary_exponent * 30103 // (100000 * p) - DECIMAL_DIGITS + 1)
    # Integer division: dividing Fractions computes a gcd of large integers, which a timeout cannot interrupt.
    scaled_value = -(-value.numerator * unit.denominator**p // (value.denominator * unit.numerator**p))
    low, high = 0, 1
    while high**p < scaled_value:
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if middle**p < scaled_value else (low, middle)
    return high * unit
