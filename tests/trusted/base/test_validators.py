"""The validators, and their error messages."""

from fractions import Fraction

import numpy
import pytest

from exactnets import BadInput
from exactnets.trusted.base import validators
from exactnets.trusted.base.errors import check_limit, quote_value, suggest_name
from exactnets.trusted.base.rationals import (
    MAX_BITS,
    MAX_DIGITS,
    abbreviate_rational,
    compute_power,
    parse_integer,
    parse_rational,
)

PAIR = validators.expect_list(validators.expect_integer(0, 9), 2, 2)


def parse_record(value, location):
    return validators.parse_object(value, location, ["a"], ["b"])


@pytest.mark.parametrize(
    ("validator", "value", "expected"),
    [
        (validators.parse_positive, "1e-9", Fraction(1, 10**9)),
        (validators.expect_integer(2, 3), "2", 2),
        (validators.expect_integer(2, 3), 3.0, 3),
        (validators.parse_boolean, False, False),
        (validators.parse_string, "", ""),
        (validators.expect_choice("a", "b"), " B ", "b"),
        (validators.allow_none(validators.parse_positive), None, None),
        (validators.allow_none(validators.parse_positive), "2", 2),
        (PAIR, range(2), (0, 1)),
        (PAIR, numpy.array([0, 1]), (0, 1)),
        (validators.parse_matrix, [[1, 2]], ((1, 2),)),
        (validators.expect_increasing(2), [0, 1, 2], (0, 1, 2)),
        (validators.expect_distinct(PAIR), [1, 0], (1, 0)),
        (validators.parse_interval, [1, 1], (1, 1)),
        (validators.parse_box, [[1, 2]], ((1, 2),)),
        (parse_record, {"a": 1}, {"a": 1}),
        (parse_record, {"a": 1, "b": 2}, {"a": 1, "b": 2}),
    ],
)
def test_a_valid_value_is_parsed(validator, value, expected):
    assert validator(value, "v") == expected


@pytest.mark.parametrize(
    ("validator", "value", "message"),
    [
        (validators.parse_positive, 0, "v must be positive, but is 0"),
        (validators.expect_integer(2, 3), 1, "v must be an integer of at least 2, but is 1"),
        (validators.expect_integer(2, 3), "5/2", "v must be an integer of at least 2, but is 5/2"),
        (validators.expect_integer(2, 3), 4, "v: 4 is past the limit of 3"),
        (validators.parse_positive, range(2), "v is range(0, 2): not a number"),
        (validators.parse_boolean, 1, "v must be true or false, but is 1"),
        (validators.parse_string, 1, "v must be text, but is 1"),
        (validators.expect_choice("a", "b"), "c", "v is 'c'; expected a, b"),
        (PAIR, "12", "v must be a list, but is '12'"),
        (PAIR, b"12", "v must be a list, but is b'12'"),
        (PAIR, {1, 2}, "v must be a list, but is {1, 2}"),
        (PAIR, [1], "v has 1 entries, but needs at least 2"),
        (PAIR, [1, 2, 3], "entries in v: 3 is past the limit of 2"),
        (PAIR, [1, 10], "v[1]: 10 is past the limit of 9"),
        (validators.parse_matrix, [[1], [1, 2]], "v[1] has 2 entries, but needs 1: as many as the first row"),
        (validators.expect_increasing(2), [1, 0], "v must increase, but v[1] = 0 is below v[0]"),
        (validators.expect_increasing(2), [0, 1, 1], "v must increase, but v[2] = 1 repeats v[1]"),
        (validators.expect_distinct(PAIR), [1, 1], "v must be distinct, but v[1] repeats v[0]"),
        (validators.parse_interval, [1, 0], "v is empty: 1 is above 0"),
        (validators.parse_interval, [0, 1, 2], "v has 3 entries, but needs 2: [low, high]"),
        (parse_record, [], "v must be an object, but is []"),
        (parse_record, {"b": 1}, 'v lacks "a"'),
        (parse_record, {"a": 1, "c": 1}, "v has the unknown key 'c'; expected a, b"),
    ],
)
def test_an_invalid_value_is_rejected(validator, value, message):
    with pytest.raises(BadInput) as error:
        validator(value, "v")
    assert str(error.value) == message


def test_values_in_messages_are_short():
    assert len(quote_value("a" * 99)) == len(quote_value(b"a" * 99)) == 70
    assert quote_value([[[[[1]]]]]) == "[[[[...]]]]" and "\n" not in quote_value(numpy.eye(2))
    assert quote_value(10**5000) == "a very long number"
    assert abbreviate_rational(Fraction(10**79, 10**80 + 1)) == f"{10**79}/{10**19}...(81 digits)...{1:020}"


def test_suggest_name_gives_the_closest_match_or_all_names():
    letters = list("abcdefghijklm")
    assert suggest_name("DETLA", ["beta", "Delta"]) == "did you mean Delta?"
    assert suggest_name(7, []) == "expected none"
    assert suggest_name("z", letters[:12]) == "expected " + ", ".join(letters[:12])
    assert suggest_name("z", letters) == "expected " + ", ".join(letters[:12]) + ", ..."


@pytest.mark.parametrize(("size", "shown"), [(10**15 - 1, "999,999,999,999,999"), (10**15, "about 2\\^49")])
def test_check_limit_formats_the_size(size, shown):
    check_limit(size, size, "it")
    with pytest.raises(BadInput, match=f"it: {shown} is past"):
        check_limit(size, 1, "it")


def test_numbers_have_size_limits():
    assert parse_integer("+" + "0" * 4400 + "7") == parse_integer("+7") == -parse_integer("-7") == 7
    assert compute_power(Fraction(1, 2), -333_336) == 2**333_336 and compute_power(
        Fraction(0), 0
    ) == compute_power(Fraction(1), 10**9)
    for exceed_limit in (
        lambda: compute_power(Fraction(2), 333_337),
        lambda: compute_power(Fraction(1, 2), -333_337),
        lambda: parse_integer("0" * (MAX_DIGITS + 1)),
        lambda: parse_rational(f"0e{MAX_DIGITS + 1}", "v"),
        lambda: parse_rational(Fraction(1, 1 << MAX_BITS), "v"),
    ):
        with pytest.raises(BadInput, match="past the limit"):
            exceed_limit()
    for text in ("", "+", "1 ", "1_0", "٣", "+-1"):
        with pytest.raises(BadInput, match="expected an integer"):
            parse_integer(text)
