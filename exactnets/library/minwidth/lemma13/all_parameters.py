from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.lemma13",
    "Memorising values",
    "Lemma 13, for any m increasing points alpha[j] of [0, 1] and any values beta[j]. The network has "
    "width 2, and depth at most m + 1.",
)
