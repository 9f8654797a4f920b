"""Lemma 16, as in Section B.4: clip x, then build the staircase g_1, g_2, ... with one max and one min per
step.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry, PublishedVariant
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint, LemmaReference, Split, between_marks
from exactnets.trusted.base.validators import expect_integer, parse_positive
from exactnets.trusted.kernel.forms import ZERO, AffineForm, between, constrain_to_box

from .statement import MAX_M

ERRATA = [
    'The paper allows "any delta". With M = 1 and delta = 1, x = 0 gives (1/4, -1/2), outside the range (4). '
    "The network is built with min(delta, 2^-M)."
]


class ClipLayers(NamedTuple):
    gates: list[AffineForm]
    output: AffineForm


def append_clip(net: DenseBuilder, x: AffineForm) -> ClipLayers:
    """Append two layers of width 1 that compute min(max(x, 0), 1)."""
    (first,) = net.layer(x)
    (second,) = net.layer(1 - first)
    return ClipLayers([first, second], 1 - second)


def compute_ramp(z: AffineForm, top: Fraction, h: Fraction, delta: Fraction) -> AffineForm:
    """Return the line that rises by `h` across the gap (top - delta, top), and equals `top` at its end."""
    return (z - top) * h / delta + top


class QuantiserState(NamedTuple):
    """The state (z, g) after some steps, and the gates of the last step."""

    z: AffineForm
    g: AffineForm
    gates: list[AffineForm]


def append_step(
    net: DenseBuilder, z: AffineForm, g: AffineForm, top: Fraction, h: Fraction, delta: Fraction
) -> QuantiserState:
    """Append two layers that preserve z >= 0, and replace g by min(top, max(ramp, g))."""
    z1, above = net.layer(z, g - compute_ramp(z, top, h, delta))
    z2, below = net.layer(z1, top - (compute_ramp(z1, top, h, delta) + above))
    return QuantiserState(z2, top - below, [z1, above, z2, below])


@dataclass(frozen=True)
class QuantiserFacts:
    """The facts about a quantiser. `in_range` proves the range (4), and has no premise."""

    clip: ClipLayers
    prefix_facts: list[
        LemmaReference
    ]  # fact i gives the state after i steps, where the input is in cell i or later
    suffix_facts: list[LemmaReference]  # fact i shows that the later steps preserve it, where it is in cell i
    in_range: LemmaReference

    def get_clipped_cell_hint(self, i: int) -> Hint:
        """Return the hint that proves both outputs, where the clipped input lies in cell `i`."""
        return [self.prefix_facts[i], self.suffix_facts[i]]

    def cell(self, i: int) -> Hint:
        """Return the hint that proves both outputs, where the input lies in cell `i`."""
        return [self.clip.gates, self.prefix_facts[i], self.suffix_facts[i]]


class Quantiser:
    """Layers of width 2 that compute the `digit` q_M(x) and the `remainder` 2^M * (x - q_M(x))."""

    def __init__(self, net: DenseBuilder, x: AffineForm, M: int, delta: Fraction) -> None:
        M = expect_integer(1, MAX_M)(M, "M")
        self.delta = parse_positive(delta, "delta")
        self.h = Fraction(1, 2**M)
        self.levels = [Fraction(i, 2**M) for i in range(2**M + 1)]
        self.clip = append_clip(net, x)
        state = QuantiserState(self.clip.output, ZERO, [])
        self.states = [state]
        for level in self.levels[1:-1]:
            state = append_step(net, state.z, state.g, level, self.h, self.delta)
            self.states.append(state)
        self.digit = state.g
        self.remainder = (state.z - state.g) / self.h

    def prove(self, outline: Outline, prefix: str = "") -> QuantiserFacts:
        """Add the facts about each cell to `outline`, and return them. `prefix` labels this copy's facts."""
        h, delta, levels, states = self.h, self.delta, self.levels, self.states
        z0 = self.clip.output
        last = len(states) - 1

        prefix_facts: list[LemmaReference] = []
        for i, (z, g, gates) in enumerate(states):
            state = [z.equals(z0), g.equals(levels[i])]
            hints: Hint = [prefix_facts[-1:], gates]
            prefix_facts.append(
                outline.fact("climb", [z0 >= levels[i]], state, hints, f"{prefix}l = {i + 1}")
            )

        suffix_facts: list[LemmaReference] = []
        for i in reversed(range(len(states))):
            z, g, _ = states[i]
            premises, hints = [], []
            if i < last:
                premises = [z >= 0, *between(compute_ramp(z, levels[i + 1], h, delta), g, levels[i + 1])]
                hints = [states[i + 1].gates, suffix_facts[-1]]
            is_preserved = [states[last].z.equals(z), states[last].g.equals(g)]
            suffix_facts.append(outline.fact("keep", premises, is_preserved, hints, f"{prefix}l = {i + 1}"))
        suffix_facts.reverse()

        def get_interval_hint(i: int) -> Hint:
            """Return the hint for z0 between levels i and i + 1: either in cell i, or in the gap after it."""
            if i == last:
                return prefix_facts[i]
            in_gap: Hint = [states[i + 1].gates, suffix_facts[i + 1]]
            return [prefix_facts[i], Split(z0 <= levels[i + 1] - delta, suffix_facts[i], in_gap)]

        label = prefix.rstrip(", ")
        clip_fact = outline.fact("the clip", [], between(0, z0, 1), self.clip.gates, label)
        ranges = constrain_to_box([self.digit, self.remainder], [(0, 1 - h), (0, 1)])
        by_interval = between_marks(z0, levels[1:-1], get_interval_hint)
        in_range = outline.fact("the range (4)", [], ranges, [clip_fact, by_interval], label)
        return QuantiserFacts(self.clip, prefix_facts, suffix_facts, in_range)


def build_as_printed(M: int, delta: Fraction) -> Construction:
    net = DenseBuilder(1)
    quantiser = Quantiser(net, net.x[0], M, delta)

    def prove_claims(outline: Outline) -> None:
        facts = quantiser.prove(outline)
        for i in range(2**M):
            if outline.has_claim(name := f"(3) on cell {i}"):
                outline.claim(name, [facts.cell(i), outline.y])
        outline.claim("the range (4)", [facts.in_range, outline.y])

    return Construction(
        net.finish(quantiser.digit, quantiser.remainder), prove_claims, probes=[[Fraction(0)]]
    )


def build_construction(M: int, delta: Fraction) -> Construction:
    """Build the repaired network, in which a gap is no longer than a cell."""
    return build_as_printed(M, min(delta, Fraction(1, 2**M)))


LIBRARY_ENTRY = LibraryEntry(
    build_construction, ERRATA, published_variant=PublishedVariant(build_as_printed, {"M": 1, "delta": 1})
)
