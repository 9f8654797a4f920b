"""Lemma 28: an RNN of width 2 gives each word of codewords a code of its own."""

from functools import partial

from exactnets.library.minwidth.definitions.words import pose_distinct_codes
from exactnets.library.minwidth.lemma16.statement import MAX_M
from exactnets.trusted.base.rationals import parse_rational
from exactnets.trusted.base.validators import (
    allow_none,
    expect_distinct,
    expect_integer,
    expect_list,
    parse_positive,
)
from exactnets.trusted.specification.statement import Parameter, Statement

MAX_T = 256  # the proof compares every two tokens
MAX_CODEWORDS = 100_000

SEQUENCE_LENGTH = Parameter("T", expect_integer(1, MAX_T), 3, "the number of tokens")
PARAMETERS = [
    Parameter(
        "codewords",
        expect_distinct(expect_list(parse_rational, 1, MAX_CODEWORDS)),
        [-2, 0, "1/3"],
        "distinct numbers c_i",
    ),
    SEQUENCE_LENGTH,
    Parameter(
        "K",
        allow_none(expect_integer(1, MAX_M)),
        None,
        "as printed only: the bits that the quantiser keeps",
        label=True,
    ),
    Parameter(
        "delta",
        allow_none(parse_positive),
        None,
        "as printed only: the width of the quantiser's gaps",
        label=True,
    ),
]


STATEMENT = Statement(
    "A code for every word",
    "A ReLU RNN of width 2 reads tokens c_(i_1), ..., c_(i_T), and its output at token t is a code of the "
    "word (i_1, ..., i_t). Different words, of equal or of different lengths up to T, have different codes.",
    PARAMETERS,
    partial(pose_distinct_codes, "rnn"),
)
