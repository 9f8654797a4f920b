"""The values that clauses exclude for one variable, once all earlier variables have values."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq, fmpq_poly

from exactnets.prover.nra.clauses import PolynomialClause, PolynomialLiteral

# -1 or 1 for an infinite endpoint and otherwise 0; a number; and an offset in infinitesimals.
type Endpoint = tuple[int, fmpq, int]

MINUS_INFINITY, PLUS_INFINITY = (-1, fmpq(0), 0), (1, fmpq(0), 0)


class UnresolvedClause(NamedTuple):
    """A clause that only the current variable can satisfy. `univariate` gives the literals that read it."""

    clause: PolynomialClause
    univariate: dict[PolynomialLiteral, fmpq_poly]

    @property
    def is_linear(self) -> bool:
        return all(polynomial.degree() < 2 for polynomial in self.univariate.values())

    def holds_at(self, value: fmpq) -> bool:
        return any(
            literal.accepts_value(polynomial(value)) for literal, polynomial in self.univariate.items()
        )


class InfeasibleInterval(NamedTuple):
    low: Endpoint
    high: Endpoint
    source: UnresolvedClause


def _find_infeasible_interval(source: UnresolvedClause) -> InfeasibleInterval:
    low, high = MINUS_INFINITY, PLUS_INFINITY
    for literal, polynomial in source.univariate.items():
        if polynomial.degree() == 1:
            root = -polynomial[0] / polynomial[1]
            if polynomial[1] > 0:
                high = min(high, (0, root, literal.is_strict - 1))
            else:
                low = max(low, (0, root, 1 - literal.is_strict))
    return InfeasibleInterval(low, high, source)


def cover_real_line(
    clauses: Sequence[UnresolvedClause],
) -> tuple[list[UnresolvedClause], list[tuple[Endpoint, Endpoint]]]:
    """Return few of the linear `clauses` that exclude all that any does, left to right, and the gaps left."""
    intervals = [
        interval for interval in map(_find_infeasible_interval, clauses) if interval.low <= interval.high
    ]
    intervals.sort(key=lambda interval: interval.low, reverse=True)
    cover, gaps, position = [], [], MINUS_INFINITY
    while position < PLUS_INFINITY:
        started = []
        while intervals and intervals[-1].low <= position:
            started.append(intervals.pop())
        best = max(started, key=lambda one: (one.high, -len(one.source.clause.literals)), default=None)
        if best is not None and best.high >= position:
            cover.append(best.source)
            position = (best.high[0], best.high[1], best.high[2] + 1)
        else:
            end = intervals[-1].low if intervals else PLUS_INFINITY
            gaps.append((position, (end[0], end[1], end[2] - 1)))
            position = end
    return cover, gaps


def _find_short_rational(low: fmpq, high: fmpq) -> fmpq:
    """Return a number with a small denominator strictly between `low` and `high`."""
    denominator = 1
    while not (value := fmpq((low * denominator).floor() + 1, denominator)) < high:
        denominator *= 2 if denominator < 256 else denominator
    return value


def list_sample_values(low: Endpoint, high: Endpoint, roots: Sequence[fmpq], preferred: int) -> list[fmpq]:
    """Return values from `low` to `high`: `preferred`, one between each two `roots`, and the ends."""
    ends = [end[1] for end in (low, high) if not end[0]]
    boundaries = sorted([*ends, *[root for root in roots if low <= (0, root, 0) <= high]])
    values = [fmpq(preferred)]
    for left, right in pairwise(boundaries):
        if preferred and right - left > 2:
            values.append(fmpq(((left + right) / 2).floor()))
        elif left != right:
            values.append(_find_short_rational(left, right))
    if boundaries:
        distance = preferred or 1
        values += [fmpq(boundaries[-1].floor() + distance), fmpq(boundaries[0].ceil() - distance)]
    return [value for value in (*values, *boundaries) if low <= (0, value, 0) <= high]
