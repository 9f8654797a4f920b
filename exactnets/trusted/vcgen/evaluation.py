"""Exact evaluation of a family's terms and formulas. Each node is compiled to a closure once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import ceil, floor, prod
from operator import eq, ge, gt, le, lt, ne
from typing import Protocol, cast

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import abbreviate_rational, compute_power
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node, collect_free_names

from .affine_terms import list_branches
from .program import IndexRange, Lambda, reject_node

MAX_EVALUATED_INDICES = 20_000_000

type Rational = int | Fraction
type IndexTuple = tuple[Rational, ...]
type ArrayEntries = Mapping[IndexTuple, Rational]
type RealFunction = Callable[..., Rational]
# The type checker has shown which of these each name stands for.
type Valuation = dict[str, Rational | ArrayEntries | RealFunction]
type CompiledTerm = Callable[[Valuation], Rational]
type CompiledFormula = Callable[[Valuation], bool]

_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "!=": ne}


class UndefinedTerm(BadInput):
    """A well-typed term has no value at the given numbers, such as 1/0 or an entry outside its array."""


class EntryGetter(Protocol):
    def __call__[T](self, valuation: Valuation, entries: Mapping[IndexTuple, T]) -> T: ...


def compute_ceil_log2(z: Rational) -> int:
    """Return the integer k with 2^(k-1) < z <= 2^k, for z > 0."""
    k = z.numerator.bit_length() - z.denominator.bit_length()
    return k + (z > Fraction(2) ** k)


TOTAL_FUNCTIONS: dict[str, RealFunction] = {
    "relu": lambda z: max(z, 0),
    "leaky_relu": lambda z, slope: z if z >= 0 else slope * z,
    "abs": abs,
    "step": lambda z: int(z >= 0),
    "floor": floor,
    "ceil": ceil,
    "max": lambda *arguments: max(arguments),
    "min": lambda *arguments: min(arguments),
}
# These have a value only where their last argument is positive.
_PARTIAL_FUNCTIONS: dict[str, RealFunction] = {
    "div": lambda a, b: a // b,
    "mod": lambda a, b: a % b,
    "ceil_log2": compute_ceil_log2,
}


def _require_integer(node: Node, value: Rational) -> int:
    if value.denominator != 1:
        reject_node(node, f"must be an integer, but is {abbreviate_rational(value)}", UndefinedTerm)
    return value.numerator


class FamilyEvaluator:
    """Evaluates well-typed nodes exactly, iterating over at most `MAX_EVALUATED_INDICES` indices in total."""

    def __init__(self) -> None:
        self.index_count = 0
        # By the id of the node, which is kept so that the id stays its own.
        self._terms: dict[int, tuple[Node, CompiledTerm]] = {}

    def evaluate_term(self, node: Node, valuation: Valuation) -> Rational:
        return self.compile_term(node)(valuation)

    def evaluate_formula(self, node: Node, valuation: Valuation) -> bool:
        return self.compile_formula(node)(valuation)

    def evaluate_bounds(
        self, bounds: IndexRange | tree.ForAll | tree.Reduction, valuation: Valuation
    ) -> range:
        low, high = (
            _require_integer(end, self.evaluate_term(end, valuation)) for end in (bounds.low, bounds.high)
        )
        return range(low, high + 1)

    def _count_indices(self, indices: Sequence[range]) -> None:
        self.index_count += prod(max(r.stop - r.start, 0) for r in indices)
        check_limit(self.index_count, MAX_EVALUATED_INDICES, "indices in the ranges of a family")

    def iterate_indices(
        self, ranges: Sequence[IndexRange | tree.ForAll | tree.Reduction], valuation: Valuation
    ) -> Iterator[tuple[tuple[int, ...], Valuation]]:
        """Yield each tuple of indices, with one copy of `valuation` that is updated to hold it."""
        indices = [self.evaluate_bounds(bounds, valuation) for bounds in ranges]
        self._count_indices(indices)
        names, inner = [bounds.index for bounds in ranges], valuation.copy()
        for index_tuple in product(*indices) if all(indices) else ():
            for position, name in enumerate(names):
                inner[name] = index_tuple[position]
            yield index_tuple, inner

    def make_function(self, function: Lambda, valuation: Valuation) -> RealFunction:
        """Return `function` as a closure over a copy of `valuation`."""
        body, closure = self.compile_term(function.body), valuation.copy()
        return lambda *arguments: body(closure | dict(zip(function.parameters, arguments, strict=True)))

    def compile_term(self, node: Node) -> CompiledTerm:
        if id(node) not in self._terms:
            self._terms[id(node)] = node, self._build_term(node)
        return self._terms[id(node)][1]

    def _build_term(self, node: Node) -> CompiledTerm:
        match node:
            case tree.Number(value):
                constant = value.numerator if value.denominator == 1 else value
                return lambda _: constant
            case tree.Name(name):
                return cast(CompiledTerm, lambda valuation: valuation[name])
            case tree.Subscript():
                get_entry = self.compile_entry(node)
                return lambda valuation: get_entry(valuation, cast(ArrayEntries, valuation[node.name]))
            case tree.Reduction():
                return self._compile_reduction(node)
            case tree.Product(factors) if len(factors) != 1:
                return self._compile_product(factors)
            case tree.Call("piecewise"):
                branches = [(self.compile_term(v), self.compile_formula(c)) for v, c in list_branches(node)]
                return lambda valuation: next(v(valuation) for v, is_met in branches if is_met(valuation))
        operands = [self.compile_term(child) for child in tree.get_children(node)]
        match node:
            case tree.Sum() | tree.Product() if len(operands) == 1:
                return operands[0]
            case tree.Sum():
                return lambda valuation: sum([operand(valuation) for operand in operands])
            case tree.Negation():
                return lambda valuation: -operands[0](valuation)
            case tree.Reciprocal():
                return lambda valuation: _raise_to_power(node, operands[0](valuation), -1)
            case tree.Power():
                return lambda valuation: _raise_to_power(node, operands[0](valuation), operands[1](valuation))
            case tree.Call():
                return lambda valuation: _apply_function(node, valuation, [z(valuation) for z in operands])
        return reject_node(node, "stands where a number is expected")

    def _compile_product(self, factors: Sequence[Node]) -> CompiledTerm:
        """Compile the product of `factors`. Numerators and denominators are multiplied as integers, and
        reduced once.
        """
        multipliers = [self.compile_term(node) for node in factors if not isinstance(node, tree.Reciprocal)]
        divisors = [(self.compile_term(n.operand), n) for n in factors if isinstance(n, tree.Reciprocal)]

        def multiply_factors(valuation: Valuation) -> Rational:
            numerator = denominator = 1
            for multiplier in multipliers:
                value = multiplier(valuation)
                numerator, denominator = numerator * value.numerator, denominator * value.denominator
            for divisor, node in divisors:
                if not (value := divisor(valuation)):
                    reject_node(node, "divides by 0", UndefinedTerm)
                numerator, denominator = numerator * value.denominator, denominator * value.numerator
            return numerator if denominator == 1 else Fraction(numerator, denominator)

        return multiply_factors

    def compile_entry(self, node: tree.Subscript) -> EntryGetter:
        """Return a function that looks `node` up in the entries of its array, which may be of any type."""
        indices = [self.compile_term(index) for index in node.indices]

        def get_entry[T](valuation: Valuation, entries: Mapping[IndexTuple, T]) -> T:
            index_tuple = tuple([index(valuation) for index in indices])
            try:
                return entries[index_tuple]
            except KeyError:
                position = ", ".join(map(abbreviate_rational, index_tuple))
                reject_node(node, f"reads the entry {position}, which {node.name} lacks", UndefinedTerm)

        return get_entry

    def _compile_reduction(self, node: tree.Reduction) -> CompiledTerm:
        body = self.compile_term(node.body)
        has_constant_body = node.index not in collect_free_names(node.body)

        def reduce_range(valuation: Valuation) -> Rational:
            if has_constant_body and node.operator == "sum":  # so that a size is counted at once
                indices = self.evaluate_bounds(node, valuation)
                return (indices.stop - indices.start) * body(valuation) if indices else 0
            values = [body(inner) for _, inner in self.iterate_indices([node], valuation)]
            if node.operator in ("sum", "prod"):
                return sum(values) if node.operator == "sum" else prod(values)
            if not values:
                reject_node(node, "has an empty range", UndefinedTerm)
            return max(values) if node.operator == "max" else min(values)

        return reduce_range

    def compile_formula(self, node: Node) -> CompiledFormula:
        match node:
            case tree.Boolean(truth):
                return lambda _: truth
            case tree.Comparison(operator, left, right):
                compare, a, b = _COMPARISONS[operator], self.compile_term(left), self.compile_term(right)
                return lambda valuation: bool(compare(a(valuation), b(valuation)))
            case tree.ForAll():
                body = self.compile_formula(node.body)
                return lambda valuation: all(body(v) for _, v in self.iterate_indices([node], valuation))
            case tree.And(operands) | tree.Or(operands):
                combine = all if isinstance(node, tree.And) else any
                parts = [self.compile_formula(operand) for operand in operands]
                return lambda valuation: combine(part(valuation) for part in parts)
            case tree.Not(operand):
                negated = self.compile_formula(operand)
                return lambda valuation: not negated(valuation)
            case tree.Implication(condition, consequence):
                return self.compile_formula(tree.Or((tree.Not(condition), consequence)))
        return reject_node(node, "cannot be evaluated")


def _raise_to_power(node: Node, base: Rational, exponent: Rational) -> Rational:
    if _require_integer(node, exponent) < 0 and base == 0:
        reject_node(node, "divides by 0", UndefinedTerm)
    value = compute_power(Fraction(base), exponent.numerator)
    return value.numerator if value.denominator == 1 else value


def _apply_function(node: tree.Call, valuation: Valuation, arguments: Sequence[Rational]) -> Rational:
    if node.name in TOTAL_FUNCTIONS:
        return TOTAL_FUNCTIONS[node.name](*arguments)
    if node.name not in _PARTIAL_FUNCTIONS:
        return cast(RealFunction, valuation[node.name])(*arguments)
    if arguments[-1] <= 0:
        reject_node(
            node, f"needs a positive number, found {abbreviate_rational(arguments[-1])}", UndefinedTerm
        )
    return _PARTIAL_FUNCTIONS[node.name](*arguments)
