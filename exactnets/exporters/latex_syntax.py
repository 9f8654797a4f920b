"""Format text, numbers and syntax trees as LaTeX. Formulas are inline, so that lines can break."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from fractions import Fraction
from itertools import batched
from typing import assert_never

from exactnets.api.formatting import escape_unprintable
from exactnets.importers.ambiguity import get_chain_links
from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.syntax.parser import limit_recursion, parse_expression
from exactnets.trusted.syntax.tree import (
    And,
    Boolean,
    Call,
    Comparison,
    ForAll,
    ForAllReal,
    Implication,
    Name,
    Negation,
    Node,
    Not,
    Number,
    Or,
    Power,
    Product,
    Reciprocal,
    Reduction,
    Subscript,
    Sum,
    Tuple,
    normalize_connective,
)

from .circuit_printer import OutputLanguage, Summands

MAX_FRACTION_DIGITS = 30  # in a numerator or a denominator; a longer number is broken across lines

RELATIONS = {"=": "=", ">=": r"\ge", ">": ">", "<=": r"\le", "<": "<", "!=": r"\ne"}
GREEK_LETTERS = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "eta", "theta", "kappa", "lambda", "mu"),
    *("nu", "xi", "pi", "rho", "sigma", "tau", "phi", "psi", "omega"),
)
_ESCAPES = {c: f"\\{c}" for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    '"': r"\texttt{\char34}",
    "`": "{`}",
    "-": "{-}",
}


def _escape_word(word: str) -> str:
    """Escape `word`, and allow a line break after every 40 characters."""
    glyphs = [_ESCAPES.get(c, c) if c.isascii() else f"(U+{ord(c):04X})" for c in word]
    return "\\allowbreak{}%\n".join(map("".join, batched(glyphs, 40, strict=False)))


def escape_text(text: str) -> str:
    """Escape `text` for LaTeX. pdflatex lacks most Unicode glyphs, so those are written as code points."""
    words = map(_escape_word, escape_unprintable(text).split())
    return "\n".join(map(" ".join, batched(words, 14, strict=False)))


def format_paragraphs(sentences: Iterable[str]) -> Iterator[str]:
    """Yield `sentences` as paragraphs. A long sentence is split over several, and never truncated."""
    for sentence in sentences:
        lines = escape_text(sentence).split("\n")
        yield from ("\n".join(lines[i : i + 200]) for i in range(0, len(lines), 200))


def format_symbol(name: str) -> str:
    """Return a variable's name in math mode: x1 with a subscript, delta as a Greek letter, others as text."""
    if name in GREEK_LETTERS:
        return f"{{\\{name}}}"
    if match := re.fullmatch(r"([A-Za-z])([0-9]+(?:_[0-9]+)?)?(\[[0-9]+\])?", name):
        letter, index, token = match.groups("")
        return letter + (f"_{{{index.replace('_', ',')}}}" if index else "") + token
    return rf"\text{{\itshape {escape_text(name)}}}"


def _allow_line_breaks(digits: str) -> str:
    return "\\allowbreak\n".join(re.findall(".{1,20}", digits))


def _format_magnitude(value: Fraction) -> str:
    numerator, denominator = format_rational(abs(value.numerator)), format_rational(value.denominator)
    if max(len(numerator), len(denominator)) <= MAX_FRACTION_DIGITS:
        return numerator if denominator == "1" else rf"\frac{{{numerator}}}{{{denominator}}}"
    numerator, denominator = _allow_line_breaks(numerator), _allow_line_breaks(denominator)
    return numerator if denominator == "1" else f"({numerator}/{denominator})"


def format_sum(terms: Summands) -> str:
    parts = []
    for c, factors in terms:
        size = "" if abs(c) == 1 and factors else _format_magnitude(c)
        parts.append(f"{'-' if c < 0 else '+'} {size} " + r" \cdot ".join(factors))
    lines = [" ".join(parts[i : i + 6]) for i in range(0, len(parts), 6)]
    return re.sub(" +", " ", "\n".join(lines)).removeprefix("+ ").strip() or "0"


