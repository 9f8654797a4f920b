"""Lemma 14, as in Section B.4: dy - 1 copies of Lemma 16, each on the remainder of the one before."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry, PublishedVariant
from exactnets.library.minwidth.lemma16.construction import Quantiser, QuantiserFacts, append_clip
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint, LemmaReference, each_value
from exactnets.trusted.kernel.forms import AffineForm, between

ERRATA = [
    "For dy = 1 the printed network has no stage, so x = 2 gives 2, outside [0, 1]. The input is clipped."
]


class DecoderFacts(NamedTuple):
    """The facts about a decoder. `in_range` proves that each output lies in [0, 1] and equals its stage's
    digit.
    """

    stages: list[QuantiserFacts]
    in_range: Hint

    def word(self, digits: Sequence[int]) -> Hint:
        """Return the hint that proves the outputs, where the input is the codeword of `digits`."""
        return [[stage.cell(n) for stage, n in zip(self.stages, digits, strict=False)], self.in_range]


class Decoder:
    """Layers of width dy whose `outputs` are the base-2^M digits of x, each divided by 2^M.

    With dy = 1 the output is x itself, clipped to [0, 1].
    """

    def __init__(self, net: DenseBuilder, x: AffineForm, dy: int, M: int) -> None:
        self.delta = Fraction(1, 2 ** (dy * M + 1))
        self.clip = append_clip(net, x) if dy == 1 else None
        self.stages: list[Quantiser] = []
        self.carried = []
        self.remainders = [x if self.clip is None else self.clip.output]
        for _ in range(dy - 1):
            self.stages.append(Quantiser(net, self.remainders[-1], M, self.delta))
            self.carried.append(net.carry(self.stages[-1].digit))
            self.remainders.append(self.stages[-1].remainder)
        self.outputs = [*map(net.release, self.carried), self.remainders[-1]]

    def prove(self, outline: Outline) -> DecoderFacts:
        """Add the facts about each stage to `outline`, and return them."""
        stages = [stage.prove(outline, f"stage {i}, ") for i, stage in enumerate(self.stages, 1)]
        in_range: list[Hint] = [] if self.clip is None else [self.clip.gates]
        for i, (stage_facts, digit) in enumerate(zip(stages, self.carried, strict=True), 1):
            carry_fact = outline.fact(
                "carry", [digit.initial >= 0], [digit.now.equals(digit.initial)], digit.gates, f"stage {i}"
            )
            in_range += [stage_facts.in_range, carry_fact]
        return DecoderFacts(stages, in_range)


def build_construction(dy: int, M: int) -> Construction:
    net = DenseBuilder(1)
    decoder = Decoder(net, net.x[0], dy, M)
    h = Fraction(1, 2**M)

    def prove_claims(outline: Outline) -> None:
        facts = decoder.prove(outline)
        digit_facts: list[LemmaReference] = []
        for i, (stage, stage_facts) in enumerate(zip(decoder.stages, facts.stages, strict=True)):
            n = outline[f"n{i + 1}"]
            tail = decoder.remainders[i] - n * h
            premises = [*between(0, n, 2**M - 1), *between(0, tail, h - decoder.delta)]
            conclusions = [stage.digit.equals(n * h), stage.remainder.equals(tail / h)]
            hints = [stage_facts.clip.gates, each_value(n, 0, 2**M - 1, stage_facts.get_clipped_cell_hint)]
            digit_facts.append(outline.fact("digit", premises, conclusions, hints, f"stage {i + 1}"))
        outline.claim("every codeword decodes", [digit_facts, facts.in_range, outline.y])
        outline.claim("the range", [facts.in_range, outline.y])

    return Construction(net.finish(*decoder.outputs), prove_claims)


def build_as_printed(dy: int, M: int) -> Construction:
    """Build the paper's network, which for dy = 1 is the identity."""
    if dy > 1:
        return build_construction(dy, M)
    net = DenseBuilder(1)
    return Construction(net.finish(*net.x), probes=[[Fraction(2)]])


LIBRARY_ENTRY = LibraryEntry(
    build_construction, ERRATA, published_variant=PublishedVariant(build_as_printed, {"dy": 1})
)
