"""The bitonic sorter returns a permutation of its inputs, in non-decreasing order."""

from exactnets.trusted.specification.text_statement import (
    Claim,
    Lemma,
    Parameter,
    expect_integer,
    make_text_statement,
)

MAX_N = 16

TITLE = "The bitonic sorter"
TEXT = (
    "With k = ceil(log2 n), a ReLU network of width 2n and depth k(k + 1)/2 sorts n real numbers. Its outputs"
    " are in order, and are its inputs, repeats included: as many outputs as inputs reach any level t."
)


def create_lemma(n: int) -> Lemma:
    indices = range(1, n + 1)
    k = (n - 1).bit_length()
    indicators = {f"{side}{i}_reaches": f"step({side}{i} - t)" for side in "xy" for i in indices}
    input_count = " + ".join(f"x{i}_reaches" for i in indices)
    output_count = " + ".join(f"y{i}_reaches" for i in indices)
    claims = {
        "in order": Claim("true", " <= ".join(f"y{i}" for i in indices)),
        "the same numbers": Claim("true", f"{output_count} == {input_count}"),
    }
    return Lemma(TITLE, claims, reals=["t"], define=indicators, width=2 * n, depth=k * (k + 1) // 2)


STATEMENT = make_text_statement(
    TITLE, TEXT, [Parameter("n", expect_integer(2, MAX_N), 4, "the number of inputs")], create_lemma
)
