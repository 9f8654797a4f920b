"""Convert claims and targets, given as sympy expressions or as text, to syntax trees and to stored text."""

import sys
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, NoReturn, TypeGuard

from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.rationals import MAX_BITS, parse_rational
from exactnets.trusted.syntax.definitions import DEFINED_FUNCTIONS
from exactnets.trusted.syntax.lowering import ELEMENTARY_FUNCTIONS
from exactnets.trusted.syntax.parser import MAX_CHARACTERS, is_name, limit_recursion
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.syntax.tree import (
    And,
    Boolean,
    Call,
    Comparison,
    Name,
    Negation,
    Node,
    Not,
    Number,
    Or,
    Power,
    Product,
    Reciprocal,
    Subscript,
    Sum,
    Tuple,
    get_children,
    iterate_nodes,
)

from .ambiguity import join_claims, normalize_characters, parse_unambiguous, require_unambiguous_text

if TYPE_CHECKING:
    from sympy import Basic

_ZERO, _HALF, _ONE, _FIVE = (Number(Fraction(value)) for value in ("0", "1/2", "1", "5"))
_CONSTANTS: dict[str, Node] = {
    "BooleanTrue": Boolean(True),
    "BooleanFalse": Boolean(False),
    "Pi": Name("pi"),
    "Exp1": Call("exp", (_ONE,)),
    "GoldenRatio": Product((_HALF, Sum((_ONE, Power(_FIVE, _HALF))))),
    "Infinity": Name("oo"),
    "NegativeInfinity": Negation(Name("oo")),
}
_SHARED_FUNCTIONS = {"max", "min", "abs", "floor", "implies", *ELEMENTARY_FUNCTIONS, *DEFINED_FUNCTIONS}
_FUNCTIONS_NOT_IN_SYMPY = ("relu", "step", "sigmoid")  # written as Function("relu")
_CONSTANT_NAMES = ("true", "false", "pi", "e", "oo", "inf")  # an undeclared symbol would be read as these
_COMMON_ASSUMPTIONS = ("integer", "positive", "negative", "nonnegative", "nonpositive", "nonzero", "rational")


class DeclaredSymbols(NamedTuple):
    """The declared variables by domain, and the functions that may be called beside the built-in ones."""

    integers: Collection[str] = ()
    reals: Collection[str] = ()
    functions: Collection[str] = ()
    positive: Collection[str] = ()


TARGET_SYMBOLS = DeclaredSymbols(integers=("t", "T"), positive=("t", "T"))  # the token index and the length


def is_sympy(value: object) -> TypeGuard[Basic]:
    """Return whether `value` is a sympy object, without importing sympy."""
    return "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Basic)


def _is_formula(expression: Basic) -> bool:
    from sympy import Piecewise
    from sympy.logic import boolalg

    if isinstance(expression, Piecewise):
        return any(_is_formula(branch.expr) for branch in expression.args)
    return isinstance(expression, boolalg.Boolean) and not expression.is_Symbol


def _read_float(number: Basic, location: str) -> Fraction:
    """Return the shortest decimal that rounds to the sympy Float `number` at its own precision.

    That is the decimal that was typed, if the Float can tell it from its neighbours. sympy's own printer
    drops digits, and so shows 0.9999999999999999 as 1.
    """
    from mpmath.libmp import from_str, round_nearest, to_str

    _, _, exponent, mantissa_bits = number._mpf_
    check_limit(abs(exponent) + mantissa_bits, MAX_BITS, f"{location}: bits in a number")
    max_digits = number._prec // 3 + 2  # always enough to round-trip
    # Bisection, since a Float may have thousands of digits. Whatever it finds round-trips.
    low, high = 1, max_digits
    while low < high:
        middle = (low + high) // 2
        if from_str(to_str(number._mpf_, middle), number._prec, round_nearest) == number._mpf_:
            high = middle
        else:
            low = middle + 1
    return parse_rational(Decimal(to_str(number._mpf_, high)), location)


