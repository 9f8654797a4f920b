"""Candidate invariants: instances of the templates that hold in every sampled state of a loop head."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import product
from random import Random

from exactnets.prover.families.interpreter import FamilyInterpreter, LoopTraces
from exactnets.prover.families.sampling import PointSampler
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.syntax.tree import Comparison, Name, Node, collect_free_names
from exactnets.trusted.vcgen.evaluation import FamilyEvaluator, Valuation
from exactnets.trusted.vcgen.program import Family, IndexRange
from exactnets.trusted.vcgen.symbols import TRUE, apply_lambda, make_implication, quantify_formula

from .equalities import EqualityFinder
from .loop_heads import LoopHead
from .rewriting import ZERO, count_nodes, subtract_terms
from .state_table import StateMask, StateTable
from .templates import InvariantTemplates, choose_index_names, iterate_pooled_entries, list_scalar_targets

MAX_STATES = 700  # of one loop head
MAX_STATES_PER_RUN = 6
MAX_RUNS = 300
MAX_SAMPLING_WORK = 250_000
RUN_INDEX_BUDGET = 1500
MIN_GUARD_STATES = 12
MAX_GUARDS = 80
MAX_CANDIDATES = 400  # of one loop head


class CandidateRank(IntEnum):
    """A proof prefers candidates of a lower rank."""

    EQUALITY = auto()
    RANGE = auto()  # a bound by a number
    CLAIM = auto()
    BOUND = auto()
    GUARDED_EQUALITY = auto()
    GUARDED_CLAIM = auto()
    GUARDED_BOUND = auto()


@dataclass(frozen=True, eq=False)
class CandidateInvariant:
    """`formula` says that, at every index of `ranges`, `guard` implies `predicate`."""

    head: LoopHead
    rank: CandidateRank
    ranges: tuple[IndexRange, ...]
    guard: Node
    predicate: Node
    formula: Node


def collect_traces(family: Family) -> LoopTraces:
    """Return states of each loop head, from runs of small members at random points."""
    sampler, interpreter, random = (
        PointSampler(family),
        FamilyInterpreter(family, RUN_INDEX_BUDGET),
        Random(0),
    )
    traces: LoopTraces = defaultdict(list)
    for run in range(MAX_RUNS):
        report_progress("running members", run, MAX_RUNS)
        if sampler.work > MAX_SAMPLING_WORK or min(map(len, traces.values()), default=0) >= MAX_STATES:
            break
        # One run in five has a coarse grid, which hits the kinks.
        if point := sampler.draw_point(size=3 + run % 5, resolution=8 if run % 5 == 1 else 97):
            with suppress(BadInput):
                for key, states in interpreter.run_family(point.valuation)[1].items():
                    traces[key] += random.sample(states, min(len(states), MAX_STATES_PER_RUN))
    return traces


def _compare_same_terms(first: Node, second: Node) -> bool:
    """Return whether both are comparisons of one difference, so that an implication is trivial."""
    if not isinstance(first, Comparison) or not isinstance(second, Comparison):
        return False
    difference = subtract_terms(first.left, first.right)
    return difference in (
        subtract_terms(second.left, second.right),
        subtract_terms(second.right, second.left),
    )


class CandidateMiner:
    """Finds the candidates of `templates` that hold in all of `states`."""

    def __init__(self, templates: InvariantTemplates, states: Sequence[Valuation]) -> None:
        self.templates, self.table = templates, StateTable(states)
        guards: dict[StateMask, Node] = {}
        for guard in templates.list_guards():
            if (
                len(guards) < MAX_GUARDS
                and (mask := self.table.evaluate_formula(guard)).bit_count() >= MIN_GUARD_STATES
            ):
                guards.setdefault(mask, guard)
        self.guards = sorted(guards.items(), key=lambda item: -item[0].bit_count())
        # For each target, the masks in which an equality gives it in terms of no other state.
        self._solved_masks: dict[Node, list[StateMask]] = defaultdict(list)

    def _make_candidate(self, rank: CandidateRank, guard: Node, predicate: Node) -> CandidateInvariant:
        ranges = tuple(self.templates.ranges)
        rank = rank if guard == TRUE else CandidateRank[f"GUARDED_{rank.name}"]
        formula = quantify_formula(ranges, make_implication([guard], predicate))
        return CandidateInvariant(self.templates.head, rank, ranges, guard, predicate, formula)

    def _is_solved(self, target: Node, mask: StateMask) -> bool:
        return any(mask & ~solved == 0 for solved in self._solved_masks[target])

    def _iterate_weakest_guards(self, predicate: Node) -> Iterator[tuple[StateMask, Node]]:
        """Yield the guards that imply `predicate` in the table, except those that imply another such guard.

        A guard that reads the state is less often inductive, so it excludes only guards of its own kind.
        """
        falsity, found = ~self.table.evaluate_formula(predicate), list[tuple[StateMask, bool]]()
        for mask, guard in self.guards:
            if mask & falsity or _compare_same_terms(guard, predicate):
                continue
            reads_state = self.templates.reads_state(guard)
            if all(mask & ~weaker or reads_state < is_dynamic for weaker, is_dynamic in found):
                found.append((mask, reads_state))
                yield mask, guard

    def _record_equality(
        self, target: Node, term: Node, covered: list[StateMask]
    ) -> Iterator[CandidateInvariant]:
        equality = Comparison("=", target, term)
        for mask, guard in self._iterate_weakest_guards(equality):
            if all(mask & ~other for other in covered):
                covered.append(mask)
                self._solved_masks[target] += [] if self.templates.reads_state(term) else [mask]
                yield self._make_candidate(CandidateRank.EQUALITY, guard, equality)

    def mine_equalities(self) -> Iterator[CandidateInvariant]:
        """Solve for each target under each guard, in the simplest basis that spans it."""
        targets, finder = self.templates.targets, EqualityFinder(self.table)
        covered: dict[Node, list[StateMask]] = {target: [] for target in targets}
        for target, term in product(targets, [ZERO, *self.templates.terms]):
            yield from self._record_equality(target, term, covered[target])
        for basis in self.templates.iterate_bases():
            # A solution uses the earliest columns, so those that read no state go first.
            monomials = [m for m in basis if len(m) != 1 or m[0] not in targets]
            monomials.sort(key=lambda monomial: any(factor in targets for factor in monomial))
            monomials += [(target,) for target in targets]
            matrix = finder.build_matrix(monomials)
            for mask, _ in self.guards:
                unsolved = [z for z in targets if all(mask & ~other for other in covered[z])]
                if unsolved:
                    for column, term in finder.solve_for_targets(monomials, matrix, len(targets), mask):
                        (target,) = monomials[column]
                        own_names = collect_free_names(target) & self.templates.state_names
                        if target in unsolved and own_names.isdisjoint(collect_free_names(term)):
                            yield from self._record_equality(target, term, covered[target])

    def mine_predicates(
        self, rank: CandidateRank, predicates: Iterable[Node]
    ) -> Iterator[CandidateInvariant]:
        for predicate in predicates:
            for _, guard in self._iterate_weakest_guards(predicate):
                yield self._make_candidate(rank, guard, predicate)

    def mine_bounds(self) -> Iterator[CandidateInvariant]:
        """Bound each target by 0, and by each term that it reaches in some state but not in all."""
        for target in self.templates.targets:
            if self._is_solved(target, self.table.full_mask):
                continue
            for bound in self.templates.list_bounds():
                reached = self.table.evaluate_formula(Comparison("=", target, bound))
                for predicate in (Comparison("<=", bound, target), Comparison("<=", target, bound)):
                    for mask, guard in (
                        self._iterate_weakest_guards(predicate) if reached or bound == ZERO else ()
                    ):
                        is_tight = bound == ZERO or mask & reached
                        if is_tight and mask & ~reached and not self._is_solved(target, mask):
                            is_range = guard == TRUE and not collect_free_names(bound)
                            rank = CandidateRank.RANGE if is_range else CandidateRank.BOUND
                            yield self._make_candidate(rank, guard, predicate)

    def mine_candidates(self) -> Iterator[CandidateInvariant]:
        yield from self.mine_equalities()
        yield from self.mine_predicates(CandidateRank.CLAIM, self.templates.list_claim_predicates())
        yield from self.mine_bounds()
        for sign in self.templates.neuron_signs:
            if sign.operator in ("<=", ">=") and self.table.evaluate_formula(sign) == self.table.full_mask:
                yield self._make_candidate(CandidateRank.BOUND, TRUE, sign)


def _iterate_miners(family: Family, head: LoopHead, states: Sequence[Valuation]) -> Iterator[CandidateMiner]:
    """Yield a miner for the scalars of the state, and one for the arrays of each shape."""
    yield CandidateMiner(InvariantTemplates(family, head, list_scalar_targets(family, head)), states)
    targets_by_ranges: dict[tuple[IndexRange, ...], list[Node]] = defaultdict(list)
    for value in (value for value in head.state if value.ranges):
        names = choose_index_names(family, head)
        ranges = tuple(IndexRange(name, r.low, r.high) for name, r in zip(names, value.ranges, strict=False))
        targets_by_ranges[ranges].append(apply_lambda(value.entry, [Name(r.index) for r in ranges]))
    for ranges, target in iterate_pooled_entries(family, head):
        targets_by_ranges[ranges].append(target)
    for ranges, targets in targets_by_ranges.items():
        evaluator, entries = FamilyEvaluator(), list[Valuation]()
        for state in states:
            with suppress(BadInput, KeyError):  # a range may read the index of an inner loop
                entries += [dict(inner) for _, inner in evaluator.iterate_indices(ranges, state)]
        if entries := Random(0).sample(entries, min(len(entries), MAX_STATES)):
            yield CandidateMiner(InvariantTemplates(family, head, targets, ranges), entries)


def guess_candidates(family: Family, head: LoopHead, states: Sequence[Valuation]) -> list[CandidateInvariant]:
    """Return the candidates for `head` that hold in `states`, from the most preferred to the least."""
    found: dict[Node, CandidateInvariant] = {}
    for miner in _iterate_miners(family, head, states[:MAX_STATES]):
        for candidate in miner.mine_candidates():
            found.setdefault(candidate.formula, candidate)
    return sorted(found.values(), key=lambda c: (c.rank, count_nodes(c.formula)))[:MAX_CANDIDATES]
