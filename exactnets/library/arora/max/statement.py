"""A ReLU network with ceil(log2 n) hidden layers computes the maximum of n numbers."""

from exactnets.trusted.specification.problem import make_indexed_names
from exactnets.trusted.specification.text_statement import (
    Claim,
    Lemma,
    Parameter,
    expect_integer,
    make_text_statement,
)

from .all_parameters import TEXT, TITLE

MAX_N = 1024


def create_lemma(n: int) -> Lemma:
    claim = Claim("true", f"y == max({', '.join(make_indexed_names('x', n))})")
    return Lemma(TITLE, {"the maximum": claim}, width=(3 * n + 1) // 2, depth=(n - 1).bit_length())


STATEMENT = make_text_statement(
    TITLE, TEXT, [Parameter("n", expect_integer(2, MAX_N), 6, "the number of inputs")], create_lemma
)
