from exactnets.trusted.specification.family import make_library_statement

TITLE = "Squaring"
TEXT = "A ReLU network of width 3 and depth m has 0 <= y - x^2 <= 4^-(m+1) on [0, 1], and the bound is met."
STATEMENT = make_library_statement("yarotsky.square", TITLE, TEXT)
