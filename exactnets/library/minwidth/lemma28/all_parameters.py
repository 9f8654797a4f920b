from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.lemma28",
    "A code for every word",
    "Lemma 28, for any codewords c[j], listed in increasing order, and every length T. The RNN reads two "
    "words u and v. If its output after p tokens of u equals its output after r tokens of v, then those two "
    "prefixes are the same word. The digits are any distinct non-zero integers of B bits, such as 1, ..., m.",
)
