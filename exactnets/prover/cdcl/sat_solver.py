"""A CDCL SAT solver that records the derivation of each learned clause.

Literal 2n is atom n, and 2n + 1 is its negation. Assumptions stay in the learned clauses, so those hold
unconditionally.
"""

from collections import defaultdict
from collections.abc import Container, Sequence
from heapq import heapify, heappop, heappush

from exactnets.prover.proof.tasks import Task

ACTIVITY_DECAY = 0.92
FIRST_RESTART = 100  # conflicts; the interval then doubles
LITERALS_PER_WORK_UNIT = 8


class SatClause:
    """A disjunction of `literals`, of which the first two are watched.

    A learned clause has a unit-propagation `chain`: with its literals false, the clause of each link implies
    the link's literal. The last link is the conflict, and has None for its literal.
    """

    __slots__ = ("chain", "literals")

    def __init__(self, literals: list[int], chain: Sequence[tuple[SatClause, int | None]] = ()) -> None:
        self.literals, self.chain = literals, chain


class SatSolver:
    """An incremental solver with two watched literals, VSIDS, phase saving and restarts."""

    def __init__(self) -> None:
        self.unit_clauses: list[SatClause] = []
        self.watches: defaultdict[int, list[SatClause]] = defaultdict(list)
        self.activity: dict[int, float] = {}  # by atom
        self.activity_increment = 1.0
        self.saved_phases: dict[int, int] = {}  # by atom: its literal that was last true
        self.decision_queue: list[tuple[float, int]] = []
        self.trail: list[int] = []
        # By true literal: its index in the trail, its decision level and its antecedent.
        self.assignment: dict[int, tuple[int, int, SatClause | None]] = {}
        self.level_starts: list[int] = []  # the length of the trail at each decision

    def add_clause(self, clause: SatClause) -> None:
        for literal in clause.literals:
            self.activity.setdefault(literal >> 1, 0.0)
        if len(clause.literals) == 1:
            self.unit_clauses.append(clause)
        else:
            self.watches[clause.literals[0]].append(clause)
            self.watches[clause.literals[1]].append(clause)

    def _assign_literal(self, literal: int, antecedent: SatClause | None) -> None:
        self.assignment[literal] = len(self.trail), len(self.level_starts), antecedent
        self.trail.append(literal)

    def _propagate_units(self, start: int) -> SatClause | None:
        """Propagate the trail from index `start` on. Return the conflicting clause, if there is one."""
        trail, assignment, watches = self.trail, self.assignment, self.watches
        while start < len(trail):
            falsified = trail[start] ^ 1
            start += 1
            watchers = watches[falsified]
            watches[falsified] = retained = []
            for index, clause in enumerate(watchers):
                literals = clause.literals
                if literals[0] == falsified:
                    literals[0], literals[1] = literals[1], falsified
                if (other := literals[0]) in assignment:
                    retained.append(clause)
                    continue
                for k in range(2, len(literals)):
                    if literals[k] ^ 1 not in assignment:
                        literals[1], literals[k] = literals[k], falsified
                        watches[literals[1]].append(clause)
                        break
                else:
                    if other ^ 1 in assignment:
                        retained += watchers[index:]
                        return clause
                    retained.append(clause)
                    self._assign_literal(other, clause)
        return None

    def _derive_clause(self, conflict: SatClause, cut: Container[int]) -> SatClause:
        """Resolve `conflict` back to the literals in `cut` and the assumptions, and return the clause."""
        pending = [literal ^ 1 for literal in conflict.literals]
        seen, negated, links = set(pending), [], []
        while pending:
            index, _, antecedent = self.assignment[literal := pending.pop()]
            if antecedent is None or literal in cut:
                negated.append((index, literal ^ 1))
                continue
            links.append((index, antecedent, literal))
            for other in antecedent.literals:
                if other != literal and other ^ 1 not in seen:
                    seen.add(other ^ 1)
                    pending.append(other ^ 1)
        chain: list[tuple[SatClause, int | None]] = [
            (clause, literal) for _, clause, literal in sorted(links)
        ]
        return SatClause(
            [literal for _, literal in sorted(negated, reverse=True)], [*chain, (conflict, None)]
        )

    def _analyze_conflict(self, conflict: SatClause) -> SatClause:
        """Return the first-UIP clause, without the literals that the others imply in one step."""
        assignment, level = self.assignment, len(self.level_starts)
        seen, lower_level, unresolved_count = set[int](), set[int](), 0
        antecedent: SatClause | None = conflict
        index, literal = len(self.trail), -1
        while antecedent is not None:
            for other in antecedent.literals:
                if other != literal and (other := other ^ 1) not in seen:
                    seen.add(other)
                    self.activity[other >> 1] += self.activity_increment
                    if assignment[other][1] == level:
                        unresolved_count += 1
                    else:
                        lower_level.add(other)
            index -= 1
            while (literal := self.trail[index]) not in seen:
                index -= 1
            unresolved_count -= 1
            antecedent = assignment[literal][2] if unresolved_count else None
        cut = {literal}
        for candidate in lower_level:
            clause = assignment[candidate][2]
            if clause is None or any(x != candidate and x ^ 1 not in lower_level for x in clause.literals):
                cut.add(candidate)
        return self._derive_clause(conflict, cut)

    def _backtrack_to(self, level: int) -> None:
        if level < len(self.level_starts):
            for literal in self.trail[self.level_starts[level] :]:
                del self.assignment[literal]
                self.saved_phases[literal >> 1] = literal
                heappush(self.decision_queue, (-self.activity[literal >> 1], literal >> 1))
            del self.trail[self.level_starts[level] :], self.level_starts[level:]

    def _rebuild_queue(self) -> None:
        """Rebuild the decision queue, with activities rescaled before they overflow."""
        self.activity = {atom: activity / self.activity_increment for atom, activity in self.activity.items()}
        self.activity_increment = 1.0
        self.decision_queue = [(-activity, atom) for atom, activity in self.activity.items()]
        heapify(self.decision_queue)

    def _make_decision(self) -> bool:
        """Assign the most active unassigned atom. Return False if all atoms are assigned."""
        while self.decision_queue:
            atom = heappop(self.decision_queue)[1]
            if 2 * atom not in self.assignment and 2 * atom + 1 not in self.assignment:
                self.level_starts.append(len(self.trail))
                self._assign_literal(self.saved_phases.get(atom, 2 * atom + 1), None)
                return True
        return False

    def _assert_assumptions(self, assumptions: Sequence[int]) -> SatClause | None:
        """Reset the trail to `assumptions` and the unit clauses. Return a conflict clause if they clash."""
        self._backtrack_to(0)
        self.trail, self.assignment = [], {}
        self._rebuild_queue()
        for literal in dict.fromkeys(assumptions):
            if literal ^ 1 in self.assignment:
                return SatClause([literal ^ 1, literal])
            self._assign_literal(literal, None)
        for clause in self.unit_clauses:
            if clause.literals[0] ^ 1 in self.assignment:
                return self._derive_clause(clause, ())
            if clause.literals[0] not in self.assignment:
                self._assign_literal(clause.literals[0], clause)
        return None

    def solve_assuming(self, assumptions: Sequence[int]) -> Task[SatClause | None]:
        """Return a clause of negated `assumptions`, or None if `assignment` is a model of them."""
        if (core := self._assert_assumptions(assumptions)) is not None:
            return core
        start, conflict_count, next_restart = 0, 0, FIRST_RESTART
        while True:
            conflict = self._propagate_units(start)
            if conflict is None:
                start = len(self.trail)
                if not self._make_decision():
                    yield len(self.trail) / LITERALS_PER_WORK_UNIT
                    return None
                continue
            if not self.level_starts:
                return self._derive_clause(conflict, ())
            self.add_clause(learned := self._analyze_conflict(conflict))
            self._backtrack_to(
                self.assignment[learned.literals[1] ^ 1][1] if len(learned.literals) > 1 else 0
            )
            start = len(self.trail)
            self._assign_literal(learned.literals[0], learned)
            self.activity_increment /= ACTIVITY_DECAY
            conflict_count += 1
            yield 4 + len(learned.chain) / 2
            if not conflict_count % FIRST_RESTART:
                self._rebuild_queue()
            if conflict_count == next_restart:
                self._backtrack_to(0)
                start, next_restart = min(start, len(self.trail)), 2 * next_restart
