"""Two hidden layers of floors and ReLUs extract any chosen block of binary digits."""

from exactnets.trusted.specification.text_statement import (
    Claim,
    Lemma,
    Parameter,
    expect_integer,
    make_text_statement,
)

from .all_parameters import TEXT, TITLE

MAX_N = 64
MAX_J = 1024


def create_lemma(N: int, J: int) -> Lemma:
    blocks = {f"d{n}": f"mod(floor(2^{n * J}*x1), 2^{J})/2^{J}" for n in range(1, N + 1)}
    claims = {f"block {n}": Claim(f"0 <= x1 < 1, x2 == {n}", f"y == d{n}") for n in range(1, N + 1)}
    return Lemma(TITLE, claims, define=blocks, width=2 * N, depth=2)


BLOCKS = Parameter("N", expect_integer(1, MAX_N), 3, "the number of blocks")
DIGITS = Parameter("J", expect_integer(1, MAX_J), 2, "the number of digits in each block")
STATEMENT = make_text_statement(TITLE, TEXT, [BLOCKS, DIGITS], create_lemma, activations=("relu", "floor"))
