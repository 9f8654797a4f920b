from exactnets.trusted.specification.text_statement import (
    Claim,
    Lemma,
    Parameter,
    expect_integer,
    make_text_statement,
)

from .all_parameters import TEXT, TITLE

MAX_M = 256
SQUARE = "0 <= x1 <= 1, 0 <= x2 <= 1"


def create_lemma(m: int) -> Lemma:
    claims = {
        "the error": Claim(SQUARE, f"abs(y - x1*x2) <= 4^-{m}"),
        "a factor is 0": Claim(f"{SQUARE}, x1 == 0 or x2 == 0", "y == 0"),
    }
    return Lemma(TITLE, claims, width=9, depth=m)


STATEMENT = make_text_statement(
    TITLE, TEXT, [Parameter("m", expect_integer(1, MAX_M), 3, "the hats of each square")], create_lemma
)