LATEX = OutputLanguage(
    name=format_symbol,
    use=lambda name, v, kind: name,
    symbol=format_symbol,
    sum=format_sum,
    quotient="({}) / ({})",
    comparisons={relation: f"${{}} {sign} {{}}$" for relation, sign in RELATIONS.items()},
    definitions={
        GateKind.LINEAR: "${name} = {z}$",
        GateKind.PRODUCT: "${name} = {z}$",
        GateKind.RELU: r"${name} = \operatorname{{relu}}({z})$",
        GateKind.STEP: r"${name} = \mathbf{{1}}[{z} \ge 0]$",
        GateKind.FLOOR: r"${name} = \lfloor {z} \rfloor$",
        "smooth": r"${name} = \varphi({z})$",
    },
)


class Precedence(IntEnum):
    FORMULA, OR, AND, NOT, COMPARISON, SUM, PRODUCT, FACTOR, ATOM = range(9)


type FormattedMath = tuple[str, Precedence]

_DELIMITERS = {
    "abs": (r"\lvert", r"\rvert"),
    "floor": (r"\lfloor", r"\rfloor"),
    "ceil": (r"\lceil", r"\rceil"),
    "ceiling": (r"\lceil", r"\rceil"),
    "sqrt": (r"\sqrt{", "}"),
}


def _format_literal(number: Number) -> FormattedMath:
    """Return the digits as they were typed, or the exact value if the number has no source text."""
    digits, _, exponent = number.span.source[number.span.start : number.span.end].lower().partition("e")
    if not digits:
        is_natural = number.value >= 0 and number.value.denominator == 1
        return format_sum([(number.value, [])]), Precedence.ATOM if is_natural else Precedence.SUM
    mantissa = _allow_line_breaks(digits)
    return rf"({mantissa} \cdot 10^{{{exponent}}})" if exponent else mantissa, Precedence.ATOM


