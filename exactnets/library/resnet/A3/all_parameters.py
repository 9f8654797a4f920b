from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "resnet.A3",
    "The basic operations",
    "Proposition A.3, for all real c, alpha and beta: each operation is one block. With alpha = 0 the last "
    "two are min and max with a constant.",
)
