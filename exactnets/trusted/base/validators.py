"""Validators for values that come from JSON or from a Python caller.

A validator takes a value and its location, such as `network.layers[0].bias`. It returns the value in exact,
typed form, or raises `BadInput` that names the location. The functions named `parse_*` are validators, and
those named `expect_*` return one.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from fractions import Fraction

from .errors import BadInput, check_limit, quote_value, suggest_name
from .rationals import abbreviate_rational, parse_rational

type Validator[T] = Callable[[object, str], T]
Vector = tuple[Fraction, ...]
Box = tuple[tuple[Fraction, Fraction], ...]

MAX_ITEMS = 2_000_000


def parse_positive(value: object, location: str) -> Fraction:
    """Parse a rational number that is greater than 0."""
    number = parse_rational(value, location)
    if number <= 0:
        raise BadInput(f"{location} must be positive, but is {abbreviate_rational(number)}")
    return number


def expect_integer(minimum: int, limit: int) -> Validator[int]:
    """Return a validator for an integer of at least `minimum`, whose size limit is `limit`."""

    def parse_bounded_integer(value: object, location: str) -> int:
        number = parse_rational(value, location)
        if number.denominator != 1 or number < minimum:
            found = abbreviate_rational(number)
            raise BadInput(f"{location} must be an integer of at least {minimum}, but is {found}")
        check_limit(number.numerator, limit, location)
        return number.numerator

    return parse_bounded_integer


def parse_boolean(value: object, location: str) -> bool:
    """Accept True or False, but not 0 or 1."""
    if type(value) is not bool:
        raise BadInput(f"{location} must be true or false, but is {quote_value(value)}")
    return value


def parse_string(value: object, location: str) -> str:
    if not isinstance(value, str):
        raise BadInput(f"{location} must be text, but is {quote_value(value)}")
    return value


def expect_choice(*choices: str) -> Validator[str]:
    """Return a validator for one of `choices`, which ignores letter case and surrounding whitespace."""

    def parse_choice(value: object, location: str) -> str:
        choice = parse_string(value, location).strip().lower()
        if choice not in choices:
            raise BadInput(f"{location} is {quote_value(value)}; {suggest_name(value, choices)}")
        return choice

    return parse_choice


def allow_none[T](validator: Validator[T]) -> Validator[T | None]:
    """Return a validator that accepts None, and passes any other value to `validator`."""
    return lambda value, location: None if value is None else validator(value, location)


def expect_list[T](
    parse_item: Validator[T], min_length: int = 1, limit: int = MAX_ITEMS
) -> Validator[tuple[T, ...]]:
    """Return a validator for a sequence or array of `min_length` to `limit` items."""

    def parse_list(value: object, location: str) -> tuple[T, ...]:
        if type(value) is not list:
            value = value.tolist() if hasattr(value, "tolist") else value
            if not isinstance(value, Sequence) or isinstance(value, str | bytes):
                raise BadInput(f"{location} must be a list, but is {quote_value(value)}")
        if not min_length <= len(value) <= limit:
            check_limit(len(value), limit, f"entries in {location}")
            raise BadInput(f"{location} has {len(value)} entries, but needs at least {min_length}")
        return tuple([parse_item(item, f"{location}[{index}]") for index, item in enumerate(value)])

    return parse_list


parse_vector: Validator[Vector] = expect_list(parse_rational)
_parse_vectors = expect_list(parse_vector)


def check_length(items: Collection[object], expected: int, location: str, reason: str) -> None:
    """Raise `BadInput`, ending with `reason`, unless `items` has the `expected` length."""
    if len(items) != expected:
        raise BadInput(f"{location} has {len(items)} entries, but needs {expected}: {reason}")


def parse_matrix(value: object, location: str) -> tuple[Vector, ...]:
    """Parse a non-empty list of vectors of equal length."""
    rows = _parse_vectors(value, location)
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            check_length(row, len(rows[0]), f"{location}[{index}]", "as many as the first row")
    return rows


def expect_increasing(min_length: int) -> Validator[Vector]:
    """Return a validator for a strictly increasing list of at least `min_length` rationals."""

    def parse_increasing(value: object, location: str) -> Vector:
        numbers = expect_list(parse_rational, min_length)(value, location)
        for index in range(1, len(numbers)):
            if numbers[index] <= numbers[index - 1]:
                violation = "repeats" if numbers[index] == numbers[index - 1] else "is below"
                found = f"{location}[{index}] = {abbreviate_rational(numbers[index])}"
                raise BadInput(f"{location} must increase, but {found} {violation} {location}[{index - 1}]")
        return numbers

    return parse_increasing


def find_duplicate(items: Sequence[Hashable]) -> tuple[int, int] | None:
    """Return the indices of the first pair of equal `items`, or None if all are distinct."""
    first_indices: dict[Hashable, int] = {}
    for index, item in enumerate(items):
        if (first_index := first_indices.setdefault(item, index)) != index:
            return first_index, index
    return None


def expect_distinct[T](parse_items: Validator[tuple[T, ...]]) -> Validator[tuple[T, ...]]:
    """Return a validator that applies `parse_items`, and then rejects duplicates."""

    def parse_distinct(value: object, location: str) -> tuple[T, ...]:
        items = parse_items(value, location)
        if duplicate := find_duplicate(items):
            first, second = (f"{location}[{index}]" for index in duplicate)
            raise BadInput(f"{location} must be distinct, but {second} repeats {first}")
        return items

    return parse_distinct


def parse_interval(value: object, location: str) -> tuple[Fraction, Fraction]:
    """Parse a closed interval `[low, high]` with low <= high."""
    endpoints = parse_vector(value, location)
    check_length(endpoints, 2, location, "[low, high]")
    low, high = endpoints
    if low > high:
        raise BadInput(
            f"{location} is empty: {abbreviate_rational(low)} is above {abbreviate_rational(high)}"
        )
    return low, high


parse_box: Validator[Box] = expect_list(parse_interval)


def parse_object(
    value: object, location: str, required: Sequence[str], allowed: Sequence[str] = ()
) -> Mapping[str, object]:
    """Accept a mapping that has every key in `required`, and otherwise only keys in `allowed`."""
    if not isinstance(value, Mapping):
        raise BadInput(f"{location} must be an object, but is {quote_value(value)}")
    for key in value:
        if key not in required and key not in allowed:
            suggestion = suggest_name(key, [*required, *allowed])
            raise BadInput(f"{location} has the unknown key {quote_value(key)}; {suggestion}")
    for key in required:
        if key not in value:
            raise BadInput(f'{location} lacks "{key}"')
    return value
