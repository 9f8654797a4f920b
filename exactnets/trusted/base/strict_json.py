"""JSON parsing that never produces a float, and rejects NaN and duplicate keys."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from exactnets.util.timeout import get_remaining_seconds

from .errors import BadInput, quote_value
from .rationals import parse_integer
from .validators import find_duplicate

MAX_FILE_BYTES = 2**30
LONG_TEXT_LENGTH = 2**24  # in longer text, integers go through Python code, where a timeout can interrupt

# A number with a fraction or an exponent is kept as its text, so that it can be parsed exactly.
type Json = bool | int | str | Sequence[Json] | Mapping[str, Json] | None


def decode_json_bytes(data: bytes, location: str) -> str:
    """Decode `data` as UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise BadInput(f"{location}: byte {error.start} is not text; save the file as UTF-8") from None


def _build_object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) < len(pairs) and (duplicate := find_duplicate([key for key, _ in pairs])):
        raise BadInput(f"the key {quote_value(pairs[duplicate[0]][0])} is repeated")
    return members


def _reject_constant(name: str) -> NoReturn:
    raise BadInput(f"{name} is not a number")


def _load_json(source: str, parse_int: Callable[[str], int]) -> Json:
    value: Json = json.loads(
        source,
        object_pairs_hook=_build_object,
        parse_constant=_reject_constant,
        parse_float=str,
        parse_int=parse_int,
    )
    return value


def parse_json(source: str, location: str) -> Json:
    """Parse the JSON text `source`, ignoring a leading byte-order mark. Errors name `location`."""
    source = source.removeprefix("\N{BYTE ORDER MARK}")
    if not source or source.isspace():
        raise BadInput(f"{location}: expected JSON, but it is empty")
    try:
        try:
            must_be_interruptible = len(source) > LONG_TEXT_LENGTH and get_remaining_seconds() is not None
            return _load_json(source, (lambda digits: int(digits)) if must_be_interruptible else int)
        except json.JSONDecodeError:
            raise
        except ValueError:  # an integer is longer than sys.get_int_max_str_digits()
            return _load_json(source, parse_integer)
    except json.JSONDecodeError as error:
        position = f"line {error.lineno}, column {error.colno}"
        raise BadInput(f"{location}: {position}: not JSON: {error.msg}") from None
    except RecursionError:
        raise BadInput(f"{location}: JSON is nested too deeply") from None
    except BadInput as error:
        raise error.with_location(location) from None
