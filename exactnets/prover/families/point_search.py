"""The search for points of a family: examples that satisfy its hypotheses, and counterexamples to its claims.

The integers that set its sizes get small values, so that every quantifier and reduction can be written out.
The trusted base checks whatever is found.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import islice, product
from math import ceil, floor

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.conditions import ConditionHypothesis, ConditionKind, VerificationCondition
from exactnets.trusted.vcgen.encoder import Proposition
from exactnets.trusted.vcgen.laws import substitute_index
from exactnets.trusted.vcgen.line_parser import parse_formula
from exactnets.trusted.vcgen.program import Declaration, Family, Lambda
from exactnets.trusted.vcgen.symbols import (
    LogicSymbol,
    NameBinding,
    SymbolScope,
    SymbolTable,
    apply_lambda,
    make_number,
)
from exactnets.trusted.vcgen.valuations import make_array_lambda

from .condition_solver import ConditionProver
from .instantiation_search import ConditionProof
from .partial_model import PartialModel
from .term_index import IndexedEncoder

MAX_EXPANDED_RANGE = 300
MAX_SIZE_CHOICES = 24

# Tried in this order for a parameter that is a function. The first argument takes the place of {}.
FUNCTION_CANDIDATES = (
    "{}",
    "0",
    "relu({})",
    "1",
    "abs({})",
    "-{}",
    "step({})",
    "max(0, min({}, 1))",
    "{}*{}",
)

# A number, nested lists of numbers for an array, or the text of a function.
type PointValue = Fraction | str | list[PointValue]
type PointData = dict[str, PointValue]


class ExpandingEncoder(IndexedEncoder):
    """Writes out each quantifier and reduction whose range is constant and short."""

    def _list_bodies(self, node: tree.ForAll | tree.Reduction) -> tuple[Node, ...] | None:
        low, high = self.encode_term(node.low), self.encode_term(node.high)
        if not (low.is_constant and high.is_constant) or (high - low).get_coefficient(0) > MAX_EXPANDED_RANGE:
            return None
        indices = range(ceil(low.get_coefficient(0)), floor(high.get_coefficient(0)) + 1)
        return tuple(substitute_index(node, make_number(index)) for index in indices)

    def encode_reduction(self, node: tree.Reduction) -> AffineForm:
        if (bodies := self._list_bodies(node)) is None:
            return super().encode_reduction(node)
        if node.operator == "prod":
            return self.encode_term(tree.Product(bodies))
        return self.encode_term(
            tree.Call(node.operator, bodies) if bodies and node.operator != "sum" else tree.Sum(bodies)
        )

    def encode_quantifier(self, node: tree.ForAll | tree.ForAllReal, truth: bool) -> Proposition:
        if isinstance(node, tree.ForAllReal) or (bodies := self._list_bodies(node)) is None:
            return super().encode_quantifier(node, truth)
        return self.encode_formula(tree.And(bodies), truth)


class PointProblem:
    """The hypotheses and the suppositions of `family`, where the names in `fixed` have those values."""

    def __init__(self, family: Family, fixed: Mapping[str, PointValue]) -> None:
        self.family, self.fixed = family, fixed
        self.symbols, self.scope = SymbolTable(), SymbolScope()
        self.declarations = family.parameters + family.variables + family.list_run_inputs()
        self.prover = ConditionProver(ExpandingEncoder)
        self.hypotheses: list[Node] = []
        self.encoder = self.prover.get_cache(self.make_condition([])).encoder
        for declaration in self.declarations:
            binding = NameBinding(
                self._bind_declaration(declaration), self.scope.resolve_bounds(declaration.ranges)
            )
            self.scope = self.scope.bind_names({declaration.name: binding})
        formulas = family.hypotheses + family.suppositions
        self.hypotheses += [self.scope.resolve_node(formula) for formula in formulas]

    def _bind_declaration(self, declaration: Declaration) -> Lambda:
        match self.fixed.get(declaration.name):
            case None:
                return self.symbols.declare_symbol(
                    LogicSymbol(declaration.name, declaration.arity, declaration.is_integer)
                )
            case str(text):
                return SymbolScope().resolve_lambda(Lambda(declaration.arguments, parse_formula(text)))
            case Fraction() as number:
                return Lambda((), make_number(number))
            case entries:
                keys = product(*self._evaluate_ranges(declaration, None))
                return make_array_lambda(
                    dict(zip(keys, _flatten_entries(entries), strict=True)), declaration.arity
                )

    def evaluate_term(self, term: Node, model: PartialModel | None) -> Fraction:
        form = self.encoder.encode_term(term)
        return form.get_coefficient(0) if model is None else model.evaluate_form(form) or Fraction(0)

    def _evaluate_ranges(self, declaration: Declaration, model: PartialModel | None) -> list[range]:
        ends = [
            [int(self.evaluate_term(end, model)) for end in pair]
            for pair in self.scope.resolve_bounds(declaration.ranges)
        ]
        if reduce(lambda count, pair: count * max(pair[1] - pair[0] + 1, 1), ends, 1) > MAX_EXPANDED_RANGE**2:
            raise BadInput(f"{declaration.name} has too many entries: the limit is {MAX_EXPANDED_RANGE**2:,}")
        return [range(low, high + 1) for low, high in ends]

    def make_condition(self, constraints: Sequence[Node]) -> VerificationCondition:
        """Return the condition that the hypotheses contradict the resolved `constraints`."""
        hypotheses = [ConditionHypothesis(formula) for formula in self.hypotheses]
        goal = tree.Not(tree.And(tuple(constraints)))
        return VerificationCondition(
            self.family.name, ConditionKind.LEMMA, goal, hypotheses, (), self.symbols, self.scope
        )

    def find_model(
        self, formulas: Sequence[Node] = (), effort: int = 1
    ) -> PartialModel | ConditionProof | None:
        """Return a model that also satisfies the text's `formulas`, a proof that there is none, or None."""
        condition = self.make_condition([self.scope.resolve_node(formula) for formula in formulas])
        outcome = self.prover.prove_condition(condition, effort, prefer_small=True)
        return outcome if isinstance(outcome, ConditionProof) else outcome.model

    def find_point(self, formulas: Sequence[Node] = (), effort: int = 1) -> PointData | None:
        with suppress(BadInput):
            if isinstance(model := self.find_model(formulas, effort), PartialModel):
                return {
                    d.name: self._read_value(d, self._evaluate_ranges(d, model), (), model)
                    for d in self.declarations
                }
        return None

    def _read_value(
        self, declaration: Declaration, ranges: Sequence[range], key: tuple[Node, ...], model: PartialModel
    ) -> PointValue:
        if declaration.name in self.fixed:
            return self.fixed[declaration.name]
        if ranges:
            return [
                self._read_value(declaration, ranges[1:], (*key, make_number(k)), model) for k in ranges[0]
            ]
        return self.evaluate_term(apply_lambda(self.scope.bindings[declaration.name].function, key), model)


