"""The induction of Section C: from a step function on d - 1 axes to an indicator on d, and back."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

from exactnets.builders.residual import ResidualBuilder
from exactnets.library.resnet.A3.construction import append_maximum, append_shift
from exactnets.library.resnet.definitions.grid import Knots, enumerate_cells
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.kernel.forms import between, constrain_to_box

from .adjustment import Adjustment
from .trapezoids import PlateauFacts, Trapezoids


class GridIndicator:
    """Blocks whose `output` is a grid indicator function of the last len(knots) coordinates of the state.

    Its `levels` exceed H, and it lies between 0 and the highest of them. For H = 0 they are those of H = 1.
    """

    def __init__(
        self, net: ResidualBuilder, knots: Knots, H: Fraction, delta: Fraction, as_printed: bool = False
    ) -> None:
        i = len(net.x) - len(knots)
        M = len(knots[0]) - 1  # the number of cells on this axis
        unit = H or Fraction(1)
        self.x, self.knots, self.delta = net.x[i:], knots, delta
        self.location = f" on axis {i + 1}" if len(net.x) > 1 else ""
        self.other_axes: GridStepFunction | None = None
        if len(knots) == 1:
            self.levels = [(m + 1) * unit for m in range(1, M + 1)]
            self.first_axis = Trapezoids(net, i, knots[0], [unit, *self.levels], delta)
        else:
            L = prod(len(axis) - 1 for axis in knots[1:])  # the number of cells on the other axes
            other_values = [k * unit for k in range(2, L + 2)]
            self.other_axes = GridStepFunction(net, knots[1:], other_values, delta, as_printed)
            heights = [(L + 1 + Fraction(m, M + 1)) * unit for m in range(1, M + 1)]
            self.first_axis = Trapezoids(net, i, knots[0], [heights[0], *heights], delta)
            # The output is relu(sum - threshold), which is 0 unless both summands are inside their grids.
            self.threshold = (L + 2) * unit
            self.sum_gates = [
                *append_maximum(net, i + 1, 0, 0),
                *net.block(i, 1, net.x[i + 1]),
                *append_maximum(net, i, 0, self.threshold),
                *append_shift(net, i, -self.threshold),
            ]
            self.levels = [height + value - self.threshold for height in heights for value in other_values]
        self.output = net.x[i]

    def prove_facts(self, outline: Outline) -> PlateauFacts:
        if self.other_axes is None:
            return self.first_axis.prove_facts(outline, self.location)
        other = self.other_axes.prove_facts(outline)
        first = self.first_axis.prove_facts(outline, self.location)

        R1, R, g = self.first_axis.output, self.other_axes.output, self.output
        threshold, gates, at = self.threshold, self.sum_gates, f"the sum{self.location}"
        below = outline.fact("(a)", [R1 <= threshold, R1 + R <= threshold], [g.equals(0)], gates, at)
        above = outline.fact("(b)", [R >= 0, R1 + R >= threshold], [g.equals(R1 + R - threshold)], gates, at)
        in_range = between(0, g, self.levels[-1])
        bounded = outline.fact("the bound", [], in_range, [first.bounded, other.bounded, gates], at)
        outside = [[side, other.bounded, below] for side in first.outside]
        outside += [[side, first.bounded, below] for side in other.outside]

        other_cells = []  # each is used for M cells, so it is proved once, as a fact
        for index, interior in enumerate(enumerate_cells(self.knots[1:], self.delta)):
            premises = constrain_to_box(self.x[1:], interior)
            conclusion = R.equals(self.other_axes.values[index])
            at = f"l = {index + 1}{self.location}"
            other_cells.append(outline.fact("the other axes", premises, [conclusion], other.cells[index], at))
        cells = [[first_cell, other_cell, above] for first_cell in first.cells for other_cell in other_cells]
        return PlateauFacts(cells, outside, bounded)


class GridStepFunction:
    """A grid indicator followed by its adjustment. The `output` satisfies C.1 for the flat list `values`.

    With `as_printed`, the adjustment assumes that the levels are (k+1)H, which is true for one axis only.
    """

    def __init__(
        self,
        net: ResidualBuilder,
        knots: Knots,
        values: Sequence[Fraction],
        delta: Fraction,
        as_printed: bool = False,
    ) -> None:
        H = max(map(abs, values))
        self.values = values
        self.indicator = GridIndicator(net, knots, H, delta, as_printed)
        levels = self.indicator.levels
        if as_printed:
            ranks = {level: k for k, level in enumerate(sorted(levels), 1)}
            levels = [(ranks[level] + 1) * (H or Fraction(1)) for level in levels]
        self.adjustment = Adjustment(net, len(net.x) - len(knots), levels, values)
        self.output = self.adjustment.output

    def prove_facts(self, outline: Outline) -> PlateauFacts:
        indicator = self.indicator.prove_facts(outline)
        adjusted = self.adjustment.prove_facts(outline, indicator.bounded, location=self.indicator.location)
        cells = list(zip(indicator.cells, adjusted.levels, strict=True))
        return PlateauFacts(cells, [[side, adjusted.zero] for side in indicator.outside], adjusted.bounded)
