"""Lemma 30: a BRNN of width 2 gives each word and position a code of its own."""

from functools import partial

from exactnets.library.minwidth.definitions.words import pose_distinct_codes
from exactnets.library.minwidth.lemma28.statement import PARAMETERS
from exactnets.trusted.specification.statement import Statement

STATEMENT = Statement(
    "A code for every word and position",
    "A ReLU BRNN of width 2 reads tokens c_(i_1), ..., c_(i_T), and its output at token t is a code of t and "
    "the word (i_1, ..., i_T). Two codes are equal only if both the words and the positions are.",
    PARAMETERS,
    partial(pose_distinct_codes, "brnn"),
)
