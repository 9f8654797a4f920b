from exactnets.trusted.specification.family import make_library_statement

STATEMENT = make_library_statement(
    "minwidth.lemma30",
    "A code for every word and position",
    "Lemma 30, for any codewords c[j], listed in increasing order, and every length T. The RNN of Lemma 28 "
    "reads a word in each direction. The code of position p is the forward output at p, plus base^-T times "
    "the backward output at p. Two codes are equal only if both the words and the positions are. The digits "
    "are any distinct non-zero ones in that base, which is 2^K in the paper.",
    premise="a BRNN of the same width outputs this code: its backward cell is the forward one, with the "
    "input scaled by base^-T",
)
