"""Spelling suggestions for error messages about unknown names."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

MAX_LISTED_NAMES = 12
MAX_LISTED_FUNCTIONS = 40
_STANDARD_FUNCTION = re.compile("(a|arc)?(sin|cos|tan|cot|sec|csc)[hc2]?|(exp|log|erf).*|sqrt|cbrt|[sgc]?elu")


def _find_closest_name(name: object, known_names: Iterable[str]) -> str | None:
    by_lowercase = {known.lower(): known for known in known_names}
    matches = get_close_matches(name[:100].lower(), by_lowercase, n=1) if isinstance(name, str) else []
    return by_lowercase[matches[0]] if matches else None


def suggest_name(name: object, known_names: Iterable[str]) -> str:
    """Return a message fragment that offers the closest of `known_names`, or else lists them."""
    names = list({known.lower(): known for known in known_names}.values())
    if (closest := _find_closest_name(name, names)) is not None:
        return f"did you mean {closest}?"
    ellipsis = ", ..." if len(names) > MAX_LISTED_NAMES else ""
    return f"expected {', '.join(names[:MAX_LISTED_NAMES]) or 'none'}{ellipsis}"


def suggest_function(name: object, known_names: Iterable[str]) -> str:
    """Return the predicate of a message about a call to the unsupported function `name`.

    A standard mathematical function is never treated as a misspelling: `atan` does not suggest `tan`.
    """
    names = list(known_names)
    if not _STANDARD_FUNCTION.fullmatch(str(name)) and (closest := _find_closest_name(name, names)):
        return f"is not a known function; did you mean {closest}?"
    return f"is not a supported function here; expected one of: {', '.join(names[:MAX_LISTED_FUNCTIONS])}"
