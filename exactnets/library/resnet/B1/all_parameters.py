from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "resnet.B1",
    "Step functions on the line",
    "Proposition B.1, for any knots a[j] and values h[j]. H is max |h[j]|, or any larger number.",
)
