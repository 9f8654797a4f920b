"""Merge the states of the paths that wait at one cut, without adding or losing a point."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress, count, product
from operator import not_

from exactnets.prover.lra.search_tree.node import list_variables
from exactnets.prover.lra.search_tree.slack_table import SlackTable
from exactnets.prover.lra.simplex import Infeasible, solve_constraints
from exactnets.trusted.kernel.forms import AffineForm, Constraint

from .polyhedra import Direction, Polyhedron, project_constraints

MAX_NEIGHBOURS = 3  # states with which each is compared


@dataclass
class MergedState:
    """A polyhedron, the indices of the paths that lie in it, and the integers that have one value in all of
    them.
    """

    state: Polyhedron
    members: list[int]
    tags: dict[int, int]

    def absorb_members(self, other: MergedState) -> None:
        self.members += other.members
        self.tags = {v: k for v, k in self.tags.items() if other.tags.get(v) == k}


def _group_by(keys: Iterable[Hashable], states: Sequence[MergedState]) -> list[list[MergedState]]:
    classes: dict[Hashable, list[MergedState]] = {}
    for key, merged in zip(keys, states, strict=True):
        classes.setdefault(key, []).append(merged)
    return list(classes.values())


def _negate_inequality(slack_table: SlackTable, side: Constraint) -> Constraint:
    """Return the negation of `side`, rounded if it reads only integers."""
    if side.relation == ">=" and all(map(slack_table.is_integer, list_variables(side.row))):
        return AffineForm(side.row) <= -1
    return side.list_negations()[0]


def _compute_convex_union(slack_table: SlackTable, a: Polyhedron, b: Polyhedron) -> Polyhedron | None:
    """Return the union of two polyhedra with the same equalities, if its integer points are those of a
    polyhedron.
    """
    slack_table.work += len(a.sides) + len(b.sides)
    shared: list[Constraint] = []
    exclusive = []
    for polyhedron, other in ((a, b), (b, a)):
        are_implied = [other.implies_constraint(side) for side in polyhedron.inequalities]
        if all(are_implied):
            return polyhedron
        shared += compress(polyhedron.inequalities, are_implied)
        exclusive.append(list(compress(polyhedron.inequalities, map(not_, are_implied))))
    for first, second in product(*exclusive):
        slack_table.work += len(shared)
        outside_both = [_negate_inequality(slack_table, first), _negate_inequality(slack_table, second)]
        if not isinstance(solve_constraints([*shared, *outside_both]), Infeasible):
            return None
    return project_constraints(slack_table, [c for c in a.constraints if c.relation == "="] + shared)


def _merge_adjacent(slack_table: SlackTable, states: list[MergedState]) -> list[MergedState]:
    """Merge `states` with the same equalities. Sorted by their sides, adjacent intervals are neighbours in
    the list.
    """
    kept: list[MergedState] = []
    for merged in sorted(states, key=lambda merged: sorted(merged.state.sides.items())):
        distance = 1
        while distance <= min(len(kept), MAX_NEIGHBOURS):
            neighbour = kept[-distance].state
            is_equal = neighbour.sides == merged.state.sides
            if (
                union := merged.state
                if is_equal
                else _compute_convex_union(slack_table, neighbour, merged.state)
            ):
                other = kept.pop(-distance)
                other.absorb_members(merged)
                merged, merged.state, distance = other, union, 0
            distance += 1
        kept.append(merged)
    return kept


def _drop_subsumed(slack_table: SlackTable, states: list[MergedState]) -> list[MergedState]:
    """Return the `states` without those that lie in a state of a higher dimension."""
    kept: list[MergedState] = []
    for merged in sorted(states, key=lambda merged: len(merged.state.hyperplanes)):
        slack_table.work += 1
        for other in kept[:MAX_NEIGHBOURS]:
            is_larger = len(other.state.hyperplanes) < len(merged.state.hyperplanes)
            if is_larger and all(map(merged.state.implies_constraint, other.state.constraints)):
                other.absorb_members(merged)
                break
        else:
            kept.append(merged)
    return kept


def _get_offsets(state: Polyhedron) -> dict[tuple[Direction, str], Fraction]:
    sides = {(d, ">=" if closed else ">"): offset for d, (offset, closed) in state.sides.items()}
    return {(d, "="): offset for d, offset in state.hyperplanes.items()} | sides


def _merge_progressions(slack_table: SlackTable, states: list[MergedState], tag: int) -> list[MergedState]:
    """Merge parallel states whose offsets are affine in the integer `tag` into one state, in which `tag` is
    free.
    """
    states = sorted(states, key=lambda merged: merged.tags[tag])
    offsets, integer = [_get_offsets(merged.state) for merged in states], AffineForm({tag: 1})
    increments = [
        {key: b[key] - a[key] for key in a} if right.tags[tag] == left.tags[tag] + 1 else None
        for left, right, a, b in zip(states, states[1:], offsets, offsets[1:], strict=False)
    ]
    kept, index = [], 0
    while index < len(states):
        first, last = states[index], index
        while (
            last < len(increments) and increments[last] is not None and increments[last] == increments[index]
        ):
            last += 1
        if last > index and (increment := increments[index]) is not None:
            first_value = first.tags[tag]
            constraints = [integer >= first_value, integer <= first_value + last - index]
            for (direction, relation), offset in offsets[index].items():
                shift = (integer - first_value) * increment[direction, relation]
                constraints.append(Constraint((AffineForm(dict(direction)) + shift + offset).row, relation))
            if state := project_constraints(slack_table, constraints):
                first.state = state
                for other in states[index + 1 : last + 1]:
                    first.absorb_members(other)
                index = last
        kept.append(first)
        index += 1
    return kept


def _merge_along_tag(slack_table: SlackTable, states: list[MergedState], tag: int) -> list[MergedState]:
    """Merge along `tag`. Parallel states that share a value of it are paired in sorted order."""
    kept, tagged = [g for g in states if tag not in g.tags], [g for g in states if tag in g.tags]
    for parallel in _group_by([frozenset(_get_offsets(merged.state)) for merged in tagged], tagged):
        parallel.sort(key=lambda merged: sorted(_get_offsets(merged.state).items()))
        ranks: defaultdict[int, Iterator[int]] = defaultdict(count)
        for same_rank in _group_by([next(ranks[merged.tags[tag]]) for merged in parallel], parallel):
            kept += _merge_progressions(slack_table, same_rank, tag)
    return kept


def merge_states(slack_table: SlackTable, states: list[MergedState]) -> list[MergedState]:
    """Return fewer states with exactly the same integer points."""
    by_hyperplanes = _group_by([frozenset(merged.state.hyperplanes.items()) for merged in states], states)
    states = [merged for coplanar in by_hyperplanes for merged in _merge_adjacent(slack_table, coplanar)]
    states = _drop_subsumed(slack_table, states)
    tag_values = dict.fromkeys([pair for merged in states for pair in merged.tags.items()])
    value_counts = Counter(tag for tag, _ in tag_values)
    for tag in [v for v, value_count in value_counts.items() if value_count > 1]:
        states = _merge_along_tag(slack_table, states, tag)
    return states
