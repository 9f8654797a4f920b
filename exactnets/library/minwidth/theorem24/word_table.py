"""The search for a uniform grid on which a table of words is within eps of a target over a sequence.

Floats are used only to forecast the size of a table that would exceed its limit.
"""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from math import floor, log
from random import Random
from typing import NamedTuple

from exactnets.library.minwidth.definitions.cells import read_cells
from exactnets.library.minwidth.definitions.geometry import create_point_box
from exactnets.library.minwidth.definitions.lp_error import (
    bound_distance_power,
    bound_root,
    compute_volume,
    subdivide_box,
)
from exactnets.library.minwidth.definitions.sequence_error import (
    MAX_ENTRIES,
    TokenTargets,
    bound_token_error,
    enumerate_word_boxes,
)
from exactnets.library.minwidth.lemma4.grid_refinement import (
    EpsTooSmall,
    compute_log,
    compute_midpoint,
    find_power_of_two_below,
)
from exactnets.library.minwidth.lemma4.output_levels import OutputLevels
from exactnets.library.minwidth.lemma5.grid_encoder import create_uniform_axes
from exactnets.trusted.base.validators import Box, Vector

SAMPLE_COUNT = 200  # words, over all tokens, from which the error of a grid is estimated


class WordTable(NamedTuple):
    """A grid and its table: `outputs[t - 1]` has a vector for each word, whose entries are among `levels`."""

    axes: list[Box]
    outputs: list[list[Vector]]
    levels: OutputLevels
    parts: list[int]
    error: Fraction


class _UniformGrids:
    """The grids of each resolution n, which divide every axis that a target reads into n intervals."""

    def __init__(self, tokens: Sequence[TokenTargets], box: Box, eps: Fraction, p: int) -> None:
        self.tokens = tokens
        self.box = box
        self.p = p
        self.active_axes = {
            i % len(box) for token in tokens for target in token.targets for i in target.reads
        }
        self.parts = [{1: 4, 2: 3}.get(token.visible_token_count * len(box), 1) for token in tokens]
        T, dy = len(tokens), len(tokens[0].targets)
        tolerance = eps / bound_root(
            T * dy * compute_volume(box * T), p
        )  # a uniform error of this size has norm eps
        # With several outputs each further bit doubles the decoder.
        self.step = find_power_of_two_below(tolerance / (64 if dy == 1 else 4))
        endpoints = [
            endpoint
            for token in tokens
            for side in token.enclose_targets(box * token.visible_token_count)
            for endpoint in side
        ]
        max_error = 3 * (max(endpoints) - min(endpoints) + self.step)
        self.gap_fraction = find_power_of_two_below(min(tolerance / max_error, Fraction(1))) ** p / (64 * T)

    def exceeds_limit(self, n: int) -> bool:
        """Return whether the table at resolution `n` has more than MAX_ENTRIES entries."""
        if (n.bit_length() - 1) * len(self.active_axes) * len(
            self.tokens
        ) >= 64:  # avoids computing huge powers
            return True
        return (
            sum(n ** (len(self.active_axes) * token.visible_token_count) for token in self.tokens)
            > MAX_ENTRIES
        )

    def find_max_resolution(self) -> int:
        return (
            1 + bisect_left(range(2, MAX_ENTRIES + 1), True, key=self.exceeds_limit)
            if self.active_axes
            else 1
        )

    def get_cell_counts(self, n: int) -> list[int]:
        return [n if j in self.active_axes else 1 for j in range(len(self.box))]

    def compute_output(self, token: TokenTargets, word: Box) -> Vector:
        """Return the midpoint of the targets' enclosure on `word`, rounded to a multiple of `step`."""
        return tuple(round(v / self.step) * self.step for v in compute_midpoint(token.enclose_targets(word)))

    def estimate_error(self, n: int) -> Fraction:
        """Estimate the error of `build_table(n)`, from a seeded sample of its words."""
        rng = Random(n)
        total = Fraction(0)
        T = len(self.tokens)
        sides = [
            (low, (high - low) / count, count)
            for (low, high), count in zip(self.box, self.get_cell_counts(n), strict=True)
        ]
        samples_per_token = max(SAMPLE_COUNT // T, 1) if n > 1 else 1
        for token, parts in zip(self.tokens, self.parts, strict=True):
            for _ in range(samples_per_token):
                starts = [
                    (low + floor(rng.random() * count) * h, h)
                    for low, h, count in sides * token.visible_token_count
                ]
                word = tuple((low, low + h) for low, h in starts)
                value = create_point_box(self.compute_output(token, word))
                boxes = subdivide_box(word, parts) if parts > 1 else [word]
                errors = [
                    bound_distance_power(token.enclose_targets(subbox), value, self.p) for subbox in boxes
                ]
                total += sum(errors) / Fraction(len(errors) * samples_per_token)
        return bound_root(total * compute_volume(self.box * T), self.p)

    def build_table(self, n: int) -> WordTable:
        """Return the table at resolution `n`, with its certified error."""
        axes = create_uniform_axes(self.box, self.get_cell_counts(n), self.gap_fraction)
        cells = read_cells({"axes": axes}, "the grid", self.box)
        outputs = [
            [self.compute_output(token, word) for word in enumerate_word_boxes(token, cells)]
            for token in self.tokens
        ]
        columns = list(zip(*[vector for table in outputs for vector in table], strict=True))
        M = max(1, *[int((max(column) - min(column)) / self.step).bit_length() for column in columns])
        levels = OutputLevels(tuple(map(min, columns)), (self.step * 2**M,) * len(columns), M)
        total = sum(
            [
                bound_token_error(token, cells, table, levels.output_range, self.p, parts)
                for token, table, parts in zip(self.tokens, outputs, self.parts, strict=True)
            ]
        )
        return WordTable(axes, outputs, levels, self.parts, bound_root(Fraction(total), self.p))


def find_word_table(tokens: Sequence[TokenTargets], box: Box, eps: Fraction, p: int) -> WordTable:
    """Return a table whose certified error is at most `eps`.

    The error is assumed to fall no faster than 1/n.
    """
    grids = _UniformGrids(tokens, box, eps, p)
    max_n = grids.find_max_resolution()

    def increase_resolution(n: int, error: Fraction) -> int:
        if n == max_n:
            log_n = max(compute_log(n * error / eps), log(n + 1))
            log_entries = log_n * len(grids.active_axes) * len(tokens)
            raise EpsTooSmall(
                log_entries, MAX_ENTRIES, compute_log(error) + 0.25, "entries in the table of words"
            )
        return min(max(floor(n * error / eps), n + 1), 8 * n, max_n)

    n = 1
    while (estimate := grids.estimate_error(n)) > eps:
        n = increase_resolution(n, estimate)
    while (table := grids.build_table(n)).error > eps:
        n = increase_resolution(n, table.error)
    return table
