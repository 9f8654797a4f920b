"""With one step neuron in each layer, a network maps every point of the cube to the code of its cell."""

from exactnets.trusted.specification.text_statement import (
    Claim,
    Lemma,
    Parameter,
    expect_integer,
    make_text_statement,
)

from .all_parameters import TEXT, TITLE

MAX_DX = 8
MAX_K = 8


def create_lemma(dx: int, K: int) -> Lemma:
    cube = ", ".join(f"0 <= x{i} <= 1" for i in range(1, dx + 1))
    digits = {f"q{i}": f"min(floor(2^{K}*x{i}), 2^{K} - 1)" for i in range(1, dx + 1)}
    claim = Claim(cube, "y == " + " + ".join(f"q{i}/2^{i * K}" for i in range(1, dx + 1)))
    return Lemma(TITLE, {"the code": claim}, define=digits, width=dx + 1, depth=dx * 2**K)


DX = Parameter("dx", expect_integer(1, MAX_DX), 2, "the number of inputs")
DIGITS = Parameter(
    "K", expect_integer(1, MAX_K), 2, "the number of binary digits that are kept of each input"
)
STATEMENT = make_text_statement(TITLE, TEXT, [DX, DIGITS], create_lemma, activations=("relu", "step"))
