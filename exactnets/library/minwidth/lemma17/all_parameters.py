from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.lemma17",
    "Max-min strings",
    "Lemma 17, for every dx and dy, and every max-min string f of n + 1 affine maps. A network of width "
    "dx + dy and depth n outputs x and f(x), wherever each x[j] is at least low[j].",
    dimensions=["dx", "dy"],
)