class MathFormatter:
    """Formats syntax trees in math mode. A subclass may choose the notation for names and products."""

    def format_node(self, node: Node, min_precedence: Precedence = Precedence.FORMULA) -> str:
        """Return `node` in math mode, in brackets if its precedence is below `min_precedence`."""
        text, precedence = self._format_with_precedence(node)
        return text if precedence >= min_precedence else f"({text})"

    def format_list(self, nodes: Iterable[Node]) -> str:
        return ", ".join(map(self.format_node, nodes))

    def format_reference(self, name: str, indices: Sequence[Node] = ()) -> str:
        """Return the scalar `name`, or the entry of the array `name` at `indices`."""
        return format_symbol(name) + f"[{self.format_list(indices)}]" * bool(indices)

    def format_membership(self, index: str, low: Node, high: Node) -> str:
        bounds = rf"\{{{self.format_node(low)}, \dots, {self.format_node(high)}\}}"
        return rf"{self.format_reference(index)} \in {bounds}"

    def _join_factors(self, factors: Sequence[str]) -> str:
        return r" \cdot ".join(factors)

    def _format_factors(self, factors: Sequence[Node]) -> str:
        if len(factors) <= 1:
            return self.format_node(factors[0]) if factors else "1"
        first_precedence = Precedence.SUM if isinstance(factors[0], Negation) else Precedence.FACTOR
        others = [self.format_node(factor, Precedence.FACTOR) for factor in factors[1:]]
        return self._join_factors([self.format_node(factors[0], first_precedence), *others])

    def _format_product(self, operands: Sequence[Node]) -> str:
        numerator = self._format_factors([node for node in operands if not isinstance(node, Reciprocal)])
        divisors = [node.operand for node in operands if isinstance(node, Reciprocal)]
        return rf"\frac{{{numerator}}}{{{self._format_factors(divisors)}}}" if divisors else numerator

    def _format_chain(self, links: Sequence[Comparison]) -> str:
        tail = [
            f"{RELATIONS[link.operator]} {self.format_node(link.right, Precedence.SUM)}" for link in links
        ]
        return " ".join([self.format_node(links[0].left, Precedence.SUM), *tail])

    def _format_cases(self, branches: Sequence[Tuple]) -> str:
        """Return a Piecewise as a cases environment. The first true condition applies, hence "else if".

        The closing brace keeps the text that follows from reading as part of a condition.
        """
        rows: list[str] = []
        for value, condition in (branch.operands for branch in branches):
            keyword = "else if" if rows else "if"
            guard = (
                r"\text{otherwise}"
                if condition == Boolean(True)
                else rf"\text{{{keyword} }} {self.format_node(condition)}"
            )
            rows.append(f"{self.format_node(value)} & {guard}")
        return "\\left.\\begin{cases}\n" + " \\\\\n".join(rows) + "\n\\end{cases}\\right\\}"

    def _format_call(self, call: Call) -> FormattedMath:
        branches = [node for node in call.arguments if isinstance(node, Tuple) and len(node.operands) == 2]
        match call.function, call.arguments:
            case "implies", (condition, consequence):
                return self._format_with_precedence(Implication(condition, consequence))
            case "piecewise", arguments if len(branches) == len(arguments):
                return self._format_cases(branches), Precedence.ATOM
            case function, (argument,) if function in _DELIMITERS:
                return f" {self.format_node(argument)} ".join(_DELIMITERS[function]), Precedence.ATOM
        if (connective := normalize_connective(call)) is not call:
            return self._format_with_precedence(connective)
        name = escape_text(call.name)
        operator = rf"\operatorname{{{name}}}" if len(call.name) > 1 else name
        return f"{operator}({self.format_list(call.arguments)})", Precedence.ATOM

    def _format_reduction(self, node: Reduction) -> FormattedMath:
        index, body = self.format_reference(node.index), self.format_node(node.body, Precedence.PRODUCT)
        low, high = self.format_node(node.low), self.format_node(node.high)
        if node.operator in ("max", "min"):
            return rf"\{node.operator}_{{{low} \le {index} \le {high}}} {body}", Precedence.SUM
        return rf"\{node.operator}_{{{index} = {low}}}^{{{high}}} {body}", Precedence.PRODUCT

    def _format_with_precedence(self, node: Node) -> FormattedMath:
        format_node = self.format_node
        match node:
            case Number():
                return _format_literal(node)
            case Boolean(truth):
                return r"\text{true}" if truth else r"\text{false}", Precedence.ATOM
            case Name(name):
                return self.format_reference(name), Precedence.ATOM
            case Subscript(name, indices):
                return self.format_reference(name, indices), Precedence.ATOM
            case Call():
                return self._format_call(node)
            case Tuple(operands):
                return f"({self.format_list(operands)})", Precedence.ATOM
            case Negation(operand):
                return f"-{format_node(operand, Precedence.PRODUCT)}", Precedence.SUM
            case Sum(operands):
                terms = [
                    format_node(term)
                    if isinstance(term, Negation)
                    else f"+ {format_node(term, Precedence.PRODUCT)}"
                    for term in operands
                ]
                return "\n".join(terms).removeprefix("+ "), Precedence.SUM
            case Product(operands):
                return self._format_product(operands), Precedence.PRODUCT
            case Reciprocal():
                return self._format_product([node]), Precedence.PRODUCT
            case Power(base, exponent):
                return (
                    f"{{{format_node(base, Precedence.ATOM)}}}^{{{format_node(exponent)}}}",
                    Precedence.FACTOR,
                )
            case Comparison():
                return self._format_chain([node]), Precedence.COMPARISON
            case Not(operand):
                return rf"\lnot {format_node(operand, Precedence.ATOM)}", Precedence.NOT
            case And(operands):
                if links := get_chain_links(node):
                    return self._format_chain(links), Precedence.COMPARISON
                return " \\land\n".join(
                    format_node(part, Precedence.NOT) for part in operands
                ), Precedence.AND
            case Or(operands):
                return " \\lor\n".join(format_node(part, Precedence.NOT) for part in operands), Precedence.OR
            case Implication(condition, consequence):
                sides = (format_node(side, Precedence.OR) for side in (condition, consequence))
                return r" \Rightarrow ".join(sides), Precedence.FORMULA
            case ForAll(index, low, high, body):
                return (
                    rf"\forall {self.format_membership(index, low, high)}\colon {format_node(body)}",
                    Precedence.FORMULA,
                )
            case ForAllReal(name, body):
                membership = rf"{self.format_reference(name)} \in \mathbb{{R}}"
                return rf"\forall {membership}\colon {format_node(body)}", Precedence.FORMULA
            case Reduction():
                return self._format_reduction(node)
            case _:
                assert_never(node)


def format_claim(source: str) -> str:
    """Return text in the claim language as inline math, with one formula for each conjunct."""
    tree, formatter = parse_expression(source, "latex"), MathFormatter()
    with limit_recursion("latex"):
        if isinstance(tree, And) and not get_chain_links(tree):
            return " and\n".join(f"${formatter.format_node(part, Precedence.NOT)}$" for part in tree.operands)
        return f"${formatter.format_node(tree)}$"
