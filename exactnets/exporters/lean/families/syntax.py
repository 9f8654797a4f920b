"""Resolved terms and formulas as values of `Expression` and `Formula` in checker/Syntax.lean."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import count

from exactnets.exporters.lean.terms import LeanUnsupportedError
from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.affine_terms import list_branches
from exactnets.trusted.vcgen.symbols import TRUE, SymbolTable

MAX_ARITY = 3  # of a symbol
MAX_INLINE_LENGTH = 160  # a longer term gets a declaration of its own

_FORMULA_CONSTRUCTORS = ("top", "bottom", "compare", "not", "connect", "all", "allReal")
_BINDERS = ("reduce", "witness", "realWitness", "all", "allReal")
_UNARY_OPERATORS = {"ceil_log2": "ceilLog2", "integer_part": "integerPart"} | {
    name: name for name in ("relu", "step", "floor", "abs")
}


@dataclass(frozen=True, eq=False)
class LeanSyntax:
    """An interned term or formula, so equal ones are identical.

    `number` is the value of a numeral, or the number of a symbol or of a bound name. `free_symbols` are the
    numbers of the symbols that it reads, and `text` is the Lean term.
    """

    constructor: str
    operator: str | None
    number: int | None
    children: tuple[LeanSyntax, ...]
    free_symbols: frozenset[int]
    text: str

    @property
    def is_formula(self) -> bool:
        return self.constructor in _FORMULA_CONSTRUCTORS


class SyntaxBuilder:
    """Builds `LeanSyntax`. `declarations` are the Lean definitions that the texts refer to."""

    def __init__(self) -> None:
        self.declarations: list[str] = []
        self.symbol_names: dict[int, str] = {}
        self._symbol_numbers: dict[tuple[str, bool], int] = {}
        self._interned: dict[object, LeanSyntax] = {}
        self._guards: dict[LeanSyntax, LeanSyntax] = {}
        self.top, self.zero, self.one = self.build("top"), self.build_number(0), self.build_number(1)

    def build(
        self, constructor: str, *children: LeanSyntax, operator: str | None = None, number: int | None = None
    ) -> LeanSyntax:
        key = constructor, operator, number, children
        if key not in self._interned:
            symbols = [child.free_symbols for child in children]
            if constructor in _BINDERS:
                symbols[-1] -= {number}
            elif number is not None and constructor != "number":
                symbols.append(frozenset([number]))
            type_name = "Formula" if constructor in _FORMULA_CONSTRUCTORS else "Expression"
            words = [f"{type_name}.{constructor}", *[f".{operator}"] * bool(operator)]
            words += [] if number is None else [f"(nat_lit {format_rational(number)})"]
            text = f"({' '.join([*words, *(child.text for child in children)])})"
            if len(text) > MAX_INLINE_LENGTH:
                name = f"syntax_{len(self.declarations)}"
                self.declarations.append(f"noncomputable def {name} : {type_name} := {text}")
                text = name
            free_symbols = frozenset[int]().union(*symbols)
            self._interned[key] = LeanSyntax(constructor, operator, number, children, free_symbols, text)
        return self._interned[key]

    def replace_children(self, syntax: LeanSyntax, *children: LeanSyntax) -> LeanSyntax:
        return self.build(syntax.constructor, *children, operator=syntax.operator, number=syntax.number)

    def build_number(self, value: Fraction | int) -> LeanSyntax:
        if value.denominator != 1:
            inverse = self.apply("inv", self.build_number(value.denominator))
            return self.apply("mul", self.build_number(value.numerator), inverse)
        magnitude = self.build("number", number=abs(value.numerator))
        return magnitude if value >= 0 else self.apply("neg", magnitude)

    def apply(self, operator: str, *operands: LeanSyntax) -> LeanSyntax:
        """Apply an arithmetic operator, a comparison or a connective."""
        if operator == "not":
            return self.build("not", *operands)
        if operator in ("le", "lt", "eq", "and", "or", "implies"):
            return self.build(
                "connect" if operands[0].is_formula else "compare", *operands, operator=operator
            )
        return self.build("unary" if len(operands) == 1 else "binary", *operands, operator=operator)

    def subtract(self, a: LeanSyntax, b: LeanSyntax) -> LeanSyntax:
        return self.apply("add", a, self.apply("neg", b))

    def connect(self, operator: str, operands: Sequence[LeanSyntax]) -> LeanSyntax:
        """Join `operands` by a connective, which associates to the right."""
        return reduce(lambda later, operand: self.apply(operator, operand, later), reversed(operands))

    def get_symbol_number(self, name: str, is_integer: bool) -> int:
        """The number is even if and only if the symbol is an integer."""
        key = name, is_integer
        number = self._symbol_numbers.setdefault(key, 2 * len(self._symbol_numbers) + (not is_integer))
        self.symbol_names[number] = name
        return number

    def find_bound_name(self, visible: Iterable[LeanSyntax], is_integer: bool) -> int:
        """Return the first number for a bound name that captures no symbol of the `visible` terms."""
        used = frozenset[int]().union(*(syntax.free_symbols for syntax in visible))
        numbers = (self.get_symbol_number(f"#{k}", is_integer) for k in count())
        return next(number for number in numbers if number not in used)

    def build_integer_guard(self, term: LeanSyntax) -> LeanSyntax:
        """Return a formula under which `term` is an integer, exactly as `Expression.integerGuard` does."""
        if term not in self._guards:
            self._guards[term] = self._build_new_guard(term)
        return self._guards[term]

    def _build_new_guard(self, term: LeanSyntax) -> LeanSyntax:
        def conjoin(*guards: LeanSyntax) -> LeanSyntax:
            return self.connect("and", [guard for guard in guards if guard is not self.top] or [self.top])

        match term.constructor, term.operator, term.children:
            case ("scalar" | "entry", _, _) if term.number is not None and term.number % 2 == 0:
                return self.top
            case "unary", "neg" | "relu" | "abs", (operand,):
                return self.build_integer_guard(operand)
            case "binary", "power", (base, exponent):
                return conjoin(self.build_integer_guard(base), self.apply("le", self.zero, exponent))
            case ("number" | "witness", _, _) | ("binary", "div", _):
                return self.top
            case "unary", operator, _ if operator != "inv":
                return self.top
            case "binary", _, (a, b) if b.operator != "inv":
                return conjoin(self.build_integer_guard(a), self.build_integer_guard(b))
            case "select", _, (_, a, b):
                return conjoin(self.build_integer_guard(a), self.build_integer_guard(b))
            case "reduce", _, (low, high, body):
                guard = self.build_integer_guard(body)
                return guard if guard is self.top else self.build("all", low, high, guard, number=term.number)
        return self.apply("eq", self.apply("floor", term), term)

    def is_integer(self, term: LeanSyntax) -> bool:
        return self.build_integer_guard(term) is self.top


type SyntaxBindings = Mapping[str, LeanSyntax]


class SyntaxTranslator:
    """Translates resolved nodes over `symbols`. A symbol with a definition is replaced by it.

    The result must have the structure that printer.py gives the node, since Lean's kernel compares the two.
    """

    def __init__(self, builder: SyntaxBuilder, symbols: SymbolTable) -> None:
        self.builder, self.symbols = builder, symbols
        self._definitions: dict[tuple[str, tuple[LeanSyntax, ...]], LeanSyntax] = {}

    def _translate_symbol(self, name: str, arguments: tuple[LeanSyntax, ...]) -> LeanSyntax:
        builder, symbol = self.builder, self.symbols[name]
        if symbol.definition is not None:
            if (name, arguments) not in self._definitions:
                bindings = dict(zip(symbol.definition.parameters, arguments, strict=True))
                self._definitions[name, arguments] = self.translate(symbol.definition.body, bindings)
            return self._definitions[name, arguments]
        number = builder.get_symbol_number(name, symbol.is_integer)
        if not arguments:
            return builder.build("scalar", number=number)
        if len(arguments) > MAX_ARITY:
            raise LeanUnsupportedError(f"{symbol.label} has more than {MAX_ARITY} indices or arguments")
        return builder.build(
            "entry", *arguments, *[builder.zero] * (MAX_ARITY - len(arguments)), number=number
        )

    def translate_body(
        self, name: str, body: tree.Node, bindings: SyntaxBindings, is_integer: bool = True
    ) -> tuple[int, LeanSyntax]:
        """Return the number that stands for the bound `name`, and `body` over it."""
        visible = (bindings[free] for free in tree.collect_free_names(body) - {name} if free in bindings)
        number = self.builder.find_bound_name(visible, is_integer)
        return number, self.translate(body, {**bindings, name: self.builder.build("scalar", number=number)})

    def _translate_call(self, name: str, arguments: Sequence[LeanSyntax]) -> LeanSyntax:
        builder, apply = self.builder, self.builder.apply
        match name, arguments:
            case "max" | "min" | "div", _:
                return reduce(lambda a, b: apply(name, a, b), arguments)
            case "ceil", [z]:
                return apply("neg", apply("floor", apply("neg", z)))
            case "mod", [a, b]:
                return builder.subtract(a, apply("mul", b, apply("div", a, b)))
            case "leaky_relu", [z, slope]:
                positive_part = apply("relu", z)
                return apply("add", positive_part, apply("mul", slope, builder.subtract(z, positive_part)))
            case _, [z] if name in _UNARY_OPERATORS:
                return apply(_UNARY_OPERATORS[name], z)
        raise LeanUnsupportedError(f"Lean has no definition of {name}")

    def translate(self, node: tree.Node, bindings: SyntaxBindings) -> LeanSyntax:
        builder, apply = self.builder, self.builder.apply

        def translate_all(nodes: Iterable[tree.Node]) -> tuple[LeanSyntax, ...]:
            return tuple(self.translate(child, bindings) for child in nodes)

        match node:
            case tree.Number(value):
                return builder.build_number(value)
            case tree.Boolean(truth):
                return builder.build("top" if truth else "bottom")
            case tree.Name(name) if name in bindings:
                return bindings[name]
            case tree.Name() | tree.Subscript():
                return self._translate_symbol(node.name, translate_all(tree.get_children(node)))
            case tree.Sum(operands) | tree.Product(operands):
                operator = "add" if isinstance(node, tree.Sum) else "mul"
                return reduce(lambda a, b: apply(operator, a, b), translate_all(operands))
            case tree.Negation() | tree.Reciprocal() | tree.Power() | tree.Not() | tree.Implication():
                operator = _NODE_OPERATORS[type(node)]
                return apply(operator, *translate_all(tree.get_children(node)))
            case tree.Call("piecewise"):
                branches, default = split_piecewise(node)
                result = self.translate(default, bindings)
                for term, condition in reversed(branches):
                    result = builder.build("select", *translate_all([condition, term]), result)
                return result
            case tree.Call(name, arguments):
                return self._translate_call(name, translate_all(arguments))
            case tree.Comparison(relation, left, right):
                sides = translate_all([right, left] if ">" in relation else [left, right])
                comparison = apply(_COMPARISON_OPERATORS[relation], *sides)
                return apply("not", comparison) if relation == "!=" else comparison
            case tree.And():
                return builder.connect("and", translate_all(tree.split_conjuncts(node)))
            case tree.Or(operands):
                return builder.connect("or", translate_all(operands))
            case tree.ForAllReal(name, body):
                number, formula = self.translate_body(name, body, bindings, is_integer=False)
                return builder.build("allReal", formula, number=number)
            case tree.ForAll() | tree.Reduction():
                number, inner = self.translate_body(node.index, node.body, bindings)
                children = *translate_all([node.low, node.high]), inner
                if isinstance(node, tree.ForAll):
                    return builder.build("all", *children, number=number)
                return builder.build("reduce", *children, operator=node.operator, number=number)
        raise LeanUnsupportedError("it has a tuple where a term is needed")


_NODE_OPERATORS: dict[type, str] = {
    tree.Negation: "neg",
    tree.Reciprocal: "inv",
    tree.Power: "power",
    tree.Not: "not",
    tree.Implication: "implies",
}
_COMPARISON_OPERATORS = {"<=": "le", ">=": "le", "<": "lt", ">": "lt", "=": "eq", "!=": "eq"}


def split_piecewise(node: tree.Call) -> tuple[list[tuple[tree.Node, tree.Node]], tree.Node]:
    """Return the pairs (value, condition) of a `piecewise`, and the value where none of them applies."""
    branches = list_branches(node)
    return (
        (branches[:-1], branches[-1][0]) if branches[-1][1] == TRUE else (branches, tree.Number(Fraction(0)))
    )
