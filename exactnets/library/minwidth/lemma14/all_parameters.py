from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.lemma14",
    "The bit decoder",
    "Lemma 14, for every dy and M. A network of width dy sends each codeword to the numbers digit[l]/2^M "
    "from which it is made, and every input into [0, 1]^dy.",
    dimensions=["dy"],
)
