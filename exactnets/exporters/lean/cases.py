"""Derives a claim as it is written from the linear claims that a certificate proves.

The region where the claim fails is split into cases. In each, two constraints contradict each other, or one
contradicts a proved fact whose premises are known.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import islice
from math import gcd
from typing import NamedTuple

from exactnets.trusted.kernel.forms import Constraint
from exactnets.trusted.kernel.rules import Sequent

from .circuit import MergedCircuit, format_list_data
from .proofs import format_linear_reason
from .terms import LeanUnsupportedError, Region, RegionIntersection, RegionUnion

MAX_CASE_STEPS = 200_000

Direction = frozenset[tuple[int, int]]
type RegionStack = tuple[Region, RegionStack] | None  # a linked list, whose tail the cases share


class LeanBound(NamedTuple):
    """`direction + offset >= 0`, or `> 0` unless it is weak: a constraint's row, divided by `divisor`."""

    direction: Direction
    offset: Fraction
    is_weak: bool
    divisor: int


def split_into_bounds(constraint: Constraint) -> list[LeanBound]:
    """Return `constraint` as lower bounds: two for an equality, and otherwise one."""
    row, relation = constraint
    common_factor = gcd(*[c for v, c in row.items() if v]) or 1
    result = []
    for divisor in [common_factor, -common_factor] if relation == "=" else [common_factor]:
        direction = frozenset((v, c // divisor) for v, c in row.items() if v)
        result.append(LeanBound(direction, Fraction(row.get(0, 0), divisor), relation != ">", divisor))
    return result


class LeanAssumptions(NamedTuple):
    """The number of known constraints, and the tightest bound in each direction with its position."""

    size: int
    tightest: Mapping[Direction, tuple[LeanBound, int]]

    def add_constraint(self, new: list[LeanBound]) -> LeanAssumptions:
        tighter = {
            b.direction: (b, self.size) for b in new if b.direction and self.find_combination(b) is None
        }
        return LeanAssumptions(self.size + 1, {**self.tightest, **tighter})

    def find_combination(self, goal: LeanBound) -> list[tuple[int, Fraction]] | None:
        """Return (position, multiplier) pairs whose combination implies `goal`, or None."""
        if not goal.direction:
            return [] if (Fraction(0), True) <= (goal.offset, goal.is_weak) else None
        if goal.direction not in self.tightest:
            return None
        found, position = self.tightest[goal.direction]
        enough = (found.offset, found.is_weak) <= (goal.offset, goal.is_weak)
        return [(position, Fraction(1, found.divisor))] if enough else None

    def find_contradiction(self, new: list[LeanBound], position: int, size: int) -> str | None:
        """Return the closing step, if the bounds `new` at `position` contradict a known bound."""
        for b in new:
            opposite = LeanBound(frozenset((v, -c) for v, c in b.direction), -b.offset, not b.is_weak, 1)
            if (combination := self.find_combination(opposite)) is not None:
                multipliers = [*combination, (position, Fraction(1, b.divisor))]
                return f"absurd {format_linear_reason(1, multipliers, size)}"
        return None

    def format_reason(self, goal: list[LeanBound]) -> str:
        """Return the `Reason` for a constraint whose bounds `goal` all follow from known ones."""
        reasons = [
            format_linear_reason(Fraction(1, abs(b.divisor)), self.find_combination(b) or [], self.size)
            for b in goal
        ]
        return reasons[0] if len(reasons) == 1 else f"both {reasons[0]} {reasons[1]}"


class LeanUsableFact(NamedTuple):
    """A fact of the certificate, with each constraint as bounds."""

    number: int
    premises: list[list[LeanBound]]
    conclusions: list[list[LeanBound]]

    @staticmethod
    def from_sequent(circuit: MergedCircuit, number: int, fact: Sequent) -> LeanUsableFact:
        return LeanUsableFact(
            number, *([split_into_bounds(circuit.translate_constraint(c)) for c in side] for side in fact)
        )

    def close_case(self, known: LeanAssumptions) -> str | None:
        """Return the steps that close the case by this fact, or None if it does not apply."""
        if any(known.find_combination(b) is None for premise in self.premises for b in premise):
            return None
        size = known.size + len(self.conclusions)
        for position, conclusion in enumerate(self.conclusions, known.size):
            if closing_step := known.find_contradiction(conclusion, position, size):
                reasons = format_list_data(map(known.format_reason, reversed(self.premises)))
                return f"step use {self.number} {reasons} {closing_step}"
        return None


def _iterate_steps(region: Region, facts: list[LeanUsableFact]) -> Iterator[str]:
    stack: list[tuple[RegionStack, LeanAssumptions]] = [((region, None), LeanAssumptions(0, {}))]
    while stack:
        regions, known = stack.pop()
        if regions is None:
            if not (closing_steps := next(filter(None, (fact.close_case(known) for fact in facts)), None)):
                raise LeanUnsupportedError("the certificate's claims do not follow its cases")
            yield f"absurd {closing_steps}\n"
            continue
        first, rest = regions
        if first is False:
            yield "absurd close [ ]\n"
        elif first is True:
            yield "take"
            stack.append((rest, known))
        elif isinstance(first, RegionIntersection):
            yield "take"
            stack.append(((first.first, (first.second, rest)), known))
        elif isinstance(first, RegionUnion):
            yield "either"
            stack += [((first.second, rest), known), ((first.first, rest), known)]
        elif closing_steps := known.find_contradiction(split_into_bounds(first), known.size, known.size + 1):
            yield f"take absurd {closing_steps}\n"
        else:
            yield "take"
            stack.append((rest, known.add_constraint(split_into_bounds(first))))


def prove_region_empty(region: Region, facts: list[LeanUsableFact]) -> str:
    """Return the `Cases` of checker/Claims.lean which show that `region` is empty."""
    steps = list(islice(_iterate_steps(region, facts), MAX_CASE_STEPS + 1))
    if len(steps) > MAX_CASE_STEPS:
        raise LeanUnsupportedError(f"the proof has more than {MAX_CASE_STEPS} case steps")
    return " ".join(steps).rstrip()
