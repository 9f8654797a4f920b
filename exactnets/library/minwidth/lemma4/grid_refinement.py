"""Adaptive refinement of a nonuniform grid, until a step function on it is within eps of a target.

The grid starts as one cell. Each step bisects the slab with the largest error per added cell. Floats are used
only to forecast whether the refinement will exceed its limit.
"""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from heapq import heappop, heappush
from itertools import pairwise, product
from math import ceil, exp, floor, inf, log
from typing import NamedTuple

from exactnets.builders.polytopes import compute_bounding_box
from exactnets.library.minwidth.definitions.geometry import create_point_box
from exactnets.library.minwidth.definitions.lp_error import (
    TargetEnclosure,
    bound_distance_power,
    compute_volume,
    round_up,
    subdivide_box,
)
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.base.validators import Box, Vector

MIN_CELLS_FOR_FORECAST = 256  # fewer give no reliable rate of convergence
SAMPLE_COUNT = 48


class RefinedGrid(NamedTuple):
    """The knots of each axis, and in `values` an output vector for each cell, in lexicographic order."""

    knots: list[list[Fraction]]
    parts: int
    values: list[Vector]


def compute_hull(boxes: Iterable[Box]) -> Box:
    """Return the smallest box that contains all `boxes`."""
    return compute_bounding_box(corner for box in boxes for corner in zip(*box, strict=True))


def compute_midpoint(box: Box) -> Vector:
    return tuple((low + high) / 2 for low, high in box)


def _sum_side_lengths(box: Box) -> Fraction:
    return sum([high - low for low, high in box], Fraction(0))


def find_power_of_two_below(value: Fraction) -> Fraction:
    """Return a power of two that is below the positive `value`, by a factor of less than 4."""
    return Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - 1)


def compute_log(value: Fraction) -> float:
    """Return the natural logarithm of `value`, which may be outside the range of a float."""
    return log(value.numerator) - log(value.denominator)


class EpsTooSmall(BadInput):
    """An eps that needs more `unit` than `limit`.

    The required count and a feasible eps are given as logarithms.
    """

    def __init__(self, log_required: float, limit: int, log_feasible_eps: float, unit: str = "cells") -> None:
        self.log_required = log_required
        self.limit = limit
        self.log_feasible_eps = log_feasible_eps
        self.unit = unit

    def with_min_feasible_eps(self, log_eps: float | None) -> EpsTooSmall:
        """Return this error with a suggested eps of at least exp(log_eps), which another limit requires."""
        if log_eps is None:
            return self
        return EpsTooSmall(self.log_required, self.limit, max(self.log_feasible_eps, log_eps), self.unit)

    def __str__(self) -> str:
        exponent = self.log_required / log(10)
        if exponent < 12:
            required = f"{round(exp(self.log_required), 1 - floor(exponent)):,.0f}"
        else:
            required = f"10^{exponent:.0f}"
        return (
            f"this eps needs about {required} {self.unit}, past the limit of {self.limit:,}; "
            f"eps = {_format_from_log(self.log_feasible_eps)} would fit"
        )


def _format_from_log(log_value: float) -> str:
    """Return exp(log_value) as text, rounded up to two significant digits."""
    shift = floor(log_value / log(10)) - 1
    digits = ceil(exp(log_value - shift * log(10)))
    return f"{digits * 10.0**shift:.2g}" if abs(shift) < 300 else f"{digits}e{shift}"


class _GridCell(NamedTuple):
    """A cell's output and error. `axis_errors` divides that error among the active axes."""

    value: Vector
    error: Fraction
    axis_errors: list[Fraction]