class _SympyConverter:
    """Converts a sympy expression to a syntax tree with the same meaning."""

    def __init__(self, symbols: DeclaredSymbols, location: str) -> None:
        self.symbols, self.location = symbols, location
        self._sizes: dict[
            int, tuple[Node, int]
        ] = {}  # the reference to a node keeps its id from being reused

    def _reject_expression(self, expression: Basic, reason: str) -> NoReturn:
        raise BadInput(f"{self.location}: {quote_value(str(expression))} {reason}")

    def _is_declared(self, name: str) -> bool:
        return name in self.symbols.integers or name in self.symbols.reals

    def _read_name(self, symbol: Basic, assumptions: Mapping[str, bool]) -> str:
        name = str(symbol.name)
        is_constant = name.lower() in _CONSTANT_NAMES and not self._is_declared(name)
        if symbol.is_Dummy or not is_name(name) or is_constant:
            raise BadInput(f"{self.location}: the symbol {quote_value(name)} is not a variable")
        self._check_assumptions(symbol, name, assumptions)
        return name

    def _check_assumptions(self, symbol: Basic, name: str, assumptions: Mapping[str, bool]) -> None:
        """sympy has simplified under a symbol's `assumptions`, so each must hold for the variable `name`."""
        from sympy import Symbol

        domain = {"integer": name in self.symbols.integers, "positive": name in self.symbols.positive}
        implied = Symbol("v", real=True, **{fact: True for fact in domain if domain[fact]}).assumptions0
        if unfounded := {fact for fact, value in assumptions.items() if implied.get(fact) != value}:
            common = (fact for fact in _COMMON_ASSUMPTIONS if fact in unfounded and assumptions[fact])
            fact = next(common, min(unfounded))
            remedy = (
                "list it under integers" if fact == "integer" else "use a plain symbol, and state the bound"
            )
            self._reject_expression(
                symbol,
                f"is declared {fact}={assumptions[fact]}, so sympy may have dropped part of the formula; "
                f"{remedy}",
            )

    def _convert_reduction(self, expression: Basic) -> Node:
        """Convert a Sum or a Product. In sympy, limits a > b + 1 remove the terms from b + 1 to a - 1."""
        from sympy import Dummy

        function, (*inner_limits, (index, first, last)) = type(expression).__name__, expression.limits
        symbols = self.symbols._replace(integers=[*self.symbols.integers, str(index)])
        inner = _SympyConverter(symbols, self.location)
        term = expression.func(expression.function, *inner_limits) if inner_limits else expression.function
        body, index_name = inner.convert_expression(term), inner.convert_expression(index)

        def build_reduction(low: Basic, high: Basic) -> Call:
            return Call(function, (body, Tuple((index_name, *self._convert_all((low, high))))))

        t = 1 + Dummy(nonnegative=True)
        token_values = {"t": t, "T": t + Dummy(nonnegative=True)}
        length = last - first + 1
        if length.xreplace({s: token_values.get(s.name, s) for s in length.free_symbols}).is_nonnegative:
            return build_reduction(first, last)
        forward, backward = build_reduction(first, last), build_reduction(last + 1, first - 1)
        if function == "Sum":
            return self._limit_size(Sum((forward, Negation(backward))))
        return self._limit_size(Product((forward, Reciprocal(backward))))

    def _count_nodes(self, node: Node) -> int:
        if id(node) not in self._sizes:
            self._sizes[id(node)] = node, 1 + sum(map(self._count_nodes, get_children(node)))
        return self._sizes[id(node)][1]

    def _limit_size(self, node: Node) -> Node:
        """Return `node`, unless its shared subtrees would make its printed text too long."""
        check_limit(self._count_nodes(node), MAX_CHARACTERS, f"{self.location}: characters in an expression")
        return node

    def _build_if_then_else(self, condition: Node, then: Node, otherwise: Node) -> Node:
        return self._limit_size(Or((And((condition, then)), And((Not(condition), otherwise)))))

    def _build_xor(self, left: Node, right: Node) -> Node:
        return self._build_if_then_else(left, Not(right), right)

    def _build_equivalence(self, operands: Sequence[Node]) -> Node:
        return And(tuple(self._build_if_then_else(a, b, Not(b)) for a, b in pairwise(operands)))

    def _convert_piecewise(self, expression: Basic) -> Node:
        branches = [self._convert_all(branch.args) for branch in expression.args]
        if not _is_formula(expression):
            return Call("Piecewise", tuple(map(Tuple, branches)))
        *earlier, (formula, last_condition) = branches
        if last_condition != Boolean(True):
            self._reject_expression(
                expression, "is a Piecewise of formulas, so its last condition must be True"
            )
        for value, condition in reversed(earlier):
            formula = self._build_if_then_else(condition, value, formula)
        return formula

    def _convert_relation(self, relation: Basic) -> Node:
        left, right = self._convert_all(relation.args)
        if relation.rel_op in ("==", "!=") and any(map(_is_formula, relation.args)):
            return (
                self._build_equivalence((left, right))
                if relation.rel_op == "=="
                else self._build_xor(left, right)
            )
        return Comparison("=" if relation.rel_op == "==" else relation.rel_op, left, right)

    def _convert_product(self, expression: Basic) -> Node:
        match factors := self._convert_all(expression.args):
            case Number(coefficient), first, *others if coefficient < 0:
                magnitude = () if coefficient == -1 else (Number(-coefficient),)
                return Negation(Product((*magnitude, first, *others)) if magnitude or others else first)
        return Product(factors)

    def _convert_all(self, expressions: Sequence[Basic]) -> tuple[Node, ...]:
        return tuple(map(self.convert_expression, expressions))

    def convert_expression(self, expression: Basic) -> Node:
        from sympy.core.function import AppliedUndef

        class_name, arguments = type(expression).__name__, expression.args
        unsupported = f"uses {class_name}, which exactnets does not read"
        if isinstance(expression, AppliedUndef):
            is_network = not {class_name, class_name.rstrip("0123456789")}.isdisjoint(self.symbols.functions)
            if not (
                is_name(class_name) and arguments and (is_network or class_name in _FUNCTIONS_NOT_IN_SYMPY)
            ):
                self._reject_expression(
                    expression, f"uses {quote_value(class_name)}, which exactnets does not read"
                )
            self._check_assumptions(expression, class_name, expression.func.default_assumptions)
            return Call(class_name, self._convert_all(arguments))
        if not type(expression).__module__.startswith("sympy."):
            self._reject_expression(expression, unsupported)
        if constant := _CONSTANTS.get(class_name):
            if self._is_declared(name := format_node(constant).lstrip("-")):
                reason = f"is sympy's constant, but {name} is a variable; rename the variable"
                self._reject_expression(expression, reason)
            return constant
        if expression.is_Symbol:
            return Name(self._read_name(expression, expression.assumptions0))
        if getattr(expression, "is_Rational", False):
            return Number(parse_rational(expression, self.location))
        if getattr(expression, "is_Float", False):
            return Number(_read_float(expression, self.location))
        if getattr(expression, "is_Relational", False):
            return self._convert_relation(expression)
        match class_name:
            case "Indexed" if len(expression.indices) == 1:
                name = self._read_name(expression.base.label, expression.assumptions0)
                return Subscript(name, self._convert_all(expression.indices))
            case "Add":
                return Sum(self._convert_all(arguments))
            case "Mul":
                return self._convert_product(expression)
            case "Pow":
                return Power(
                    self.convert_expression(expression.base), self.convert_expression(expression.exp)
                )
            case "And":
                return And(self._convert_all(arguments))
            case "Or":
                return Or(self._convert_all(arguments))
            case "Not":
                return Not(self.convert_expression(arguments[0]))
            case "ITE":
                return self._build_if_then_else(*self._convert_all(arguments))
            case "Xor":
                return reduce(self._build_xor, self._convert_all(arguments))
            case "Equivalent":
                return self._build_equivalence(self._convert_all(arguments))
            case "Piecewise":
                return self._convert_piecewise(expression)
            case "Contains" if type(arguments[1]).__name__ in ("Interval", "FiniteSet", "Union", "Reals"):
                return self.convert_expression(arguments[1].as_relational(arguments[0]))
            case "Sum" | "Product":
                return self._convert_reduction(expression)
            case "re" | "conjugate" | "UnevaluatedExpr" | "Idx":  # the identity on real numbers
                return self.convert_expression(arguments[0])
            case "im":  # 0 wherever its argument is defined
                return Product((_ZERO, self.convert_expression(arguments[0])))
            case "Tuple" if arguments:
                return Tuple(self._convert_all(arguments))
        if class_name.lower() not in _SHARED_FUNCTIONS:
            self._reject_expression(expression, unsupported)
        return Call(class_name, self._convert_all(arguments))


