"""Parsing and formatting of exact rationals."""

import sys
from decimal import Decimal
from fractions import Fraction

import numpy
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, Network, prove, verify
from exactnets.trusted.base.rationals import abbreviate_rational, format_rational, parse_rational
from exactnets.trusted.base.strict_json import parse_json


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("3/8", Fraction(3, 8)),
        (" -3 / 8 ", Fraction(-3, 8)),
        ("\N{MINUS SIGN}.5", Fraction(-1, 2)),
        ("+2.", 2),
        ("1e-30", Fraction(1, 10**30)),
        ("1.5E+3", 1500),
        ("2^-10", Fraction(1, 1024)),
        ("-2**2", -4),
        ("3/2^(-2)", 12),
        (0.1, Fraction(1, 10)),
        (1e-30, Fraction(1, 10**30)),
        (Decimal("0.25"), Fraction(1, 4)),
        (sympy.Rational(2, 6), Fraction(1, 3)),
        (numpy.int64(7), 7),
    ],
)
def test_a_number_is_parsed_exactly(value, expected):
    number = parse_rational(value, "it")
    assert (number, type(number), type(number.numerator)) == (expected, Fraction, int)


@pytest.mark.parametrize(
    "value",
    [
        "",
        "-",
        ".",
        "1/0",
        "0^-1",
        "1/2/3",
        "1,5",
        "1_0",
        "0x10",
        "--1",
        "٣",
        "2^0.5",
        "nan",
        float("inf"),
        True,
        None,
        [1],
    ]
    + ["1e1000000000", "2^1000000000", "2^" + "9" * 5000, "9" * 200_000, sympy.sqrt(2)],
    ids=lambda value: repr(value)[:20],
)
def test_an_invalid_number_is_rejected_with_a_short_message(value):
    with pytest.raises(BadInput, match="^delta is ") as error:
        parse_rational(value, "delta")
    assert len(str(error.value)) < 250


@given(st.fractions(), st.integers(0, 6000))
def test_formatting_round_trips_at_any_length(value, digits):
    value *= Fraction(10**digits + 1, 3 ** (2 * digits))
    assert parse_rational(format_rational(value), "it") == value and len(abbreviate_rational(value)) < 170


@pytest.mark.parametrize("digits", [79, 80, 81, 82, 500, 30_000])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_number_is_abbreviated(sign, digits):
    for size in (10 ** (digits - 1), 10**digits - 1, 10**digits // 7):
        expected = format_rational(sign * size)
        short = f"{expected[:20]}...({digits} digits)...{expected[-20:]}"
        assert abbreviate_rational(sign * size) == (expected if len(expected) <= 80 else short)


@pytest.mark.parametrize("n", [7**9000, -(7**9000), 2**16384, 1 - 2**16384, 10**9000], ids=range(5))
def test_a_long_integer_is_formatted_exactly(n):
    assert format_rational(n) == f"{Decimal(n):f}"


@pytest.fixture
def lowest_digit_limit():
    original_limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(640)
    yield
    sys.set_int_max_str_digits(original_limit)


@pytest.mark.parametrize("digit_count", [640, 641, 700, 4301])
def test_parsing_ignores_the_interpreter_limit_on_digits(lowest_digit_limit, digit_count):
    text, expected = "1" * digit_count, 10**digit_count // 9
    assert parse_rational(text, "it") == parse_json(text, "it") == expected
    assert parse_rational(f"-1/{text}", "it") == Fraction(-1, expected)
    assert format_rational(expected) == text


def test_certificates_ignore_the_interpreter_limit_on_digits(lowest_digit_limit):
    weight = "1" * 700
    network = Network.from_arrays([[[1]], [[weight]]], [[0], [0]])
    results = [prove(network, "0 <= x <= 1", f"y {relation} {weight}") for relation in ("<=", "<")]
    assert [verify(result.certificate).verdict for result in results] == ["proved", "refuted"]
