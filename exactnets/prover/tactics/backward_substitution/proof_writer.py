"""Write a refutation as proof steps.

A cube that several cases share becomes a lemma, and others are inlined.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import gcd, lcm

from exactnets.prover.lra.simplex import eliminate_variable, strip_derivation
from exactnets.prover.lra.tracked_rows import extract_explanation
from exactnets.prover.proof.steps import (
    AbsurdStep,
    CloseStep,
    CutStep,
    Explanation,
    OffStep,
    OnStep,
    ProofSteps,
    ReluStep,
    SplitStep,
    SumStep,
    UseStep,
    cite_constraints,
)
from exactnets.trusted.kernel.forms import FALSE, Constraint, Row, add_multiple, scale_row
from exactnets.trusted.kernel.rules import Sequent

from .cubes import (
    BoundWeakening,
    ChainRelaxation,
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
from .reduced_circuit import ReducedCircuit

MAX_INLINE_DEPTH = 24  # a deeper cube becomes a lemma, so that derivations and the recursion stay short


def _track_row(row: Row, position: int) -> Row:
    return row | {-2 - position: 1}


def _get_multiple(tracked: Row) -> int:
    """Return the factor by which `tracked` is a multiple of a primitive row."""
    return gcd(*strip_derivation(tracked).values()) or 1


def _derive_literal(
    source: LiteralSource, parents: Sequence[Row], case_rows: Mapping[int, Row], variable: int
) -> Row:
    """Return the tracked row of a case's literal, from its parent cube's rows and the case's rows."""
    parent_index, row_index = source
    if row_index is None:
        return parents[parent_index or 0]
    if parent_index is None:
        return case_rows[row_index]
    return eliminate_variable(parents[parent_index], case_rows[row_index], variable)


