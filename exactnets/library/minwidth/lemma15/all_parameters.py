from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.lemma15",
    "Piecewise-linear functions",
    "Lemma 15, for the function that joins any points (t[j], v[j]) by n straight lines. The network has "
    "width 2 and depth n.",
)
