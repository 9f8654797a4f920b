from exactnets.trusted.specification.text_statement import (
    Claim,
    Lemma,
    Parameter,
    expect_integer,
    make_text_statement,
)

from .all_parameters import TEXT, TITLE

MAX_L = 128


def create_lemma(L: int) -> Lemma:
    bits = {j: f"b{j}" for j in range(1, L + 1)}
    binary_fraction = " + ".join(f"{bit}/2^{j}" for j, bit in bits.items())
    assumptions = [
        *[f"0 <= {bit} <= 1" for bit in bits.values()],
        f"x1 == {binary_fraction}",
        f"1 <= x2 <= {L}",
    ]
    conclusions = [f"Implies(x2 == {j}, y == {bit})" for j, bit in bits.items()]
    claim = Claim(", ".join(assumptions), ", ".join(conclusions))
    return Lemma(TITLE, {"the chosen bit": claim}, integers=list(bits.values()), width=7, depth=L + 1)


STATEMENT = make_text_statement(
    TITLE, TEXT, [Parameter("L", expect_integer(1, MAX_L), 4, "the number of digits")], create_lemma
)
