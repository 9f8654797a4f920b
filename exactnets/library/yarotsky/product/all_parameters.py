from exactnets.trusted.specification.family import make_library_statement

TITLE = "Multiplying"
TEXT = "A ReLU network of width 9 and depth m is within 4^-m of x1*x2 on [0, 1]^2, and 0 where a factor is 0."
STATEMENT = make_library_statement("yarotsky.product", TITLE, TEXT)
