"""The names that a lemma file imports. docs/own-lemma.md is the guide."""

from exactnets.api.families import check_family, family_of, member
from exactnets.api.lemma_files import check_file
from exactnets.builders.block import Block
from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.builders.residual import ResidualBuilder
from exactnets.library.blocks import block_of
from exactnets.library.minwidth.lemma14.construction import Decoder
from exactnets.library.minwidth.lemma15.construction import Polyline
from exactnets.library.minwidth.lemma16.construction import Quantiser
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Cut, Relax, Split, between_marks, each_value
from exactnets.trusted.kernel.forms import between
from exactnets.trusted.specification.lemma import Claim
from exactnets.trusted.specification.lemma import Lemma as Statement

Statement.__new__.__qualname__ = "Statement"  # the name in a TypeError about its arguments

__all__ = [
    "Block",
    "Claim",
    "Construction",
    "Cut",
    "Decoder",
    "DenseBuilder",
    "Outline",
    "Polyline",
    "Quantiser",
    "Relax",
    "ResidualBuilder",
    "Split",
    "Statement",
    "between",
    "between_marks",
    "block_of",
    "check_family",
    "check_file",
    "each_value",
    "family_of",
    "member",
]
