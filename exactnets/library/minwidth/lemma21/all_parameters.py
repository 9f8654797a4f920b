from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.lemma21",
    "Width below max(dx, dy) is not enough",
    "Lemma 21, for every activation sigma, and every network with L >= 1 hidden layers of w < max(dx, dy) "
    "neurons and any weights. The network is constant along each null vector v of its first matrix. Its "
    "outputs, less their biases, are orthogonal to each null vector of its last matrix's transpose.",
    dimensions=("dx", "dy"),
    premise="a matrix with more columns than rows has a null vector that is not 0, and an integral then puts "
    "the network at L^1 distance 2^-(dx+5) or more from the sum of squares, or 1/(dy+1) or more from a step "
    "function",
)
