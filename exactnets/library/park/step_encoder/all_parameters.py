from exactnets.trusted.specification.family import make_library_statement

TITLE = "An encoder with no gaps"
TEXT = (
    "A network of ReLUs and steps, of width dx + 1 and depth dx*2^K, maps every point of [0, 1]^dx to the "
    "number whose binary digits are the first K of x1, then the first K of x2, and so on; 1 is 0.11..."
)
STATEMENT = make_library_statement("park.step_encoder", TITLE, TEXT, dimensions=["dx"])
