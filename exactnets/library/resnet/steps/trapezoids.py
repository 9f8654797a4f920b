"""The increasing trapezoid function of Section B, with any heights t_0 <= t_1 < t_2 < ...

The paper restates C1 to C4 for all earlier cells at each m, which takes M^2 facts. Here each cell is treated
once, and the chain `keep` carries its value to the end.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.builders.residual import ResidualBuilder, ResidualGates
from exactnets.library.resnet.A3.construction import append_maximum, append_minimum, append_shift
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint, LemmaReference
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import AffineForm, between


class TrapezoidStage(NamedTuple):
    """The three blocks that compute R_m from R_(m-1)."""

    first: ResidualGates
    second: ResidualGates
    third: ResidualGates

    @property
    def output(self) -> AffineForm:
        return self.third.output

    @property
    def gates(self) -> Hint:
        return [*self.first, *self.second, *self.third]


def append_initial_slope(
    net: ResidualBuilder, i: int, a: Fraction, t: Fraction, delta: Fraction
) -> TrapezoidStage:
    """Append R_0, which is 0 up to `a` and then has the slope -t/delta."""
    return TrapezoidStage(
        append_maximum(net, i, 0, a), append_shift(net, i, -a), net.block(i, -(t + delta) / delta, net.x[i])
    )


def append_trapezoid(
    net: ResidualBuilder, i: int, previous_height: Fraction, t: Fraction, width: Fraction, delta: Fraction
) -> TrapezoidStage:
    """Append R_(m+1), of height `t`: (a) reflect the tail of R_m, (b) fold it at the cell's centre, (c) cap
    it.
    """
    flip = net.block(i, 1 + t / previous_height, -net.x[i])
    fold = net.block(i, -2, net.x[i] - t * width / (2 * delta))
    return TrapezoidStage(flip, fold, append_minimum(net, i, 0, t))


class PlateauFacts(NamedTuple):
    """The facts about R*_M. `outside` gives 0 for x <= a_0 and for x >= a_M; `bounded`, 0 <= R*_M <= t_M."""

    cells: Sequence[Hint]
    outside: Sequence[Hint]
    bounded: Hint


class Trapezoids:
    """Blocks on coordinate i whose `output` is R*_M: heights[m] on the interior of cell m, from 1."""

    def __init__(
        self, net: ResidualBuilder, i: int, knots: Vector, heights: Sequence[Fraction], delta: Fraction
    ):
        self.x, self.knots, self.heights, self.delta = net.x[i], knots, heights, delta
        self.stages = [append_initial_slope(net, i, knots[0], heights[0], delta)]
        for m in range(1, len(knots)):
            self.stages.append(
                append_trapezoid(net, i, heights[m - 1], heights[m], knots[m] - knots[m - 1], delta)
            )
        self.floor = append_maximum(net, i, 0, 0)
        self.output = self.floor.output

    def _prove_tails(self, outline: Outline, location: str) -> list[LemmaReference]:
        """Prove C5 for each m: R_m is linear with the slope -t_m/delta for x >= a_m."""
        C5: list[LemmaReference] = []
        for m, (stage, a, t) in enumerate(zip(self.stages, self.knots, self.heights, strict=True)):
            tail = stage.output.equals((self.x - a) * (-t / self.delta))
            C5.append(outline.fact("C5", [self.x >= a], [tail], [C5[-1:], stage.gates], f"m = {m}{location}"))
        return C5

    def _prove_plateau(self, outline: Outline, m: int, tail: LemmaReference, at: str) -> LemmaReference:
        """Prove C2 and C3 for cell `m`, and return C3: R_m equals t_m on the cell's interior."""
        x, (a, b), t, delta = self.x, self.knots[m - 1 : m + 1], self.heights[m], self.delta
        flip, fold, cap = self.stages[m]
        line = (x - a) * (t / delta)
        tent = line - fold.neuron * 2
        shape = [flip.output.equals(line), fold.output.equals(tent), cap.output.equals(tent - cap.neuron)]
        C2 = outline.fact("C2", [x >= a], shape, [tail, *flip, fold.output, cap.output], at)
        interior = between(a + delta, x, b - delta)
        return outline.fact("C3", interior, [cap.output.equals(t)], [C2, fold.neuron, cap.neuron], at)

    def _prove_values_preserved(self, outline: Outline, location: str) -> list[LemmaReference]:
        """Prove for each m that the output equals R_m wherever 0 <= R_m <= t_m."""
        keep: list[LemmaReference] = []
        later: Hint = [*self.floor]
        for m, stage in reversed(list(enumerate(self.stages))):
            bound, kept = between(0, stage.output, self.heights[m]), self.output.equals(stage.output)
            keep.append(outline.fact("keep", bound, [kept], later, f"m = {m}{location}"))
            later = [stage.gates, keep[-1]]
        return keep[::-1]

    def prove_facts(self, outline: Outline, location: str = "") -> PlateauFacts:
        M, first = len(self.knots) - 1, self.stages[0]
        C1 = outline.fact(
            "C1", [self.x <= self.knots[0]], [first.output.equals(0)], first.gates, f"m = 0{location}"
        )
        C5 = self._prove_tails(outline, location)
        C3 = [self._prove_plateau(outline, m, C5[m - 1], f"m = {m}{location}") for m in range(1, M + 1)]
        bound, hints = between(0, self.output, self.heights[M]), [*self.stages[M].third, *self.floor]
        C4 = outline.fact("C4", [], bound, hints, f"m = {M}{location}")
        keep = self._prove_values_preserved(outline, location)
        return PlateauFacts(list(zip(C3, keep[1:], strict=True)), [[C1, keep[0]], [C5[M], *self.floor]], C4)
