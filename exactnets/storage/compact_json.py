"""A compact JSON encoder that a timeout can interrupt, and that writes integers of any length."""

import json
import sys
from functools import partial

from exactnets.trusted.base.rationals import format_rational

CHUNK_LENGTH = 256  # list items in one call of the C encoder, which a timeout cannot interrupt
_MAX_SPLIT_DEPTH = 8  # a deeper value is encoded in one call, so whatever could be parsed can be written

_encode_value = json.JSONEncoder(separators=(",", ":"), default=str, check_circular=False).encode


def _quote_long_integers(value: object) -> object:
    """Return `value` with a string in place of each integer that Python may refuse to convert to text."""
    if isinstance(value, dict):
        return {key: _quote_long_integers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_quote_long_integers(item) for item in value]
    max_bits = sys.get_int_max_str_digits() * 13_000 // 4300  # a decimal digit holds over 3.3 bits
    return format_rational(value) if type(value) is int and value.bit_length() > max_bits else value


def format_compact_json(value: object, depth: int = 0) -> str:
    """Return `value` as JSON without whitespace. `depth` is its nesting depth in the document."""
    format_child = partial(format_compact_json, depth=depth + 1)
    if depth < _MAX_SPLIT_DEPTH:
        if type(value) is dict and len(value) < CHUNK_LENGTH and all(type(key) is str for key in value):
            members = [f"{_encode_value(key)}:{format_child(item)}" for key, item in value.items()]
            return "{" + ",".join(members) + "}"
        if (
            type(value) is list
            and len(value) < CHUNK_LENGTH // 16
            and all(type(item) is dict for item in value)
        ):
            return "[" + ",".join(map(format_child, value)) + "]"
        if type(value) is list and len(value) > CHUNK_LENGTH:
            starts = range(0, len(value), CHUNK_LENGTH)
            return (
                "["
                + ",".join([format_child(value[start : start + CHUNK_LENGTH])[1:-1] for start in starts])
                + "]"
            )
    try:
        return _encode_value(value)
    except ValueError:
        return _encode_value(_quote_long_integers(value))
