"""Parsing and formatting of exact rational numbers.

Python limits the length of conversions between `int` and decimal text, and the user may lower that limit.
Longer numbers are converted through `Decimal`, which has no such limit.
"""

import re
import sys
from decimal import MAX_EMAX, MAX_PREC, Context, Decimal, Inexact
from fractions import Fraction
from functools import lru_cache
from numbers import Rational, Real

from .errors import BadInput, check_limit, quote_value

MAX_DIGITS = 100_000
MAX_BITS = MAX_DIGITS * 10 // 3

_EXACT_CONTEXT = Context(prec=MAX_PREC, Emax=MAX_EMAX, traps=[Inexact])  # raises instead of rounding
_MAX_DIRECT_BITS = 4096
_MAX_PLAIN_LENGTH = sys.int_info.str_digits_check_threshold  # `int` accepts this length under any limit
_PLAIN_FRACTION = re.compile(r"(-?[0-9]+)(?:/([1-9][0-9]*))?")
_FACTOR_PATTERN = (
    r"\s*(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]+))?"
    r"(?:\s*(?:\^|\*\*)\s*(?:([-+]?[0-9]+)|\(([-+]?[0-9]+)\)))?\s*"
)


def parse_integer(text: str) -> int:
    """Parse `text` as an optional sign followed by ASCII decimal digits."""
    check_limit(len(text), MAX_DIGITS, "digits in a number")
    digits = text[1:] if text[:1] in ("-", "+") else text
    if not (digits.isascii() and digits.isdigit()):
        raise BadInput(f"expected an integer, found {quote_value(text)}")
    try:
        return int(text)
    except ValueError:  # longer than sys.get_int_max_str_digits()
        return int(Decimal(text))


def count_bits(value: Fraction) -> int:
    """Return the larger of the bit lengths of the numerator and the denominator of `value`."""
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def compute_power(base: Fraction, exponent: int) -> Fraction:
    """Return `base ** exponent`. The size of the result is checked before it is computed."""
    if not base and exponent < 0:
        raise BadInput("division by zero")
    check_limit((count_bits(base) - 1) * abs(exponent) * 3 // 10, MAX_DIGITS, "digits in a power")
    return base**exponent


def _parse_factor(text: str) -> Fraction:
    """Parse an unsigned decimal literal, optionally raised to an integer power."""
    match = re.fullmatch(_FACTOR_PATTERN, text)
    if match is None:
        raise BadInput('not a number; write one like "3/8", "0.1", "1e-30" or "2^-10"')
    integer_digits, fraction_digits, decimal_exponent, bare_power, parenthesized_power = match.groups("")
    shift = parse_integer(decimal_exponent or "0") - len(fraction_digits)
    check_limit(abs(shift), MAX_DIGITS, "digits in a number")
    base = parse_integer(integer_digits + fraction_digits) * Fraction(10) ** shift
    return compute_power(base, parse_integer(bare_power or parenthesized_power or "1"))


@lru_cache(maxsize=4096)  # deep networks repeat a few weights many times
def _parse_plain_fraction(text: str) -> Fraction | None:
    """Parse the canonical notation `p` or `p/q`. Return None for any other text."""
    match = _PLAIN_FRACTION.fullmatch(text)
    return None if match is None else Fraction(int(match[1]), int(match[2] or 1))


def _parse_rational_text(text: str) -> Fraction:
    """Parse an optional sign, a factor, and optionally `/` and a second factor."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    numerator, slash, denominator = (text[1:] if text[:1] in ("-", "+") else text).partition("/")
    magnitude = _parse_factor(numerator) * (compute_power(_parse_factor(denominator), -1) if slash else 1)
    return -magnitude if text[0] == "-" else magnitude


def parse_rational(value: object, location: str) -> Fraction:
    """Convert a number or its text to a `Fraction`. A float denotes its decimal `str`, so 0.1 is 1/10."""
    if (
        type(value) is str
        and len(value) <= _MAX_PLAIN_LENGTH
        and (number := _parse_plain_fraction(value)) is not None
    ):
        return number
    try:
        if type(value) is Fraction:
            number = value
        elif isinstance(value, str):
            number = _parse_rational_text(value)
        elif isinstance(value, Rational) and not isinstance(value, bool):
            number = Fraction(int(value.numerator), int(value.denominator))
        elif isinstance(value, Real | Decimal) and not isinstance(value, bool):
            number = _parse_rational_text(str(value))
        else:
            raise BadInput("not a number")
        check_limit(count_bits(number), MAX_BITS, "bits in a number")
    except BadInput as error:
        raise error.with_location(f"{location} is {quote_value(value)}") from None
    return number


def _convert_to_decimal(integer: int) -> Decimal:
    """Convert `integer` exactly, by divide and conquer, because `Decimal(integer)` takes quadratic time."""
    if integer.bit_length() <= _MAX_DIRECT_BITS:
        return Decimal(integer)
    shift = integer.bit_length() // 2
    high = integer >> shift
    low = integer - (high << shift)
    scale = _EXACT_CONTEXT.power(2, shift)
    return _EXACT_CONTEXT.fma(_convert_to_decimal(high), scale, _convert_to_decimal(low))


def format_rational(value: Fraction | int) -> str:
    """Return `value` as `p` or `p/q`, with all of its digits."""
    try:
        return str(value)
    except ValueError:  # longer than sys.get_int_max_str_digits()
        numerator = f"{_convert_to_decimal(value.numerator):f}"
        if value.denominator == 1:
            return numerator
        return f"{numerator}/{_convert_to_decimal(value.denominator):f}"


def _abbreviate_integer(text: str) -> str:
    if len(text) <= 80:
        return text
    return f"{text[:20]}...({len(text.lstrip('-'))} digits)...{text[-20:]}"


def abbreviate_rational(value: Fraction | int) -> str:
    """Format `value` for a message, eliding the middle digits of a long numerator or denominator."""
    return "/".join(map(_abbreviate_integer, format_rational(value).split("/")))
