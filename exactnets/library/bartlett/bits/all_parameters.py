from exactnets.trusted.specification.family import make_library_statement

TITLE = "Reading a chosen bit"
TEXT = "A ReLU network of width 7 and depth L + 1 maps the binary number 0.b1...bL and any index j to bj."
STATEMENT = make_library_statement("bartlett.bits", TITLE, TEXT)