def _flatten_entries(value: PointValue) -> list[Fraction]:
    if isinstance(value, list):
        return [entry for item in value for entry in _flatten_entries(item)]
    return [Fraction(value)]


def list_size_names(family: Family) -> list[str]:
    """Return the integers that fix the member's shape and the lengths of all arrays."""
    declarations = family.variables + family.list_run_inputs()
    ends = [end for declaration in declarations for r in declaration.ranges for end in (r.low, r.high)]
    sizing_names = tree.collect_free_names(*ends) | {parameter.name for parameter in family.parameters}
    return [
        d.name
        for d in family.parameters + declarations
        if d.is_integer and not d.ranges and d.name in sizing_names
    ]


def iterate_function_choices(family: Family) -> Iterator[PointData]:
    functions = [parameter for parameter in family.parameters if parameter.arguments]
    for candidates in islice(
        product(FUNCTION_CANDIDATES, repeat=len(functions)), len(FUNCTION_CANDIDATES) ** 2
    ):
        yield {
            f.name: text.replace("{}", f.arguments[0]) for f, text in zip(functions, candidates, strict=True)
        }


def iterate_sizes(problem: PointProblem, model: PartialModel | None) -> Iterator[PointData]:
    """Yield values for the family's sizes: those in `model` of the unsized `problem`, then nearby ones."""
    names = list_size_names(problem.family)
    terms = [problem.scope.bindings[name].function.body for name in names]
    start = [problem.evaluate_term(term, model) if model else Fraction(1) for term in terms]
    steps = sorted(
        islice(product((0, 1, 2, 3, -1), repeat=len(names)), 5**5), key=lambda step: sum(map(abs, step))
    )
    for step in steps[:MAX_SIZE_CHOICES]:
        yield {name: value + offset for name, value, offset in zip(names, start, step, strict=True)}
