"""Lemma 6, as in Section B.4: Lemma 13 sends each codeword to its encoded target, and Lemma 14 decodes it."""

from collections.abc import Sequence
from fractions import Fraction
from math import floor
from typing import NamedTuple

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry, PublishedVariant
from exactnets.library.minwidth.lemma13.construction import append_extended_polyline
from exactnets.library.minwidth.lemma14 import statement as lemma14
from exactnets.library.minwidth.lemma14.construction import Decoder, DecoderFacts
from exactnets.library.minwidth.lemma15.construction import Polyline, PolylineFacts
from exactnets.library.minwidth.lemma16.statement import MAX_M
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.network import Network

ERRATA = [
    "The paper takes targets anywhere in R^dy but outputs in [0, 1]^dy, and v = 2 with gamma = 1/2 is then "
    "impossible. Targets lie in [0, 1]^dy.",
    "Lemma 13 needs codewords in [0, 1]. They are rescaled first; the rescaling is part of the first layer.",
    "For dy = 1 the printed network inherits the fault of Lemma 14. The output is clipped.",
]


def interpolate_codewords(
    net: DenseBuilder, x: AffineForm, codewords: Vector, values: Sequence[Fraction]
) -> Polyline:
    """Append a polyline that takes `values` at `codewords`, which may be unsorted, or only one."""
    points = sorted(zip(codewords, values, strict=True))
    if len(points) == 1:
        points.append((codewords[0] + 1, values[0]))
    return Polyline(net, x, [c for c, _ in points], [value for _, value in points])


class LookupTableFacts(NamedTuple):
    """The facts about a lookup table. `decoding.in_range` proves that every output lies in [0, 1], for any
    input.
    """

    table: LookupTable
    pieces: PolylineFacts
    decoding: DecoderFacts

    def get_entry_hint(self, i: int) -> Hint:
        """Return the hint that proves the outputs at codeword `i`."""
        digits = [floor(entry * 2**self.table.M) for entry in self.table.vectors[i]]
        return [self.pieces.get_hint_at(self.table.codewords[i]), self.decoding.word(digits)]


class LookupTable:
    """Layers of width max(dy, 2) whose `outputs` at codewords[i] are vectors[i].

    Each entry is one of 0, 2^-M, ..., 1 - 2^-M. With dy = 1 it may be any number in [0, 1].
    """

    def __init__(
        self, net: DenseBuilder, x: AffineForm, codewords: Vector, vectors: Sequence[Vector], M: int
    ):
        self.codewords, self.vectors, self.M = codewords, vectors, M
        encoded = [sum([entry / 2 ** (j * M) for j, entry in enumerate(v)], Fraction(0)) for v in vectors]
        self.line = interpolate_codewords(net, x, codewords, encoded)
        self.decoder = Decoder(net, self.line.output, len(vectors[0]), M)
        self.outputs = self.decoder.outputs

    def prove_entries(self, outline: Outline) -> LookupTableFacts:
        return LookupTableFacts(self, self.line.prove(outline), self.decoder.prove(outline))


def choose_bit_count(dy: int, gamma: Fraction, p: int) -> int:
    """Return the paper's M: the least with dy^(1/p) * 2^-M <= gamma."""
    for M in range(1, MAX_M + 1):
        if dy <= (gamma * 2**M) ** p:
            lemma14.check_hypotheses(dy, M)
            return M
    raise BadInput(f"gamma = {abbreviate_rational(gamma)} needs more bits than the limit of M = {MAX_M}")


def _quantise_targets(targets: Sequence[Vector], M: int) -> list[Vector]:
    """Round each entry of `targets` down to one of 0, 2^-M, ..., 1 - 2^-M."""
    return [tuple(Fraction(min(floor(entry * 2**M), 2**M - 1), 2**M) for entry in v) for v in targets]


def build_construction(codewords: Vector, targets: Sequence[Vector], gamma: Fraction, p: int) -> Construction:
    M, dy = 1, len(targets[0])
    if dy > 1:
        M = choose_bit_count(dy, gamma, p)
        targets = _quantise_targets(targets, M)
    net = DenseBuilder(1)
    table = LookupTable(net, net.x[0], codewords, targets, M)

    def prove_claims(outline: Outline) -> None:
        facts = table.prove_entries(outline)
        for i in range(len(codewords)):
            outline.claim(f"codeword {i + 1}", [facts.get_entry_hint(i), outline.y])
        outline.claim("the range", [facts.decoding.in_range, outline.y])

    return Construction(net.finish(*table.outputs), prove_claims, {"outputs": targets})


def build_as_printed(codewords: Vector, targets: Sequence[Vector], gamma: Fraction, p: int) -> Construction:
    """Build the paper's network. For dy = 1 it is that of Lemma 13, whose range is unconstrained outside [0,
    1].
    """
    if len(targets[0]) > 1:
        return build_construction(codewords, targets, gamma, p)
    outputs = _quantise_targets(targets, choose_bit_count(1, gamma, p))
    points = sorted(zip(codewords, [value for (value,) in outputs], strict=True))
    net = DenseBuilder(1)
    line = append_extended_polyline(net, [c for c, _ in points], [value for _, value in points])
    return Construction(net.finish(line.output), None, {"outputs": outputs}, [[Fraction(2)]])


def find_witness(network: Network, codewords: Vector, **others: object) -> dict[str, object]:
    return {"outputs": [network([c] * network.inputs) for c in codewords]}


FAILING_PARAMETERS = {"codewords": ["1/4", "1/2"], "targets": [["1/2"], [0]]}
LIBRARY_ENTRY = LibraryEntry(
    build_construction,
    ERRATA,
    published_variant=PublishedVariant(build_as_printed, FAILING_PARAMETERS),
    find_witness=find_witness,
)
