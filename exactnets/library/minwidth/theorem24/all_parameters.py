from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.theorem24",
    "Width max(dx, dy, 2) is enough for ReLU RNNs",
    "The upper bound of Theorem 24 on words of cells, for every dx, dy, uniform grid and maximum length "
    "`horizon`. A word's number has the digits 1 + (the index of each token's cell) in base n^dx + 1, and "
    "the table V gives it any values in [-B, B]. If each of the first p tokens lies in its cell and outside "
    "the gaps, the output at p of a ReLU RNN of width max(dx, dy, 2) is within eps of that word's values. "
    "Every output lies in [-B, B].",
    dimensions=("dx", "dy"),
    premise="distinct words have distinct numbers, the gaps have measure at most T*dx*n*gap, and step "
    "functions on words of cells are dense in past-dependent L^p for finite p",
)
