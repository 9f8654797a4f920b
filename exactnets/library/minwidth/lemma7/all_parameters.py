from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.lemma7",
    "Projection onto a half-space",
    "Lemma 7, in every dimension dx, for all a, b and c with a.c > 0, and every box. The network has one "
    "hidden layer, of width dx.",
    dimensions=["dx"],
)
