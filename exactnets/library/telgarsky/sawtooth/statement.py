from exactnets.trusted.specification.text_statement import (
    Claim,
    Lemma,
    Parameter,
    expect_integer,
    make_text_statement,
)

from .all_parameters import TEXT, TITLE

MAX_K = 256


def create_lemma(k: int) -> Lemma:
    z = f"2^{k}*x"
    claims = {
        "the corners": Claim(f"0 <= x <= 1, {z} == j", "y == mod(j, 2)"),
        "the rising pieces": Claim(f"0 <= x <= 1, 2*j <= {z} <= 2*j + 1", f"y == {z} - 2*j"),
        "the falling pieces": Claim(f"0 <= x <= 1, 2*j - 1 <= {z} <= 2*j", f"y == 2*j - {z}"),
    }
    return Lemma(TITLE, claims, integers=["j"], width=2, depth=k)


STATEMENT = make_text_statement(
    TITLE, TEXT, [Parameter("k", expect_integer(1, MAX_K), 4, "the number of hats")], create_lemma
)
