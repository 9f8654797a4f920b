"""Two hidden layers compute the maximum of five numbers, where a tree of pairs needs three."""

from exactnets.trusted.specification.text_statement import Claim, Lemma, make_text_statement

TITLE = "The maximum of five in two layers"
TEXT = "A ReLU network with two hidden layers is the maximum of any five real numbers."


def create_lemma() -> Lemma:
    return Lemma(TITLE, {"the maximum": Claim("true", "y == max(x1, x2, x3, x4, x5)")}, depth=2)


STATEMENT = make_text_statement(TITLE, TEXT, [], create_lemma)
