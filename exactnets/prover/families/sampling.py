"""Seeded random points that satisfy a family's hypotheses and suppositions, found without a solver.

The unknowns are assigned one at a time. Each is drawn between or at the roots of the comparisons in which it
is the last unknown, so equalities are solved and boundaries are hit. A dead end restarts the draw in another
order.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby, pairwise
from math import floor
from random import Random
from typing import cast

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.evaluation import ArrayEntries, IndexTuple, Rational, Valuation
from exactnets.trusted.vcgen.line_parser import parse_formula
from exactnets.trusted.vcgen.program import Declaration, Family, Lambda
from exactnets.trusted.vcgen.symbols import make_number
from exactnets.trusted.vcgen.vacuity import list_claim_guards

from .interpreter import BudgetedEvaluator, list_entries
from .point_search import FUNCTION_CANDIDATES, PointData, PointValue

MAX_RESTARTS = 12  # of one draw
INDEX_BUDGET = 1500  # array entries and quantifier instances of one draw
BOUNDARY_PROBABILITY = 0.2
# A hypothesis about all reals is tested at these alone. `is_admissible` decides whether it holds.
_TEST_REALS = tuple(make_number(Fraction(text)) for text in ("-3", "0", "1/3", "2"))

type UnknownKey = tuple[str, IndexTuple]


@dataclass
class GroundConstraint:
    """`formula`, with its quantified indices bound by `indices`. It reads the unassigned `unknowns`."""

    formula: Node
    indices: Valuation
    unknowns: set[UnknownKey] = field(default_factory=set)


@dataclass
class SampledPoint:
    valuation: Valuation
    function_texts: dict[str, str]

    def serialize_point(self, declarations: Sequence[Declaration]) -> PointData:
        return {
            d.name: self.function_texts.get(d.name) or _nest_entries(list_entries(self.valuation[d.name]))
            for d in declarations
        }


def _nest_entries(entries: ArrayEntries) -> PointValue:
    if () in entries:
        return Fraction(entries[()])
    rows = groupby(sorted(entries.items()), key=lambda item: item[0][0])
    return [_nest_entries({key[1:]: entry for key, entry in row}) for _, row in rows]


def _instantiate_real_quantifiers(node: Node) -> Node:
    node = tree.map_children(node, _instantiate_real_quantifiers)
    if isinstance(node, tree.ForAllReal):
        return tree.And(tuple(tree.substitute_names(node.body, {node.name: z}) for z in _TEST_REALS))
    return node


def _iterate_comparisons(formula: Node) -> Iterator[tree.Comparison]:
    if isinstance(formula, tree.Comparison):
        yield formula
    elif not isinstance(formula, tree.ForAll):
        for child in tree.get_children(formula):
            yield from _iterate_comparisons(child)


class PointSampler:
    """Draws points of `family`. `work` counts evaluations of constraints, so that callers can limit it."""

    def __init__(self, family: Family) -> None:
        self.family, self.random, self.evaluator, self.work = family, Random(0), BudgetedEvaluator(), 0
        self.declarations = family.parameters + family.variables + family.list_run_inputs()
        self._input_names = {declaration.name for declaration in family.list_run_inputs()}
        hypotheses = tree.And(tuple(family.hypotheses + family.suppositions))
        self._conjuncts = tree.split_conjuncts(_instantiate_real_quantifiers(hypotheses))
        guards = (guard for claim in family.claims.values() for guard in list_claim_guards(family, claim))
        # Draws cycle through these, so that each claim is exercised.
        self._guards: list[Node | None] = [None, *dict.fromkeys(guards)]
        self._draw_count = 0
        ordered = family.parameters + family.list_run_inputs() + family.variables
        self._order = [d for d in ordered if not d.arguments and (d.ranges or not d.is_integer)]
        self._valuation: Valuation = {}
        self._resolution = 1

    def _assign_unknown(self, unknown: UnknownKey, value: Rational) -> None:
        name, key = unknown
        value = value.numerator if value.denominator == 1 else value
        if key:
            cast(dict[IndexTuple, Rational], self._valuation[name])[key] = value
        else:
            self._valuation[name] = value

    def _evaluate_at(self, node: Node, constraint: GroundConstraint) -> Rational:
        self.work += 1
        return self.evaluator.evaluate_term(node, self._valuation | constraint.indices)

    def _is_satisfied(self, constraints: Sequence[GroundConstraint]) -> bool:
        self.work += len(constraints)
        with suppress(BadInput):
            return all(
                self.evaluator.evaluate_formula(c.formula, self._valuation | c.indices) for c in constraints
            )
        return False

    def _find_roots(
        self, unknown: UnknownKey, constraints: Sequence[GroundConstraint], probe: int
    ) -> set[Fraction]:
        """Return the roots of each comparison's secants near `probe` and near `-probe`."""
        roots = set()
        for constraint in constraints:
            for comparison in _iterate_comparisons(constraint.formula):
                for start in (probe, -probe):
                    with suppress(BadInput):
                        values = []
                        for z in (start, start + 1):
                            self._assign_unknown(unknown, z)
                            left = self._evaluate_at(comparison.left, constraint)
                            values.append(left - self._evaluate_at(comparison.right, constraint))
                        if values[0] != values[1]:
                            roots.add(start - Fraction(values[0]) / (values[1] - values[0]))
        return roots

    def _propose_integers(self, roots: set[Fraction], size: int) -> list[Rational]:
        anchors = sorted({0, *(floor(root) for root in roots)})
        proposals = {anchor + offset for anchor in anchors for offset in range(-1, size + 1)}
        proposals |= {self.random.randint(anchors[0], anchors[-1]) for _ in range(size)}
        return [*self.random.sample(sorted(proposals), len(proposals))]

    def _draw_between(self, low: Fraction, high: Fraction) -> Fraction:
        """Return a random number strictly between `low` and `high`, on a grid refined to fit the interval."""
        denominator = self._resolution
        while (high - low) * denominator < self._resolution / 2:
            denominator *= 2
        first, last = floor(low * denominator) + 1, -floor(-high * denominator) - 1
        return Fraction(self.random.randint(first, last), denominator) if first <= last else (low + high) / 2

    def _propose_reals(self, unknown: UnknownKey, roots: set[Fraction]) -> Iterator[Rational]:
        boundaries = roots | {Fraction(0), Fraction(1)}
        if unknown[0] in self._input_names and len(roots) < 2:  # the kinks tend to lie near the parameters
            values = (self._valuation.get(d.name, 0) for d in self.family.parameters if not d.arguments)
            boundaries |= {Fraction(entry) for value in values for entry in list_entries(value).values()}
        points = sorted(boundaries)
        intervals = list(pairwise([points[0] - 2, *points, points[-1] + 3]))
        self.random.shuffle(points)
        self.random.shuffle(intervals)
        if self.random.random() < BOUNDARY_PROBABILITY:
            yield from points
        yield from (self._draw_between(*interval) for interval in intervals)
        yield from points

    def _choose_value(
        self, unknown: UnknownKey, constraints: Sequence[GroundConstraint], proposals: Iterator[Rational]
    ) -> bool:
        for value in proposals:
            self._assign_unknown(unknown, value)
            if self._is_satisfied(constraints):
                return True
        return False

    def _assign_integer_scalars(self, conjuncts: Sequence[Node], size: int) -> bool:
        """Assign the integer scalars subject to `conjuncts`, and return whether that succeeded.

        A parameter gets one of the `size` least admissible values, with a bias towards the larger ones.
        """
        pending = [(formula, tree.collect_free_names(formula)) for formula in conjuncts]
        for declaration in (d for d in self.declarations if d.is_integer and not d.ranges):
            unknown, known = (declaration.name, ()), self._valuation.keys() | {declaration.name}
            active = [
                GroundConstraint(f, {}) for f, names in pending if unknown[0] in names and names <= known
            ]
            roots = self._find_roots(unknown, active, 8)
            proposals = self._propose_integers(roots, size)
            if declaration in self.family.parameters or not roots or len(active) == 1:
                by_magnitude = sorted(proposals, key=lambda z: (abs(z), z < 0))
                proposals = [z for z in by_magnitude if self._choose_value(unknown, active, iter([z]))][:size]
                proposals = proposals[max(self.random.randrange(len(proposals) or 1) for _ in range(2)) :]
            if not self._choose_value(unknown, active, iter(proposals)):
                return False
        return True

    def _collect_unknowns(
        self, node: Node, indices: Valuation, unassigned: set[UnknownKey]
    ) -> set[UnknownKey]:
        match node:
            case tree.Name(name):
                return unassigned & {(name, ())}
            case tree.ForAll() | tree.Reduction():
                instances = self.evaluator.iterate_indices([node], self._valuation | indices)
                scopes = [indices | {node.index: index} for (index,), _ in instances]
                return {u for scope in scopes for u in self._collect_unknowns(node.body, scope, unassigned)}
        found = {
            u for child in tree.get_children(node) for u in self._collect_unknowns(child, indices, unassigned)
        }
        if not isinstance(node, tree.Subscript):
            return found
        if found:  # the index is not known yet, so any entry may be read
            return found | {unknown for unknown in unassigned if unknown[0] == node.name}
        key = tuple(self.evaluator.evaluate_term(index, self._valuation | indices) for index in node.indices)
        return {(node.name, key)} & unassigned

    def _ground_formula(self, formula: Node, indices: Valuation) -> Iterator[GroundConstraint]:
        match formula:
            case tree.And(operands):
                for operand in operands:
                    yield from self._ground_formula(operand, indices)
            case tree.ForAll(name, body=body):
                for (index,), _ in self.evaluator.iterate_indices([formula], self._valuation | indices):
                    yield from self._ground_formula(body, indices | {name: index})
            case tree.Not(tree.ForAll(name, body=tree.Not(body)) as quantifier):  # choose the witness
                choices = self.evaluator.evaluate_bounds(quantifier, self._valuation | indices)
                index = self.random.randrange(choices.start, max(choices.stop, choices.start + 1))
                yield from self._ground_formula(body, indices | {name: index})
            case _:
                yield GroundConstraint(formula, indices)

    def _assign_remaining(self, conjuncts: Sequence[Node], size: int) -> bool:
        """Assign the reals and the arrays subject to `conjuncts`, and return whether that succeeded.

        An unknown that an equality determines is assigned first.
        """
        is_integer: dict[UnknownKey, bool] = {}
        for declaration in sorted(self._order, key=lambda d: not d.is_integer):
            indices = self.evaluator.iterate_indices(declaration.ranges, self._valuation)
            is_integer |= {(declaration.name, key): declaration.is_integer for key, _ in indices}
            self._valuation |= {declaration.name: {}} if declaration.ranges else {}
        readers: dict[UnknownKey, list[GroundConstraint]] = {unknown: [] for unknown in is_integer}
        unassigned, equalities = set(is_integer), []
        for constraint in self._ground_formula(tree.And(tuple(conjuncts)), {}):
            constraint.unknowns = self._collect_unknowns(constraint.formula, constraint.indices, unassigned)
            self.work += 1 + len(constraint.unknowns)
            if not constraint.unknowns and not self._is_satisfied([constraint]):
                return False
            for unknown in constraint.unknowns:
                readers[unknown].append(constraint)
            if isinstance(constraint.formula, tree.Comparison) and constraint.formula.operator == "=":
                equalities.append(constraint)
        while readers:
            determined = (min(c.unknowns) for c in equalities if len(c.unknowns) == 1)
            unknown = next(determined, next(iter(readers)))
            for constraint in (constraints := readers.pop(unknown)):
                constraint.unknowns.remove(unknown)
            active = [constraint for constraint in constraints if not constraint.unknowns]
            roots = self._find_roots(unknown, active, 1000)
            proposals = (
                iter(self._propose_integers(roots, size))
                if is_integer[unknown]
                else self._propose_reals(unknown, roots)
            )
            self.work += 5
            if not self._choose_value(unknown, active, proposals):
                return False
        return True

    def _choose_functions(self) -> dict[str, str]:
        texts = {}
        for function in (parameter for parameter in self.family.parameters if parameter.arguments):
            text = texts[function.name] = self.random.choice(FUNCTION_CANDIDATES).replace(
                "{}", function.arguments[0]
            )
            definition = Lambda(function.arguments, parse_formula(text))
            self._valuation[function.name] = self.evaluator.make_function(definition, {})
        return texts

    def draw_point(self, size: int, resolution: int) -> SampledPoint | None:
        """Return a point, or None after `MAX_RESTARTS` dead ends.

        `size` bounds how far an integer lies from its least value. Reals are multiples of 1/`resolution`
        where the constraints allow it.
        """
        guard, self._resolution = self._guards[self._draw_count % len(self._guards)], resolution
        self._draw_count += 1
        conjuncts = self._conjuncts + (tree.split_conjuncts(guard) if guard else [])
        successful_order = self._order
        for restart in range(MAX_RESTARTS):
            self._valuation = {}
            self.evaluator.remaining_indices, self.evaluator.index_count = INDEX_BUDGET, 0
            texts = self._choose_functions()
            with suppress(BadInput, KeyError):  # a range may read a real that is not assigned yet
                if self._assign_integer_scalars(conjuncts, size) and self._assign_remaining(conjuncts, size):
                    return SampledPoint(self._valuation, texts)
            if restart >= 2:
                self._order = self.random.sample(self._order, len(self._order))
        self._order = successful_order
        return None
