"""The error sum, against integrals in closed form."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets.library.minwidth.definitions.lp_error import (
    bound_distance_power,
    bound_error_integral,
    bound_root,
    round_up,
)
from tests.support.dense import rationals

UNIT = ((Fraction(0), Fraction(1)),)
sizes = st.builds(lambda q, k: q * Fraction(7) ** k, rationals(Fraction(1, 12), 9), st.integers(-200, 200))


@given(sizes, st.integers(1, 40))
def test_rounding_and_roots_are_tight_upper_bounds(value, p):
    assert value <= round_up(value) < value * (1 + Fraction(1, 2**38))
    root = bound_root(value, p)
    assert (root * Fraction(9999, 10000)) ** p < value <= root**p


def test_a_root_is_the_least_decimal_of_its_length():
    roots = [bound_root(Fraction(n), 2) for n in (0, 2, 3, 5, 9)]
    assert roots == [0, *map(Fraction, ("1.41422", "1.73206", "2.23607")), 3]


def test_distance_power_uses_the_farthest_endpoints():
    a, b = ((Fraction(0), Fraction(1)),), ((Fraction(3), Fraction(7)),)
    assert bound_distance_power(a, b, 2) == bound_distance_power(b, a, 2) == 49


@given(st.integers(1, 6), st.integers(1, 5), st.integers(1, 4))
def test_the_sum_is_above_the_integral_of_the_identity(n, p, parts):
    cells = [(((Fraction(k, n), Fraction(k + 1, n)),), (Fraction(k, n),)) for k in range(n)]
    found = bound_error_integral(lambda box: box, cells, p, UNIT, Fraction(0), UNIT, parts)
    integral = Fraction(1, (p + 1) * n**p)
    assert integral < found <= integral + Fraction(101, 100 * parts * n**p)


@pytest.mark.parametrize(("d", "parts"), [(2, 2), (3, 4)])
def test_the_parts_of_a_cell_share_its_volume(d, parts):
    """Each part contributes its largest x1."""
    found = bound_error_integral(
        lambda box: box[:1], [(UNIT * d, (0,))], 1, UNIT * d, Fraction(0), UNIT, parts
    )
    assert found == Fraction(parts + 1, 2 * parts)


def test_overlapping_boxes_count_the_larger_error_once():
    def bound_integral(*regions):
        return bound_error_integral(lambda box: ((0, 0),), regions, 1, UNIT, Fraction(0), UNIT)

    half = ((Fraction(0), Fraction(1, 2)),)
    outside = ((Fraction(1), Fraction(9)),)
    assert bound_integral((UNIT, (Fraction(1),)), (half, (Fraction(3),)), (outside, (Fraction(99),))) == 2


def test_root_computes_no_gcd_of_a_large_argument(monkeypatch):
    """A time limit could not interrupt it."""
    value, lengths, gcd = Fraction(7**30_000, 3**40_000), [], math.gcd
    monkeypatch.setattr(math, "gcd", lambda a, b: lengths.append(max(a, b).bit_length()) or gcd(a, b))
    root = bound_root(value, 1000)
    assert 0 < max(lengths) < 100
    assert (root * Fraction(9999, 10_000)) ** 1000 < value <= root**1000
