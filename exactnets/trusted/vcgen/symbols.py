"""The symbols of verification conditions, and the translation of a family's terms into terms over them.

A term over symbols is *resolved*. In it, an array and a function are both applied by a `Subscript`, and a
bound name begins with an underscore, which no symbol does. So a resolved term is never captured.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from fractions import Fraction

from exactnets.trusted.base.errors import suggest_name
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Name, Node, Subscript

from .affine_terms import list_branches
from .names import BUILTIN_ARITIES
from .program import IndexRange, Lambda, reject_node

TRUE = tree.Boolean(True)

# The least and the greatest index of an array, for each of its indices.
type ArrayBounds = tuple[tuple[Node, Node], ...]


@dataclass(frozen=True)
class LogicSymbol:
    """A total function of `arity` real arguments. `label` is the name that the user gave it."""

    label: str
    arity: int = 0
    is_integer: bool = False
    definition: Lambda | None = None


def make_number(value: int | Fraction) -> Node:
    return tree.Number(Fraction(value))


def add_offset(node: Node, offset: int) -> Node:
    return tree.Sum((node, make_number(offset) if offset >= 0 else tree.Negation(make_number(-offset))))


def conjoin_formulas(formulas: Iterable[Node]) -> Node:
    operands = tuple(formula for formula in formulas if formula != TRUE)
    return TRUE if not operands else operands[0] if len(operands) == 1 else tree.And(operands)


def make_implication(conditions: Iterable[Node], consequence: Node) -> Node:
    condition = conjoin_formulas(conditions)
    return consequence if TRUE in (condition, consequence) else tree.Implication(condition, consequence)


def make_membership(term: Node, low: Node, high: Node) -> Node:
    return tree.And((tree.Comparison("<=", low, term), tree.Comparison("<=", term, high)))


def make_piecewise(*branches: tuple[Node, Node]) -> Node:
    return tree.Call("piecewise", tuple(tree.Tuple(branch) for branch in branches))


def quantify_formula(ranges: Sequence[IndexRange], formula: Node) -> Node:
    for bounds in reversed(ranges if formula != TRUE else ()):
        formula = tree.ForAll(bounds.index, bounds.low, bounds.high, formula)
    return formula


def apply_lambda(function: Lambda, arguments: Sequence[Node]) -> Node:
    if not function.parameters:
        return function.body
    return tree.substitute_names(function.body, dict(zip(function.parameters, arguments, strict=True)))


class SymbolTable(dict[str, LogicSymbol]):
    """The symbols of one family, by their names."""

    def __init__(self) -> None:
        super().__init__()
        self._label_counts: dict[str, int] = {}

    def declare_symbol(self, symbol: LogicSymbol) -> Lambda:
        """Add `symbol` under a new name, which is its label or the label with a number, and return it."""
        name = symbol.label
        while name in self:
            self._label_counts[symbol.label] = number = self._label_counts.get(symbol.label, 1) + 1
            name = f"{symbol.label}_{number}"
        self[name] = symbol
        parameters = tuple(f"_{position}" for position in range(symbol.arity))
        return Lambda(parameters, Subscript(name, tuple(map(Name, parameters))) if parameters else Name(name))

    def build_integrality_condition(self, node: Node, indices: Set[str] = frozenset()) -> Node:
        """Return a formula that implies that the resolved term `node` is an integer, if `indices` are."""
        match node:
            case tree.Number(value):
                return tree.Boolean(value.denominator == 1)
            case Name(name) if name in indices:
                return TRUE
            case Name(name) | Subscript(name) if name in self and self[name].is_integer:
                return TRUE
            case tree.Call("floor" | "ceil" | "step" | "div" | "ceil_log2"):
                return TRUE
            case (
                tree.Sum()
                | tree.Product()
                | tree.Negation()
                | tree.Call("relu" | "abs" | "max" | "min" | "mod")
            ):
                operands = tree.get_children(node)
                if not any(isinstance(operand, tree.Reciprocal) for operand in operands):
                    return conjoin_formulas(self.build_integrality_condition(z, indices) for z in operands)
            case tree.Call("piecewise"):
                return conjoin_formulas(
                    self.build_integrality_condition(v, indices) for v, _ in list_branches(node)
                )
            case tree.Power(base, exponent):
                is_natural = isinstance(exponent, tree.Number) and exponent.value >= 0
                sign = TRUE if is_natural else tree.Comparison(">=", exponent, make_number(0))
                return conjoin_formulas([self.build_integrality_condition(base, indices), sign])
            case tree.Reduction(_, index, low, high, body):
                condition = self.build_integrality_condition(body, {*indices, index})
                return quantify_formula([IndexRange(index, low, high)], condition)
        return tree.Comparison("=", tree.Call("floor", (node,)), node)


@dataclass(frozen=True)
class NameBinding:
    """The meaning of a name: a resolved `function` of its indices, and the `bounds` of an array."""

    function: Lambda
    bounds: ArrayBounds = ()


@dataclass(frozen=True)
class SymbolScope:
    """The `bindings` of the text's names, under `depth` binders. `open_indices` range over integers."""

    bindings: Mapping[str, NameBinding] = field(default_factory=dict)
    depth: int = 0
    open_indices: frozenset[str] = frozenset()

    def bind_names(self, bindings: Mapping[str, NameBinding]) -> SymbolScope:
        return replace(self, bindings={**self.bindings, **bindings})

    def bind_term(self, name: str, term: Node) -> SymbolScope:
        return self.bind_names({name: NameBinding(Lambda((), term))})

    def open_name(self, name: str, is_integer: bool = True) -> tuple[SymbolScope, str]:
        """Return the scope under a binder of `name`, and the bound name that stands for it."""
        bound_name = f"_{self.depth}{name}"
        indices = self.open_indices | {bound_name} if is_integer else self.open_indices
        bindings = self.bind_term(name, Name(bound_name)).bindings
        return SymbolScope(bindings, self.depth + 1, indices), bound_name

    def open_bounds(self, names: Sequence[str], bounds: ArrayBounds) -> tuple[SymbolScope, list[IndexRange]]:
        """Return the scope under binders of `names`, and their ranges. `bounds` are resolved."""
        scope, ranges = self, []
        for name, (low, high) in zip(names, bounds, strict=True):
            scope, bound_name = scope.open_name(name)
            ranges.append(IndexRange(bound_name, low, high))
        return scope, ranges

    def open_ranges(self, ranges: Sequence[IndexRange]) -> tuple[SymbolScope, list[IndexRange]]:
        return self.open_bounds([bounds.index for bounds in ranges], self.resolve_bounds(ranges))

    def resolve_bounds(self, ranges: Sequence[IndexRange]) -> ArrayBounds:
        return tuple((self.resolve_node(bounds.low), self.resolve_node(bounds.high)) for bounds in ranges)

    def resolve_lambda(self, function: Lambda) -> Lambda:
        scope, parameters = self, []
        for parameter in function.parameters:
            scope, bound_name = scope.open_name(parameter, is_integer=False)
            parameters.append(bound_name)
        return Lambda(tuple(parameters), scope.resolve_node(function.body))

    def resolve_node(self, node: Node) -> Node:
        match node:
            case tree.ForAll() | tree.Reduction():
                inner, index = self.open_name(node.index)
                low, high = self.resolve_node(node.low), self.resolve_node(node.high)
                return replace(node, index=index, low=low, high=high, body=inner.resolve_node(node.body))
            case tree.ForAllReal():
                inner, name = self.open_name(node.name, is_integer=False)
                return replace(node, name=name, body=inner.resolve_node(node.body))
            case Name() | Subscript() | tree.Call() if not _is_builtin_call(node):
                arguments = [self.resolve_node(child) for child in tree.get_children(node)]
                binding = self.bindings.get(node.name)
                if binding is None or len(binding.function.parameters) != len(arguments):
                    reject_node(node, f"has no value here; {suggest_name(node.name, self.bindings)}")
                return apply_lambda(binding.function, arguments)
        return tree.map_children(node, self.resolve_node)


def _is_builtin_call(node: Node) -> bool:
    return isinstance(node, tree.Call) and node.name in BUILTIN_ARITIES
