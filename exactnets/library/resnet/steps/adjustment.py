"""The adjustment of Section B: from the top level down, one block sets each level to its value."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.builders.residual import ResidualBuilder, ResidualGates
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint, LemmaReference
from exactnets.trusted.kernel.forms import Constraint, between


def append_level_adjustment(
    net: ResidualBuilder, i: int, threshold: Fraction, level: Fraction, value: Fraction
) -> ResidualGates:
    """Append a block that maps `level` to `value`, and fixes all up to `threshold`. This generalises (4)."""
    return net.block(i, (value - level) / (level - threshold), net.x[i] - threshold)


class AdjustmentFacts(NamedTuple):
    """The facts about the output: levels[j] maps to values[j], 0 maps to 0, and it lies in [-H, H]."""

    levels: list[Hint]
    zero: LemmaReference
    bounded: LemmaReference


class Adjustment:
    """Blocks on coordinate i that map each of the distinct `levels`, all above H, to its value in [-H, H].

    As in the paper, g_0 = H < g_1 < ... < g_K are the sorted levels, and the state goes from R_K down to R_0.
    """

    def __init__(
        self, net: ResidualBuilder, i: int, levels: Sequence[Fraction], values: Sequence[Fraction]
    ) -> None:
        self.cells_by_level = sorted(range(len(levels)), key=levels.__getitem__)
        self.g = g = [max(map(abs, values)), *[levels[cell] for cell in self.cells_by_level]]
        indicator = net.x[i]
        self.blocks = [
            append_level_adjustment(net, i, g[k], g[k + 1], values[self.cells_by_level[k]])
            for k in reversed(range(len(levels)))
        ][::-1]  # blocks[k] maps R[k + 1] to R[k]
        self.R = [*[block.output for block in self.blocks], indicator]
        self.output = self.R[0]

    def prove_facts(
        self, outline: Outline, input_bounds: Hint, premises: Sequence[Constraint] = (), location: str = ""
    ) -> AdjustmentFacts:
        """Prove the paper's (a) to (d). `input_bounds` must show, from `premises`, that -H <= R_K <= g_K."""
        R, g, blocks = self.R, self.g, self.blocks
        K, H = len(blocks), g[0]

        # (c): R_k = R_K where R_K <= g_k.  (d): -H <= R_k <= g_k.
        unchanged: list[Hint] = [()] * (K + 1)
        bounded = outline.fact("(d)", premises, between(-H, R[K], g[K]), input_bounds, f"k = {K}{location}")
        for k in reversed(range(K)):
            at = f"k = {k}{location}"
            unchanged[k] = outline.fact(
                "(c)", [R[K] <= g[k]], [R[k].equals(R[K])], [unchanged[k + 1], *blocks[k]], at
            )
            bounded = outline.fact("(d)", premises, between(-H, R[k], g[k]), [bounded, *blocks[k]], at)

        # (a): 0 stays 0.  (b): once a level has been set to its value, no later block changes it.
        zero = outline.fact("(a)", [R[K].equals(0)], [R[0].equals(0)], unchanged[0], f"k = 0{location}")
        preserved: list[Hint] = [()]
        for k in range(1, K):
            hints = [*blocks[k - 1], preserved[k - 1]]
            preserved.append(
                outline.fact("(b)", [R[k] <= H], [R[0].equals(R[k])], hints, f"k = {k}{location}")
            )

        hints_by_cell = {
            cell: [unchanged[k + 1], *blocks[k], preserved[k]] for k, cell in enumerate(self.cells_by_level)
        }
        return AdjustmentFacts([hints_by_cell[cell] for cell in range(K)], zero, bounded)