class _AdaptiveGrid:
    """A product grid under refinement.

    Slab (j, k) is the k-th interval that was created on axis j. A cell's key has one such k for each axis.
    """

    def __init__(
        self,
        enclose: TargetEnclosure,
        domain: Box,
        p: int,
        active_axes: Sequence[int],
        round_output: Callable[[Vector], Vector],
    ) -> None:
        self.enclose = enclose
        self.domain = domain
        self.p = p
        self.active_axes = active_axes
        self.round_output = round_output
        self.parts = {1: 4, 2: 2, 3: 2}.get(len(domain), 1)
        self.intervals = [[side] for side in domain]
        self.scores: list[dict[int, Fraction]] = [{0: Fraction(0)} for _ in domain]  # each live slab's error
        self.heaps: list[list[tuple[Fraction, int]]] = [[] for _ in domain]  # may contain stale scores
        self.cells: dict[tuple[int, ...], _GridCell] = {}
        self.error = Fraction(0)
        self._add_cell((0,) * len(domain))
        self._push_scores([[0]] * len(domain))

    def _attribute_variation(self, box: Box, variation: Fraction) -> list[Fraction]:
        """Return the fraction of the target's `variation` on `box` that is due to each active axis.

        It is estimated on the axis-parallel lines through the centre of `box`.
        """
        if len(self.active_axes) == 1 or not variation:
            return [Fraction(1)] * len(self.active_axes)
        centre = create_point_box(compute_midpoint(box))
        line_variations = [
            _sum_side_lengths(self.enclose((*centre[:j], box[j], *centre[j + 1 :]))) for j in self.active_axes
        ]
        relative_lengths = [
            (box[j][1] - box[j][0]) / (self.domain[j][1] - self.domain[j][0]) for j in self.active_axes
        ]
        unexplained = max(variation - sum(line_variations), Fraction(0)) / sum(relative_lengths)
        variation = max(variation, sum(line_variations, Fraction(0)))
        return [
            (line_variation + unexplained * length) / variation
            for line_variation, length in zip(line_variations, relative_lengths, strict=True)
        ]

    def _evaluate_cell(self, box: Box) -> _GridCell:
        enclosures = [self.enclose(subbox) for subbox in subdivide_box(box, self.parts)]
        target_range = compute_hull(enclosures)
        value = self.round_output(compute_midpoint(target_range))
        value_box = create_point_box(value)
        total = sum(bound_distance_power(enclosure, value_box, self.p) for enclosure in enclosures)
        error = round_up(total * compute_volume(box) / len(enclosures))
        return _GridCell(
            value,
            error,
            [
                round_up(error * fraction)
                for fraction in self._attribute_variation(box, _sum_side_lengths(target_range))
            ],
        )

    def _add_cell(self, key: tuple[int, ...]) -> None:
        report_progress("choosing cells", len(self.cells))
        box = tuple(axis[k] for axis, k in zip(self.intervals, key, strict=True))
        cell = self.cells[key] = self._evaluate_cell(box)
        self.error += cell.error
        for j, axis_error in zip(self.active_axes, cell.axis_errors, strict=True):
            self.scores[j][key[j]] += axis_error

    def _push_scores(self, slabs: Sequence[Sequence[int]]) -> None:
        """Push the current score of each slab (j, k) with k in `slabs[j]` onto the heap of axis j."""
        for j in self.active_axes:
            for k in slabs[j]:
                heappush(self.heaps[j], (-self.scores[j][k], k))

    def _find_worst_slab(self, j: int) -> tuple[Fraction, int, int]:
        """Return (priority, j, k) for the slab of axis `j` with the largest error. Stale heap entries are
        dropped.
        """
        heap, scores = self.heaps[j], self.scores[j]
        while scores.get(heap[0][1]) != -heap[0][0]:
            heappop(heap)
        return -heap[0][0] * len(scores), j, heap[0][1]

    def bisect_worst_slab(self) -> None:
        _, j, k = max(map(self._find_worst_slab, self.active_axes))
        low, high = self.intervals[j][k]
        halves = [len(self.intervals[j]), len(self.intervals[j]) + 1]
        self.intervals[j] += [(low, (low + high) / 2), ((low + high) / 2, high)]
        slabs = [[k] if axis == j else list(scores) for axis, scores in enumerate(self.scores)]
        for key in product(*slabs):
            cell = self.cells.pop(key)
            self.error -= cell.error
            for axis, axis_error in zip(self.active_axes, cell.axis_errors, strict=True):
                self.scores[axis][key[axis]] -= axis_error
        del self.scores[j][k]
        self.scores[j] |= dict.fromkeys(halves, Fraction(0))
        slabs[j] = halves
        for key in product(*slabs):
            self._add_cell(key)
        self._push_scores(slabs)

    def estimate_log_error(self, cell_count: int) -> float:
        """Estimate the logarithm of the error at `cell_count` cells, from a sample of subcells."""
        k = ceil((cell_count / len(self.cells)) ** (1 / len(self.active_axes)))
        current_error = refined_error = Fraction(0)
        for sample_index, key in enumerate(list(self.cells)[:: len(self.cells) // SAMPLE_COUNT + 1]):
            box = [axis[i] for axis, i in zip(self.intervals, key, strict=True)]
            for j in self.active_axes:
                low, high = box[j]
                i = (sample_index * (2 * j + 3) * 7919) % k  # a deterministic pseudo-random subcell
                box[j] = low + (high - low) * i / k, low + (high - low) * (i + 1) / k
            current_error += self.cells[key].error
            refined_error += self._evaluate_cell(tuple(box)).error * k ** len(self.active_axes)
        return (
            compute_log(self.error * refined_error / current_error) / self.p
            if current_error and refined_error
            else -inf
        )

    def export_grid(self) -> RefinedGrid:
        axes = list(zip(self.intervals, self.scores, strict=True))
        order = [sorted(scores, key=axis.__getitem__) for axis, scores in axes]
        knots = [sorted({end for k in scores for end in axis[k]}) for axis, scores in axes]
        values = [self.cells[key].value for key in product(*order)]
        return RefinedGrid(knots, self.parts, values)


def _check_forecast(
    grid: _AdaptiveGrid, history: Sequence[tuple[float, float]], log_eps: float, limit: int
) -> None:
    """Raise EpsTooSmall if `grid` has more than `limit` cells, or is forecast to need more.

    `history` has the logarithms of the cell count and of the error, after each doubling of the count.
    """
    log_cells, log_error = history[-1]
    checkpoints = [history[max(len(history) - age, 0)] for age in (5, 3, 1)]
    previous_rate, rate = [
        (old_error - new_error) / max(new_cells - old_cells, 1e-9)
        for (old_cells, old_error), (new_cells, new_error) in pairwise(checkpoints)
    ]
    d = len(grid.active_axes)
    log_headroom = log(limit) - log_cells

    # A target that oscillates within every cell shows no rate of convergence yet.
    if log_headroom > 0 and rate < 0.02 / d:
        log_final_error = grid.estimate_log_error(limit)
        if log_final_error > log_eps + 0.3:
            log_required = log(limit) + (log_final_error - log_eps) * d
            raise EpsTooSmall(log_required, limit, min(log_final_error + 0.4, log_error + 0.02))

    # A smooth target's error decreases like cells^(-1/d). Across a discontinuity the rate is lower and
    # constant, unless the discontinuity is axis-parallel: then the rate increases without bound.
    is_steady = rate > 0.01 and 0.75 * rate < previous_rate < 1.25 * rate
    is_accelerating = rate > 1.25 * max(previous_rate, 1 / d)
    optimistic_rate = 1.15 * rate if is_steady else max(1.15 * rate, 1 / d)
    log_excess = log_error - log_eps
    if log_headroom < 0 or (not is_accelerating and log_excess / optimistic_rate > log_headroom):
        log_required = max(
            log_cells + log_excess / (rate if is_steady else optimistic_rate), log(limit * 1.1)
        )
        raise EpsTooSmall(
            log_required, limit, log_error - 0.85 * max(min(rate, 1 / d), 0) * log_headroom + 0.2
        )


def refine_grid(
    enclose: TargetEnclosure,
    domain: Box,
    eps: Fraction,
    p: int,
    limit: int,
    active_axes: Sequence[int],
    round_output: Callable[[Vector], Vector],
) -> RefinedGrid:
    """Return a grid of at most `limit` cells whose certified error, without gaps, is at most `eps`.

    Only `active_axes` are refined, or all axes if it is empty. `round_output` rounds the output of a cell,
    and must change it by much less than `eps`.
    """
    point_enclosure = enclose(tuple((low + (high - low) * Fraction(382, 1001),) * 2 for low, high in domain))
    enclosure_width = _sum_side_lengths(point_enclosure)
    if (enclosure_width / 2) ** p * compute_volume(domain) > (eps * len(point_enclosure)) ** p:
        width = _format_from_log(compute_log(enclosure_width))
        raise BadInput(f"this eps is finer than the target's enclosures, of width {width}")
    grid = _AdaptiveGrid(enclose, domain, p, active_axes or range(len(domain)), round_output)
    max_integral = eps**p
    history: list[tuple[float, float]] = []
    while grid.error > max_integral or len(grid.cells) > limit:
        cell_count = len(grid.cells)
        if cell_count >= 2 ** len(history) or cell_count > limit:
            history.append((log(cell_count), compute_log(max(grid.error, max_integral)) / p))
            if cell_count >= min(MIN_CELLS_FOR_FORECAST, limit + 1):
                _check_forecast(grid, history, compute_log(eps), limit)
        grid.bisect_worst_slab()
    return grid.export_grid()
