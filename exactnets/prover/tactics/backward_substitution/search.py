"""The depth-first search over cubes, with a cache of refutations and refinement of the samples."""

from collections.abc import Generator, Iterable, Sequence
from fractions import Fraction

from exactnets.prover.lra.simplex import Infeasible, eliminate_variable, solve_inequalities
from exactnets.prover.proof.tasks import Task
from exactnets.trusted.kernel.forms import Row, make_primitive

from .cubes import (
    ChainRelaxation,
    CubeLiteral,
    EliminationRule,
    FarkasLeaf,
    IntegerSplit,
    LiteralSource,
    RefutedCube,
    ReluRelaxation,
    ReluSplit,
    list_case_rows,
    substitute_row,
)
from .database import CubeDatabase
from .float_samples import InputValues

MAX_RESOLVED_COEFFICIENT = 2**36  # with a larger one, floats may wrongly say that a sample satisfies a cube
TIME_SLICE = 200  # work between two yields

type Candidates = dict[CubeLiteral, LiteralSource]
type RefutedCase = tuple[RefutedCube, list[LiteralSource]]
# A frame of the explicit stack. It yields each cube that it needs, and is sent a refutation or a point.
type SearchFrame[Result] = Generator[list[CubeLiteral], RefutedCube | InputValues, Result | InputValues]