def to_expression_tree(value: object, location: str, symbols: DeclaredSymbols = TARGET_SYMBOLS) -> Node:
    """Return the syntax tree of unambiguous text, a sympy expression, a number or a truth value."""
    if isinstance(value, str):
        return parse_unambiguous(value, location, {*symbols.integers, *symbols.reals, *symbols.functions})
    if isinstance(value, bool):
        return Boolean(value)
    if is_sympy(value):
        with limit_recursion(location):
            return _SympyConverter(symbols, location).convert_expression(value)
    return Number(parse_rational(value, location))


def get_stored_text(value: object, tree: Node, location: str) -> str:
    """Return what a certificate stores for `value`: text as it was typed, or else `tree` printed."""
    with limit_recursion(location):
        return normalize_characters(value) if isinstance(value, str) else format_node(tree)


def to_expression_text(value: object, location: str, symbols: DeclaredSymbols = TARGET_SYMBOLS) -> str:
    """Return the text for a certificate to store, for any `value` that `to_expression_tree` takes."""
    return get_stored_text(value, to_expression_tree(value, location, symbols), location)


def _locate_items(items: Sequence[object], location: str) -> list[tuple[object, str]]:
    return [
        (item, f"{location}[{index}]" if len(items) > 1 else location) for index, item in enumerate(items)
    ]


