from exactnets.trusted.specification.text_statement import (
    Claim,
    Lemma,
    Parameter,
    expect_integer,
    make_text_statement,
)

from .all_parameters import TEXT, TITLE

MAX_M = 256


def create_lemma(m: int) -> Lemma:
    claims = {
        "the error": Claim("0 <= x <= 1", f"0 <= y - x^2 <= 4^-({m} + 1)"),
        "the bound is met": Claim(f"0 <= x <= 1, x == 2^-({m} + 1)", f"y - x^2 == 4^-({m} + 1)"),
        "the range": Claim("0 <= x <= 1", "0 <= y <= x"),
    }
    return Lemma(TITLE, claims, width=3, depth=m)


STATEMENT = make_text_statement(
    TITLE, TEXT, [Parameter("m", expect_integer(1, MAX_M), 3, "the number of hats")], create_lemma
)