class CubeSearch:
    """Refutes the cube `root`. Variables are eliminated in descending order of their rank."""

    def __init__(self, database: CubeDatabase, root: Sequence[CubeLiteral]) -> None:
        self.database, self.circuit, self.samples = database, database.circuit, database.samples
        self.root = root
        self.work = 0.0
        top_gates = {v for literal in root for v in literal.row} - database.input_set
        top_gates = (
            top_gates.union(*[self.circuit.arguments[gate].row for gate in top_gates]) - database.input_set
        )
        self._chains = {gate: chain for gate in sorted(top_gates) if (chain := database.get_chain(gate))}
        self._positions = {gate: position for position, gate in enumerate(database.reduced.gates)}
        self._ranks = self._rank_variables()
        rows = [
            *[literal.row for literal in root],
            *[self.circuit.arguments[g].row for g in database.reduced.gates],
        ]
        self._is_ill_conditioned = any(
            abs(c) > MAX_RESOLVED_COEFFICIENT for row in rows for c in row.values()
        )
        self._evaluated: tuple[InputValues, InputValues] | None = None

    def _rank_variables(self) -> dict[int, int]:
        """Rank the gates topologically, and each small integer just below the first gate that reads it.

        The last gate of a chain ranks below all other gates: its operand is chosen once they are gone.
        """
        reduced, ranks = self.database.reduced, dict.fromkeys(self.database.input_set, 0)
        unranked = {v for v in reduced.inputs if self.database.get_integer_values(v)}
        order = []
        for gate in dict.fromkeys([*self._chains, *reduced.gates]):
            if unranked:
                chain = self._chains.get(gate)
                operands = unranked & set[int]().union(
                    *(chain.rows if chain else [self.circuit.arguments[gate].row])
                )
                order += sorted(operands)
                unranked -= operands
            order.append(gate)
        return ranks | {variable: rank for rank, variable in enumerate([*order, *sorted(unranked)], 1)}

    def _get_complexity(self, literal: CubeLiteral) -> tuple[int, int]:
        return max(map(self._ranks.__getitem__, literal.row), default=0), len(literal.row)

    def _select_cube(self, candidates: Iterable[CubeLiteral]) -> list[CubeLiteral] | int:
        """Return a minimal subset that no sample satisfies, or the index of a sample that satisfies all."""
        literals = list(candidates)
        for literal in literals:
            if frozenset([literal]) in self.database.refutations:
                return [literal]
        self.work += len(literals)
        literals.sort(key=self._get_complexity)
        prefix_violations, all_samples = [0], self.samples.all_samples
        for literal in literals:
            if (violations := self.samples.find_violations(literal)) == all_samples:
                return [literal]
            prefix_violations.append(prefix_violations[-1] | violations)
        if prefix_violations[-1] != all_samples:
            return (all_samples ^ prefix_violations[-1]).bit_length() - 1
        cube, covered = [], 0
        for index in reversed(range(len(literals))):
            if covered | prefix_violations[index] != all_samples:
                cube.append(literals[index])
                covered |= literals[index].violations
        return cube

    def _list_candidates(
        self, cube: Sequence[CubeLiteral], rule: EliminationRule, case_index: int, rows: Sequence[Row]
    ) -> Candidates:
        """Return the literals that `cube` implies in one case of `rule`, without the rule's variable."""
        variable, pairs = rule.variable, []
        candidates: Candidates = {}
        for index, literal in enumerate(cube):
            if variable not in literal.row:
                candidates[literal] = LiteralSource(index, None)
            elif isinstance(rule, ReluRelaxation):
                pairs += [(index, 0), (index, 1)]
            elif isinstance(rule, ReluSplit):
                pairs.append((index, 1))
            elif isinstance(rule, IntegerSplit):
                pairs.append((index, int(literal.row[variable] > 0)))
        if isinstance(rule, ChainRelaxation):
            pairs = self.samples.select_operands(cube, variable, rows)
            self.work += len(cube) * (2 + len(rows) / 100)
        for index, row_index in pairs:
            row = substitute_row(cube[index].row, rows[row_index], variable)
            candidates.setdefault(
                self.database.intern_literal(row, cube[index].is_strict), LiteralSource(index, row_index)
            )
        if isinstance(rule, ReluSplit):
            phase = self.database.intern_literal(make_primitive(rows[0]), is_strict=bool(case_index))
            candidates.setdefault(phase, LiteralSource(None, 0))
        self.work += 1 + len(pairs) / 2
        return candidates

    def _refute_case(
        self,
        cube: Sequence[CubeLiteral],
        rule: EliminationRule | None,
        case_index: int = 0,
        rows: Sequence[Row] = (),
    ) -> SearchFrame[RefutedCase]:
        """Refute one case of `rule`, or `cube` itself if `rule` is None. Each failed guess adds a sample."""
        candidates = {literal: LiteralSource(index, None) for index, literal in enumerate(cube)}
        failed_guesses: list[list[CubeLiteral]] = []
        point: InputValues | None = None
        while True:
            if rule is not None and (not failed_guesses or isinstance(rule, ChainRelaxation)):
                candidates = self._list_candidates(cube, rule, case_index, rows)
            guess = self._select_cube(candidates)
            if isinstance(guess, int) or guess in failed_guesses:
                point = point or self.samples.get_point(guess if isinstance(guess, int) else 0)
                is_reliable = isinstance(guess, int) and not self._is_ill_conditioned
                guess = list(candidates)
                if (
                    is_reliable
                    or guess in failed_guesses
                    or self._satisfies_constraints_exactly(point, guess)
                ):
                    return point
            elif len(cube) == 1 < len(guess) and frozenset(guess) not in self.database.refutations:
                # A cube that grows is often a wrong guess, which is cheaper to attack than to search.
                self.work += len(self._ranks) / 5
                if violating := self.samples.attack_literal(cube[0]):
                    return self._learn_point(violating)
            outcome = self.database.refutations.get(frozenset(guess)) or (yield guess)
            if isinstance(outcome, RefutedCube):
                return outcome, [candidates[literal] for literal in outcome.literals]
            failed_guesses.append(guess)
            point = outcome

    def _satisfies_constraints_exactly(self, point: InputValues, cube: Sequence[CubeLiteral]) -> bool:
        if self._evaluated is None or self._evaluated[0] is not point:
            self._evaluated = point, self.database.evaluate_exactly(point)
            self.work += len(self._ranks) / 2
        return all(literal.to_constraint().is_satisfied(self._evaluated[1]) for literal in cube)

    def _learn_point(self, point: InputValues) -> InputValues:
        self.samples.add_point(point)
        self.work += 4 + len(self._ranks) / 20
        return point

    def _solve_linear(self, cube: list[CubeLiteral]) -> RefutedCube | InputValues:
        """Decide a `cube` over the inputs, as if they were real."""
        bounds = self.database.reduced.bounds
        variables = sorted({v for literal in cube for v in literal.row} - {0})
        keys = [key for v in variables for key in (v, -v) if key in bounds]
        inequalities = [(literal.row, literal.is_strict) for literal in cube] + [
            (bounds[key], False) for key in keys
        ]
        outcome = solve_inequalities(inequalities)
        self.work += len(inequalities) * (1 + len(cube)) / 2
        if isinstance(outcome, Infeasible):
            literal_multipliers = {i: m for i, m in outcome.multipliers.items() if i < len(cube)}
            bound_multipliers = {
                keys[i - len(cube)]: m for i, m in outcome.multipliers.items() if i >= len(cube)
            }
            return RefutedCube(cube, FarkasLeaf(literal_multipliers, bound_multipliers), [])
        values = outcome.compute_point()
        point = self.samples.draw_point()
        return point | {v: values.get(v, Fraction(0)) for v in variables}

    def _select_variable(self, cube: Sequence[CubeLiteral]) -> int:
        """Return the variable of highest rank. A chain that cannot be relaxed ranks topologically."""
        variable = max([v for literal in cube for v in literal.row], key=self._ranks.__getitem__)
        for gate in self._chains:
            is_later = self._positions[gate] > self._positions.get(variable, -1)
            if is_later and any(literal.row.get(gate, 0) > 0 for literal in cube):
                variable = gate
        return variable

    def _select_rule(self, cube: Sequence[CubeLiteral], variable: int) -> EliminationRule:
        if values := self.database.get_integer_values(variable):
            return IntegerSplit(variable, values)
        if any(literal.row.get(variable, 0) > 0 for literal in cube):
            return ReluSplit(variable)
        return self._chains.get(variable) or ReluRelaxation(variable)

    def _order_cases(self, cube: Sequence[CubeLiteral], rule: EliminationRule) -> list[tuple[int, list[Row]]]:
        """Return the indexed rows of each case.

        The case with fewer input terms is first: it may subsume others.
        """
        cases = list(enumerate(list_case_rows(self.circuit, rule)))
        if isinstance(rule, ReluSplit):
            row = next(literal.row for literal in cube if rule.variable in literal.row)
            active_row = eliminate_variable(row, cases[0][1][1], rule.variable)
            if len(active_row.keys() & self.database.input_set) >= len(row.keys() & self.database.input_set):
                cases.reverse()
        return cases

    def _refute_cube(self, cube: list[CubeLiteral]) -> SearchFrame[RefutedCube]:
        """Return the refutation of `cube`, or inputs that satisfy it."""
        if len(cube) == 1 and (subsumed := self.database.find_subsuming(cube[0])):
            return subsumed
        if all(self.database.input_set.issuperset(literal.row) for literal in cube):
            outcome = self._solve_linear(cube)
            if isinstance(outcome, RefutedCube):
                return outcome
            is_integral = all(x.denominator == 1 or not self._ranks[v] for v, x in outcome.items())
            if is_integral:
                return self._learn_point(outcome)
        variable = self._select_variable(cube)
        rule, cases = self._select_rule(cube, variable), {}
        for index, rows in self._order_cases(cube, rule):
            case = yield from self._refute_case(cube, rule, index, rows)
            if isinstance(case, dict):
                if isinstance(rule, IntegerSplit) and case[variable] != rule.values[index]:
                    return self._learn_point(case | {variable: Fraction(rule.values[index])})
                return case
            child, sources = case
            if all(source.row_index is None for source in sources):  # the case did not use the variable
                return child
            cases[index] = case
        return RefutedCube(cube, rule, [cases[index] for index in range(len(cases))])

    def refute_root(self) -> Task[RefutedCase | InputValues]:
        """Return a refuted subset of the root, or inputs that may satisfy the root."""
        stack: list[tuple[list[CubeLiteral], SearchFrame[RefutedCube]]] = []
        root_frame = self._refute_case(self.root, None)
        reply: RefutedCube | InputValues | None = None
        while True:
            if self.work >= TIME_SLICE:
                yield self.work
                self.work = 0
            frame = stack[-1][1] if stack else root_frame
            try:
                cube = next(frame) if reply is None else frame.send(reply)
            except StopIteration as stop:
                if not stack:
                    result: RefutedCase | InputValues = stop.value
                    return result
                cube, reply = stack.pop()[0], stop.value
                if isinstance(reply, RefutedCube):
                    self.database.add_refutation(cube, reply)
            else:
                stack.append((cube, self._refute_cube(cube)))
                reply = None