class _StepWriter:
    """Writes the `steps` of one lemma.

    In each method, `count` is the number of constraints that the kernel knows.
    """

    def __init__(
        self, reduced: ReducedCircuit, get_chain_lemma: Callable[[ChainRelaxation], int], guard_position: int
    ) -> None:
        self.reduced, self.get_chain_lemma, self.guard_position = reduced, get_chain_lemma, guard_position
        self.steps: ProofSteps = []
        self._bound_positions: dict[int, int] = {}

    def assert_bounds(self, count: int) -> int:
        """Derive the inputs' bounds from the guard, and return the new count."""
        self.steps.append(
            UseStep(self.reduced.bounds_lemma.get_fact_index(), cite_constraints([self.guard_position]))
        )
        self._bound_positions = {key: position for position, key in enumerate(self.reduced.bounds, count)}
        return count + len(self._bound_positions)

    def _track_bound(self, key: int) -> Row:
        return _track_row(self.reduced.bounds[key], self._bound_positions[key])

    def _add_bounds(self, total: Row, multipliers: Mapping[int, int], scale: int) -> None:
        for key, multiplier in multipliers.items():
            add_multiple(total, multiplier * scale, self._track_bound(key))

    def _use_cube(self, cube: RefutedCube, explanations: list[Explanation], count: int) -> None:
        self.steps.append(UseStep(cube.get_fact_index(), [[1, self.guard_position, 1], *explanations]))
        self.steps.append(AbsurdStep([1, count, 1]))

    def _write_leaf(self, leaf: FarkasLeaf, tracked: Sequence[Row]) -> None:
        multiples = {index: _get_multiple(tracked[index]) for index in leaf.literal_multipliers}
        scale, total = lcm(*multiples.values()), dict[int, int]()
        for index, multiplier in leaf.literal_multipliers.items():
            add_multiple(total, multiplier * scale // multiples[index], tracked[index])
        self._add_bounds(total, leaf.bound_multipliers, scale)
        self.steps.append(AbsurdStep(extract_explanation(1, total, 1)))

    def _write_weakening(self, rule: BoundWeakening, child: RefutedCube, tracked: Row, count: int) -> None:
        """The child's literal may have a larger constant, which an explanation allows."""
        multiple, total = _get_multiple(tracked), scale_row(tracked, rule.scale)
        self._add_bounds(total, rule.bound_multipliers, multiple)
        self._use_cube(child, [extract_explanation(rule.scale * multiple, total, 1)], count)

    def _enter_case(
        self, rule: EliminationRule, index: int, rows: Sequence[Row], count: int
    ) -> tuple[int, dict[int, Row]]:
        """Write the steps that begin a case of `rule`.

        Return the position of the case's first row, and those of its `rows` that are the input's own bounds.
        """
        variable, own_bounds = rule.variable, {}
        match rule:
            case ReluRelaxation():
                self.steps.append(ReluStep(variable))
            case ChainRelaxation():
                self.steps.append(UseStep(self.get_chain_lemma(rule), []))
            case ReluSplit() if index == 0:
                self.steps += [SplitStep(rows[0]), OnStep(variable, [1, count, 1])]
            case ReluSplit():
                self.steps.append(OffStep(variable, [1, count, 1]))
            case IntegerSplit():  # the last cut has left a lower bound, and a new cut gives the upper one
                if index == 0:
                    own_bounds[0] = self._track_bound(variable)
                if index == len(rule.values) - 1:
                    own_bounds[1] = self._track_bound(-variable)
                else:
                    self.steps.append(CutStep({variable: 1}, rule.values[index]))
                return count + index - 1, own_bounds
        return count, own_bounds

    def write_cube(self, cube: RefutedCube, tracked: Sequence[Row], count: int) -> None:
        rule = cube.rule
        if cube.fact_index is not None:
            self._use_cube(cube, [extract_explanation(_get_multiple(row), row, 1) for row in tracked], count)
        elif isinstance(rule, FarkasLeaf):
            self._write_leaf(rule, tracked)
        elif isinstance(rule, BoundWeakening):
            self._write_weakening(rule, cube.cases[0][0], tracked[0], count)
        else:
            for index, rows in enumerate(list_case_rows(self.reduced.proof.circuit, rule)):
                child, sources = cube.cases[index]
                first_position, own_bounds = self._enter_case(rule, index, rows, count)
                used = {
                    i: _track_row(rows[i], first_position + i) for _, i in sources if i is not None
                } | own_bounds
                literals = [_derive_literal(source, tracked, used, rule.variable) for source in sources]
                self.write_cube(child, literals, first_position + len(rows) - (1 in own_bounds))


class RefutationWriter:
    """Adds lemmas to the speculative proof of `reduced`.

    Each assumes the guard and then a cube's literals.
    """

    def __init__(self, reduced: ReducedCircuit) -> None:
        self.reduced, self.proof, self.circuit = reduced, reduced.proof, reduced.proof.circuit
        self._chain_lemmas: dict[int, int] = {}

    def add_lemmas(self, root: RefutedCube) -> None:
        """Add the lemmas that `write_refutation` needs: `root` itself, and shared or deep cubes."""
        use_counts, postorder, pending = Counter[RefutedCube](), [], [(root, False)]
        weakened = set()
        while pending:
            cube, is_expanded = pending.pop()
            if is_expanded:
                postorder.append(cube)
            elif cube.fact_index is None and cube.cases:
                if isinstance(cube.rule, BoundWeakening):
                    weakened.add(cube.cases[0][0])
                use_counts[cube] += 1
                if use_counts[cube] == 1:
                    pending += [(cube, True), *[(child, False) for child, _ in cube.cases]]
        heights: dict[RefutedCube, int] = {}
        for cube in postorder:
            height = 1 + max(heights.get(child, 0) for child, _ in cube.cases)
            is_shared = use_counts[cube] > 1 or cube.is_inlined or cube in weakened
            if is_shared or height > MAX_INLINE_DEPTH or cube is root:
                self._add_lemma(cube)
            else:
                heights[cube], cube.is_inlined = height, True

    def _add_lemma(self, cube: RefutedCube) -> None:
        premises = [literal.to_constraint() for literal in cube.literals]
        tracked = [_track_row(row, position) for position, (row, _) in enumerate(premises, 1)]
        steps = self.write_refutation(cube, tracked, 0, 1 + len(premises))
        sequent = Sequent([Constraint({self.reduced.guard: 1}, "="), *premises], [FALSE])
        cube.fact_index = self.proof.add_lemma("a cube is empty", sequent, steps).fact_index

    def _get_chain_lemma(self, rule: ChainRelaxation) -> int:
        """Return the index of the lemma that concludes the rows of `rule`."""
        if rule.variable not in self._chain_lemmas:
            steps: ProofSteps = [ReluStep(rule.variable)]
            explanations = cite_constraints([0])
            ((_, bound),), position = list_case_rows(self.circuit, ReluRelaxation(rule.variable)), 1
            for _ in rule.rows[2:]:
                (gate,) = (v for v in bound if v and v != rule.variable and self.circuit.arguments[v].row)
                ((is_off, is_on),) = list_case_rows(self.circuit, ReluRelaxation(gate))
                operand = eliminate_variable(
                    _track_row(bound, position), _track_row(is_off, position + 1), gate
                )
                rest = eliminate_variable(_track_row(bound, position), _track_row(is_on, position + 2), gate)
                explanations.append(extract_explanation(_get_multiple(operand), operand, 1))
                steps += [ReluStep(gate), SumStep(extract_explanation(1, rest, 1)[1:])]
                bound, position = substitute_row(bound, is_on, gate), position + 3
            steps.append(CloseStep(explanations + cite_constraints([position])))
            sequent = Sequent([], [Constraint(row, ">=") for row in rule.rows])
            self._chain_lemmas[rule.variable] = self.proof.add_lemma(
                "a maximum's operands", sequent, steps
            ).get_fact_index()
        return self._chain_lemmas[rule.variable]

    def write_refutation(
        self, cube: RefutedCube, tracked: Sequence[Row], guard_position: int, count: int
    ) -> ProofSteps:
        """Return the steps that refute `cube`, in a case where the kernel knows `count` constraints.

        `tracked` has a positive multiple of each literal's row, with its derivation.
        """
        writer = _StepWriter(self.reduced, self._get_chain_lemma, guard_position)
        if self.reduced.bounds and cube.fact_index is None:
            count = writer.assert_bounds(count)
        writer.write_cube(cube, tracked, count)
        return writer.steps
