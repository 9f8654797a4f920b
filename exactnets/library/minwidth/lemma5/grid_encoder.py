"""An encoder of width max(dx, 2) whose cells form a grid.

As in Lemma 15, each stage consumes one coordinate, and adds a staircase function of it to the next
coordinate. A step is twice as high as that coordinate's range, so its translates are disjoint. The last
staircase gives the cell's index.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from exactnets.builders.dense import DenseBuilder
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint, LemmaReference
from exactnets.trusted.base.validators import Box
from exactnets.trusted.kernel.forms import ZERO, AffineForm, Constraint, between


def create_grid_axes(knots: Sequence[Sequence[Fraction]], gap_fraction: Fraction) -> list[Box]:
    """Return the intervals between each axis's `knots`, with a gap after all but the last.

    The gaps take at most `gap_fraction` of the domain.
    """
    relative_gap = Fraction(1, 2)
    while relative_gap * len(knots) > gap_fraction:
        relative_gap /= 2
    return [
        tuple(
            (low, high if high == axis[-1] else high - (high - low) * relative_gap)
            for low, high in pairwise(axis)
        )
        for axis in knots
    ]


def create_uniform_axes(domain: Box, counts: Sequence[int], gap_fraction: Fraction) -> list[Box]:
    """Return `create_grid_axes` for `counts[j]` equal intervals on axis j."""
    knots = [
        [low + (high - low) * k / count for k in range(count + 1)]
        for (low, high), count in zip(domain, counts, strict=True)
    ]
    return create_grid_axes(knots, gap_fraction)


class StaircaseState(NamedTuple):
    """The state after k steps: `u` is relu(x - start of tread k), and `g` is the output so far."""

    u: AffineForm
    g: AffineForm
    gates: list[AffineForm]


class Staircase:
    """Layers of width 2 whose `output` is base + k * rise where x lies in treads[k], for a base >= 0."""

    def __init__(
        self, net: DenseBuilder, x: AffineForm, base: AffineForm, treads: Box, rise: Fraction
    ) -> None:
        self.x, self.base, self.treads, self.rise = x, base, treads, rise
        self.stairs = [StaircaseState(x - treads[0][0], base, [])]
        for (low, high), (next_low, _) in pairwise(treads):
            u, g, _ = self.stairs[-1]
            slope = rise / (next_low - high)
            u1, g1 = net.layer(u - (high - low), g)
            u2, g2 = net.layer(u1 - (next_low - high), g1 + u1 * slope)
            self.stairs.append(StaircaseState(u2, g2 - u2 * slope, [u1, g1, u2, g2]))
        self.output = self.stairs[-1].g

    def prove_treads(self, outline: Outline, location: str) -> list[Hint]:
        """Return, for each tread, the hint that proves the output on it. `location` labels the facts."""
        x, base, stairs = self.x, self.base, self.stairs
        prefix_facts: list[list[LemmaReference]] = [[]]
        suffix_facts: list[list[LemmaReference]] = [[]]
        for k in range(1, len(stairs)):
            u, g, gates = stairs[k]
            offset = x - self.treads[k][0]
            premises = [offset >= 0, base >= 0] if base.row else [offset >= 0]
            state = [u.equals(offset), g.equals(base + k * self.rise)]
            prefix_facts.append(
                [outline.fact("reach", premises, state, [prefix_facts[-1], gates], f"{location}, k = {k}")]
            )
        for k in reversed(range(len(stairs) - 1)):
            u, g, _ = stairs[k]
            low, high = self.treads[k]
            premises = [u <= high - low, g >= 0]
            hints: Hint = [stairs[k + 1].gates, suffix_facts[-1]]
            suffix_facts.append(
                [outline.fact("keep", premises, [self.output.equals(g)], hints, f"{location}, k = {k}")]
            )
        return list(zip(prefix_facts, reversed(suffix_facts), strict=True))


class GridEncoder:
    """Layers of width max(dx, 2) whose `output` is i on cell i. Cells are in lexicographic order."""

    def __init__(self, net: DenseBuilder, x: Sequence[AffineForm], domain: Box, axes: Sequence[Box]) -> None:
        self.x = x
        self.axes = axes
        self.cells: dict[str, object] = {"axes": axes}
        self.shifted_x = [x_j - low for x_j, (low, _) in zip(x, domain, strict=True)]
        self.first_layer = net.layer(*self.shifted_x, *[ZERO] * (2 - len(x)))
        self.carried = [net.carry(gate) for gate in self.first_layer[1 : len(x)]]
        self.stages: list[Staircase] = []
        value = self.first_layer[0]
        treads = [(Fraction(0), Fraction(0))]
        rise = Fraction(0)
        for j, (axis, (start, _)) in enumerate(zip(axes, domain, strict=True)):
            # One translate of this axis's intervals for each tread of the previous stage.
            treads = [
                (low - start + k * rise, high - start + k * rise)
                for k in range(len(treads))
                for low, high in axis
            ]
            if j < len(self.carried):
                next_low, next_high = domain[j + 1]
                base = net.release(self.carried[j])
                rise = 2 * (next_high - next_low)
            else:
                base, rise = ZERO, Fraction(1)
            self.stages.append(Staircase(net, value, base, tuple(treads), rise))
            value = self.stages[-1].output
        self.output = value
        self.codewords = [Fraction(i) for i in range(len(treads))]

    def prove_cells(self, outline: Outline) -> Callable[[int], Hint]:
        # input_hints[k] proves a stage's input, on any cell whose earlier indices have lexicographic rank k.
        input_hints: list[Hint] = [self.first_layer[0]]
        slabs: list[list[Constraint]] = [[]]
        for j, (stage, axis) in enumerate(zip(self.stages, self.axes, strict=True)):
            tread_hints = stage.prove_treads(outline, f"axis {j + 1}")
            output_hints: list[Hint] = [
                [input_hints[k // len(axis)], hint] for k, hint in enumerate(tread_hints)
            ]
            if j == len(self.carried):
                break
            carried, base = self.carried[j], self.shifted_x[j + 1]
            hints: Hint = [self.first_layer[j + 1], carried.gates]
            carry_fact = outline.fact(
                "carry", [base >= 0], [carried.now.equals(base)], hints, f"axis {j + 2}"
            )
            slabs = [[*slab, *between(low, self.x[j], high)] for slab in slabs for low, high in axis]
            input_hints = [
                outline.fact(
                    "slab",
                    [*slab, base >= 0],
                    [stage.output.equals(base + k * stage.rise)],
                    [carry_fact, output_hints[k]],
                    f"axis {j + 1}, k = {k}",
                )
                for k, slab in enumerate(slabs)
            ]
        return output_hints.__getitem__
