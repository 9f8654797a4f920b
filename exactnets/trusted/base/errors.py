"""The exception hierarchy, and helpers that format error messages."""

import reprlib
from collections.abc import Iterable
from typing import Self


class ExactnetsError(Exception):
    """The base class of every exception that exactnets raises for invalid input."""

    def with_location(self, location: str) -> Self:
        """Return a copy of this error, with the same type and attributes, prefixed by `location`."""
        located = type(self).__new__(type(self), f"{location}: {self}")
        vars(located).update(vars(self))
        return located


class BadInput(ExactnetsError):
    """Malformed input, a violated hypothesis, or a size that exceeds a limit."""


class SizeLimitExceeded(BadInput):
    """The size `found` of the quantity described by `what` exceeds `limit`."""

    def __init__(self, message: str, what: str = "", found: int = 0, limit: int = 0) -> None:
        super().__init__(message)
        self.what, self.found, self.limit = what, found, limit


class InvalidCertificate(ExactnetsError):
    """A certificate that does not establish its stated verdict. Attributes that do not apply are None."""

    fact: int | None = None  # the index of the rejected fact in the proof
    step: int | None = None  # the index of the rejected step in that fact
    rule: str | None = None  # the name of that step's rule
    expected: str | None = None
    found: str | None = None
    too_large: SizeLimitExceeded | None = None  # set if the cause is a size limit

    @classmethod
    def from_mismatch(cls, expected: str, found: str) -> Self:
        """Return an error whose message and attributes give the `expected` and the `found` value."""
        error = cls(f"expected {expected}, found {found}")
        error.expected, error.found = expected, found
        return error

    @classmethod
    def from_cause(cls, cause: ExactnetsError, location: str, **position: int | str | None) -> Self:
        """Wrap `cause`, raised at `location`. `position` sets the attributes `fact`, `step` and `rule`."""
        error = cause.with_location(location) if isinstance(cause, cls) else cls(f"{location}: {cause}")
        if isinstance(cause, SizeLimitExceeded):
            error.too_large = cause
        vars(error).update(position)
        return error


class _ShortRepr(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        # Python may refuse to print an integer of more than 640 digits.
        return "a very long number" if x.bit_length() > 2000 else super().repr_int(x, level)


class OutdatedCertificate(InvalidCertificate):
    """A family's proof in format 2, whose steps refer to the conditions of an earlier generator."""


def quote_value(value: object) -> str:
    """Return the `repr` of `value`, truncated to fit a one-line error message."""
    return _ShortRepr(maxlevel=3, maxstring=70, maxother=70).repr(value).replace("\n", " ")


def suggest_name(word: object, known: Iterable[str], is_called: bool = False) -> str:
    """Return the end of a message about the unknown `word`: its closest match in `known`, or all of `known`.

    With `is_called`, the message describes `word` as a function.
    """
    from exactnets.util import suggestions  # deferred: only error messages need difflib

    return (suggestions.suggest_function if is_called else suggestions.suggest_name)(word, known)


def _format_size(size: int) -> str:
    return f"{size:,}" if size < 10**15 else f"about 2^{size.bit_length() - 1}"


def check_limit(size: int, limit: int, quantity: str) -> None:
    """Raise `SizeLimitExceeded`, naming `quantity`, if `size` exceeds `limit`. See docs/limits.md."""
    if size > limit:
        message = f"{quantity}: {_format_size(size)} is past the limit of {_format_size(limit)}"
        raise SizeLimitExceeded(message, quantity, size, limit)