def to_claim_tree(value: object, location: str, symbols: DeclaredSymbols | None = None) -> Node:
    """Return the syntax tree of a claim, or of the conjunction of a list of claims.

    A bare truth value is rejected: Python or sympy has evaluated the comparison that the user meant.
    """
    if isinstance(value, list | tuple):
        conjuncts = tuple(to_claim_tree(*item, symbols) for item in _locate_items(value, location))
        return And(conjuncts) if conjuncts else Boolean(True)
    if isinstance(value, bool):
        raise BadInput(
            f"{location} is Python's {value}, which is not a claim; "
            "write Eq(a, b) for a == b, Ne(a, b) for a != b"
        )
    if is_sympy(value) and type(value).__name__ in ("BooleanTrue", "BooleanFalse"):
        raise BadInput(
            f"{location} is {value}: sympy has decided it already; use plain symbols, or write it as text"
        )
    tree = to_expression_tree(value, location, symbols or DeclaredSymbols())
    for node in iterate_nodes(tree):
        if isinstance(node, Call) and node.function in ELEMENTARY_FUNCTIONS:
            raise BadInput(
                f"{location}: {node.name} is not allowed in a claim, which is decided exactly; "
                "for the distance from such a formula, use measure.error, or `measure --error`"
            )
    return tree


def to_claim_text(value: object, location: str, symbols: DeclaredSymbols | None = None) -> str:
    """Return the text for a certificate to store, for any `value` that `to_claim_tree` takes."""
    if isinstance(value, list | tuple):
        return join_claims(
            [to_claim_text(*item, symbols) for item in _locate_items(value, location)], location
        )
    return get_stored_text(value, to_claim_tree(value, location, symbols), location)


def to_implication_texts(
    assume: object, show: object, locations: tuple[str, str], symbols: DeclaredSymbols
) -> tuple[str, str]:
    """Return the stored texts of an assumption and a conclusion. `assume` may be True or an empty list."""

    def is_empty(value: object) -> bool:
        return isinstance(value, list | tuple) and all(map(is_empty, value))

    if is_empty(show):
        raise BadInput(f"{locations[1]} shows nothing: expected at least one formula, found an empty list")
    assumption = to_claim_text([] if assume is True else assume, locations[0], symbols)
    return assumption, to_claim_text(show, locations[1], symbols)


def declare_variables(integers: object, reals: object, functions: Collection[str]) -> DeclaredSymbols:
    """Return the table of a claim's extra variables.

    Each of `integers` and `reals` is a symbol, a string of names separated by commas or spaces, or a list of
    those.
    """

    def list_names(value: object, domain: str) -> list[str]:
        if isinstance(value, str):
            return value.replace(",", " ").split()
        if isinstance(value, list | tuple):
            return [name for item in value for name in list_names(item, domain)]
        if not (is_sympy(value) and value.is_Symbol):
            raise BadInput(f"{domain} takes names or symbols, but has {quote_value(value)}")
        return [to_expression_text(value, domain, DeclaredSymbols(**{domain: [value.name]}))]

    return DeclaredSymbols(list_names(integers, "integers"), list_names(reals, "reals"), functions)


def convert_sympy_parameter(value: object, name: str) -> object:
    """Return the parameter `name` with each sympy expression as text. A target's text must be unambiguous."""
    is_target = name in ("target", "targets")
    if isinstance(value, str) and is_target:
        return require_unambiguous_text(value, name)
    may_change = is_target or "sympy" in sys.modules
    if may_change and isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return [convert_sympy_parameter(item, name) for item in value]
    if is_sympy(value) and not hasattr(value, "tolist"):
        return to_expression_text(value, name)
    return value
