from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.lemma22",
    "Width 1 is not enough",
    "Lemma 22, for every non-decreasing or non-increasing activation sigma, and every network of width 1 "
    "with L >= 0 hidden layers and any weights. At any three inputs in order, its outputs are in order, one "
    "way or the other. So their distances from 0, 1 and 0 add up to 1 or more.",
    premise="at x, x + 1/3 and x + 2/3, the integral of the last claim over (0, 1/3) puts the network at L^1 "
    "distance 1/3 or more from the indicator of (1/3, 2/3)",
)
