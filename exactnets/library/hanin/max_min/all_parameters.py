from exactnets.trusted.specification.family import make_library_statement

TITLE = "Max-min strings"
TEXT = "Width dx + dy and depth n join n + 1 affine maps by max and min, on a box."
STATEMENT = make_library_statement("hanin.max_min", TITLE, TEXT, dimensions=["dx", "dy"])
