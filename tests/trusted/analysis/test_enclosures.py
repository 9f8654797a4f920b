"""Rational enclosures, against python-flint's ball arithmetic."""

from fractions import Fraction as F

import pytest
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets.trusted.analysis import elementary, intervals
from exactnets.trusted.analysis.intervals import (
    EnclosureError,
    get_endpoints,
    make_interval,
    make_point_interval,
)
from tests.support.ball_arithmetic import to_ball

NAMES = ["exp", "log", "sqrt", "sin", "cos", "tanh", "erf"]
PI = F(314159265358979323846264338327950288419716939937510, 10**50)
HARD_POINTS = [
    F(0),
    F(1),
    F(1, 2),
    F(2),
    F(355),
    F(1, 2**22),
    F(1, 10**300),
    1 + F(1, 10**80),
    1 - F(1, 10**80),
]
HARD_POINTS += [k * PI / 2 + shift for k in (1, 2, 3, 4, 10**6) for shift in (0, F(1, 10**49))]
HARD_POINTS += [F(10**4), F(10**7), F(10**22), F(10**300), F(3**700, 2**1100), F(87, 10), F(45)]
NUMBERS = st.builds(lambda m, e: m * F(2) ** e, st.fractions(-4, 4), st.integers(-90, 9))


@pytest.fixture(autouse=True)
def set_reference_precision(monkeypatch):
    monkeypatch.setattr(ctx, "prec", 5000)


def contains_value(interval, expected):
    low, high = map(to_ball, get_endpoints(interval))
    return expected.is_finite() and not (expected < low or expected > high)


def is_tight(interval, expected, bits, floor=0):
    low, high = get_endpoints(interval)
    return to_ball(high - low) <= (abs(expected) + floor) * arb(2) ** (4 - bits) + arb(2) ** -16000


def check_against_flint(name, x, bits):
    if (name == "log" and x <= 0) or (name == "sqrt" and x < 0) or (name == "exp" and x > 11400):
        with pytest.raises(EnclosureError):
            getattr(elementary, name)(make_point_interval(x), bits)
        return
    actual, expected = getattr(elementary, name)(make_point_interval(x), bits), getattr(to_ball(x), name)()
    assert contains_value(actual, expected), x
    assert is_tight(actual, expected, bits, floor=int(name in ("sin", "cos") and abs(x) > 1)), x


@pytest.mark.parametrize("bits", [8, 64, 300])
@pytest.mark.parametrize("name", NAMES)
def test_zeros_extrema_and_extreme_arguments(name, bits):
    for x in HARD_POINTS:
        check_against_flint(name, x, bits)
        check_against_flint(name, -x, bits)


@settings(max_examples=300)
@given(st.sampled_from(NAMES), NUMBERS, st.integers(1, 200))
def test_generated_points(name, x, bits):
    check_against_flint(name, x, bits)


@settings(max_examples=200)
@given(st.sampled_from(NAMES), NUMBERS, NUMBERS, st.integers(1, 80))
def test_enclosure_covers_interior_points(name, a, b, bits):
    a, b = (abs(a) + F(1, 10**40), abs(b) + F(1, 10**40)) if name in ("log", "sqrt") else (a, b)
    actual = getattr(elementary, name)(make_interval(a, b), bits)
    assert all(contains_value(actual, getattr(to_ball(a + (b - a) * F(k, 12)), name)()) for k in range(13))


@pytest.mark.parametrize("k", [-3, -2, -1, 0, 1, 2, 3, 4, 10**6 + 1])
def test_extremum_is_included_only_if_it_is_in_the_interval(k):
    function, peak = elementary.sin if k % 2 else elementary.cos, 1 if k % 4 < 2 else -1
    at, step = k * PI / 2, F(1, 1000)
    assert peak in get_endpoints(function(make_interval(at - step, at + step), 64))
    for side in (step, -step):
        assert max(map(abs, get_endpoints(function(make_interval(at + side, at + 2 * side), 64)))) < 1


@pytest.mark.parametrize("bits", [1, 64, 2000])
def test_pi(bits):
    assert contains_value(elementary.pi(bits), arb.pi()) and is_tight(elementary.pi(bits), arb.pi(), bits)


@settings(max_examples=150)
@given(NUMBERS.filter(bool), st.fractions(-9, 9, max_denominator=100))
def test_powers(base, exponent):
    base = base if exponent.denominator == 1 else abs(base)
    actual = elementary.power(make_point_interval(base), make_point_interval(exponent), 64)
    expected = to_ball(base) ** (int(exponent) if exponent.denominator == 1 else to_ball(exponent))
    assert contains_value(actual, expected) and is_tight(actual, expected, 64)


def test_rational_values_are_exact():
    assert get_endpoints(elementary.power(make_interval(0, F(8, 27)), make_point_interval(F(2, 3)), 64)) == (
        0,
        F(4, 9),
    )
    assert get_endpoints(elementary.power(make_interval(0, 1), make_interval(0, 1), 64)) == (0, 1)
    exact = [("exp", 0, 1), ("log", 1, 0), ("sin", 0, 0), ("cos", 0, 1), ("tanh", 0, 0), ("erf", 0, 0)]
    assert all(
        get_endpoints(getattr(elementary, name)(make_point_interval(x), 64)) == (y, y) for name, x, y in exact
    )


def test_exp_underflow_has_a_short_enclosure():
    low, high = get_endpoints(elementary.exp(make_point_interval(-(10**7)), 64))
    assert low == 0 < high and high.denominator.bit_length() < 20_000


@settings(max_examples=200)
@given(NUMBERS, NUMBERS, NUMBERS, NUMBERS, st.integers(-7, 7), st.integers(1, 30))
def test_arithmetic_against_fractions(a, b, c, d, n, bits):
    v, w = make_interval(a, b), make_interval(c, d)
    for x, y in [(a, c), (a, d), (b, c), (b, d), ((a + b) / 2, (c + d) / 2)]:
        cases = [
            (intervals.subtract(v, w), x - y),
            (intervals.round_outward(intervals.multiply(v, w), bits), x * y),
            (intervals.maximum(v, w), max(x, y)),
            (intervals.minimum(v, w), min(x, y)),
            (intervals.absolute(v), abs(x)),
        ]
        cases += [(intervals.raise_to_integer(v, n, bits), x**n)] if n >= 0 or a * b > 0 else []
        assert all(
            get_endpoints(actual)[0] <= expected <= get_endpoints(actual)[1] for actual, expected in cases
        )


@pytest.mark.parametrize("name", NAMES)
def test_error_terms_are_sound_without_guard_bits(name, monkeypatch):
    monkeypatch.setattr(elementary, "_GUARD_BITS", 0)
    monkeypatch.setattr(ctx, "prec", 200)
    for bits in (6, 9):
        for k in range(1 if name in ("log", "sqrt") else -60, 60):
            x = F(k, 11)
            assert contains_value(
                getattr(elementary, name)(make_point_interval(x), bits), getattr(to_ball(x), name)()
            ), (x, bits)
