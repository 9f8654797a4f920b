from exactnets.trusted.specification.family import make_library_statement

TITLE = "The maximum of n numbers"
TEXT = "A ReLU network of depth ceil(log2 n) and width ceil(3n/2) is the maximum of any n real numbers."
STATEMENT = make_library_statement("arora.max", TITLE, TEXT, dimensions=["n"])
