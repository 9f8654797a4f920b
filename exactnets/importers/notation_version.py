"""Detect notation that needs certificate format 2, so that a certificate gets the oldest format it can."""

from itertools import pairwise

from exactnets.trusted.syntax.definitions import DEFINED_FUNCTIONS
from exactnets.trusted.syntax.parser import tokenize


def uses_format2_notation(source: str) -> bool:
    """Return whether `source`, which may be any string, uses notation that certificate format 1 lacks."""
    tokens = tokenize(source)
    words = [token.text for token in tokens]
    functions = {name.lower() for name, bracket in pairwise(words) if bracket == "("}
    return (
        any(token.text and token.start == token.end for token in tokens)  # an implicit product
        or ("e", "^") in pairwise(words)
        or not functions.isdisjoint({"floor", *DEFINED_FUNCTIONS} - {"log"})
        or not {"oo", "inf", "Pi", "PI"}.isdisjoint(words)
    )
