from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.theorem1",
    "Minimum width for ReLU networks",
    "The upper bound of Theorem 1, for every dx and dy. For every uniform grid on the unit cube and every "
    "table V of real values from -B to B, a ReLU network of width max(dx, dy, 2) is within eps of each "
    "cell's value outside thin gaps, and at most 2B in absolute value on the cube.",
    dimensions=["dx", "dy"],
    premise="the lower bound is not part of this statement; it follows from Lemmas 21 and 22",
)
