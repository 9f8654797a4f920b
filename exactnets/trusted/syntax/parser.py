"""The parser of expressions. From the lowest precedence to the highest:

a, b            (at the top level, "and")
a or b          a | b
a and b         a & b
not a           ~a
a <= b < c      with <, <=, >, >=, ==, =, !=
a + b - c
a * b / c
-a
a ^ b           a ** b, associating to the right
3, 0.1, 1e-30, true, name, name[a], name(a, b), (a), (a, b)

A number that touches a name or a bracket multiplies it: 2x is 2*x.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import NamedTuple, NoReturn

from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.rationals import parse_rational

from .tree import (
    NEGATED_OPERATORS,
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
    SourceSpan,
    Subscript,
    Sum,
    Tuple,
)

MAX_CHARACTERS = 5_000_000
MAX_NESTING = 200

_TOKEN_PATTERN = re.compile(
    r"(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"  # not the dots of 1..n
    r"|[A-Za-z_][A-Za-z_0-9]*"
    r'|"[^"]*"|\*\*|[<>=!:+]=|=>|\.\.|&&|\|\||\S'
)
_SYNONYMS = {
    "**": "^",
    "==": "=",
    "&": "and",
    "&&": "and",
    "|": "or",
    "||": "or",
    "~": "not",
    "\N{MINUS SIGN}": "-",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
}
_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _NEGATION, _POWER = range(1, 9)
_PRECEDENCE: dict[str, int] = {"or": _OR, "and": _AND, "+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_PRECEDENCE |= {"^": _POWER} | {str(operator): _COMPARISON for operator in NEGATED_OPERATORS}
_VARIADIC_TYPES: dict[int, type[Or | And | Sum | Product]] = {
    _OR: Or,
    _AND: And,
    _SUM: Sum,
    _PRODUCT: Product,
}


class Token(NamedTuple):
    """`text` is the token's canonical spelling, and `source[start:end]` is what was typed."""

    text: str
    start: int
    end: int


def is_number(text: str) -> bool:
    return text.isascii() and text.lstrip(".")[:1].isdigit()


def is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier() and text not in ("and", "or", "not")


def tokenize(source: str) -> list[Token]:
    """Return the tokens of `source`, and then an empty one. The `*` that 2x implies has the length 0."""
    tokens: list[Token] = []
    number_end = -1
    for match in _TOKEN_PATTERN.finditer(source):
        text, (start, end) = match[0], match.span()
        text = _SYNONYMS.get(text, text)
        if start == number_end and (text == "(" or is_name(text)):
            tokens.append(Token("*", start, start))
        tokens.append(Token(text, start, end))
        if match.lastgroup == "number":
            number_end = end
    return [*tokens, Token("", len(source), len(source))]


class ExpressionParser:
    """A precedence-climbing parser. `location` names the text in error messages."""

    def __init__(self, source: str, location: str, line_number: int = 0) -> None:
        check_limit(len(source), MAX_CHARACTERS, f"{location}: characters in an expression")
        self.source, self.location, self.line_number = source, location, line_number
        self.tokens = tokenize(source)
        self.position = self.depth = 0
        self._literals: dict[str, Fraction] = {}

    def peek(self, offset: int = 0) -> str:
        return self.tokens[min(self.position + offset, len(self.tokens) - 1)].text

    def accept(self, text: str) -> bool:
        """Consume the next token if it is `text`."""
        is_next = self.tokens[self.position].text == text
        self.position += is_next
        return is_next

    def expect(self, text: str) -> None:
        if not self.accept(text):
            self.raise_expected(quote_value(text))

    def raise_expected(self, expected: str) -> NoReturn:
        token = self.tokens[self.position]
        found = quote_value(token.text) if token.text else "the end"
        column = f"column {token.start + 1} of {quote_value(self.source)}"
        raise BadInput(f"{self.location}: {column}: expected {expected}, found {found}")

    def get_span(self, first_position: int) -> SourceSpan:
        """Return the span from the token at `first_position` to the last token that was consumed."""
        start, end = self.tokens[first_position].start, self.tokens[self.position - 1].end
        return SourceSpan(self.source, start, end, self.line_number)

    def parse_list(self, closing: str) -> tuple[Node, ...]:
        """Parse expressions with commas between them, and consume `closing`."""
        items = [self.parse_expression()]
        while self.accept(",") and self.peek() != closing:
            items.append(self.parse_expression())
        if self.peek() != closing:
            hint = f" or {quote_value(closing)}" if closing else ", such as * or 'and'"
            self.raise_expected(f"an operator{hint}")
        self.position += 1
        return tuple(items)

    def parse_call(self, start: int, name: str) -> Node:
        """Parse what follows `name(`."""
        return Call(name, self.parse_list(")"), span=self.get_span(start))

    def _parse_number(self) -> Number:
        start, text = self.position, self.peek()
        self.position += 1
        following = self.tokens[self.position]
        if following.text == "*" and following.start == following.end:
            earlier = (self.tokens[i].text for i in reversed(range(start)))
            operator = next((token for token in earlier if token not in ("+", "-")), "")
            if operator in ("/", "^"):
                self.position += 1
                readings = f"(a{operator}2)*x or a{operator}(2*x)"
                self.raise_expected(f"'*' or brackets, since a{operator}2x may be {readings}")
        if text not in self._literals:
            self._literals[text] = parse_rational(text, f"{self.location}: a number")
        return Number(self._literals[text], span=self.get_span(start))

    def parse_operand(self) -> Node:
        start, text = self.position, self.tokens[self.position].text
        if is_number(text):
            return self._parse_number()
        if text not in ("not", "-", "+", "(") and not is_name(text):
            self.raise_expected("a number, a name or '('")
        self.position += 1
        match text:
            case "not":
                return Not(self.parse_expression(_NOT), span=self.get_span(start))
            case "-":
                return Negation(self.parse_expression(_NEGATION), span=self.get_span(start))
            case "+":
                return self.parse_expression(_NEGATION)
            case "(":
                items = self.parse_list(")")
                return items[0] if len(items) == 1 else Tuple(items, span=self.get_span(start))
        if self.accept("("):
            return self.parse_call(start, text)
        if self.accept("["):
            return Subscript(text, self.parse_list("]"), span=self.get_span(start))
        if text.lower() in ("true", "false"):
            return Boolean(text.lower() == "true", span=self.get_span(start))
        return Name(text, span=self.get_span(start))

    def parse_expression(self, outer_precedence: int = 0) -> Node:
        """Parse the longest expression whose operators all have a precedence above `outer_precedence`."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            check_limit(self.depth, MAX_NESTING, f"{self.location}: levels of nesting")
        start, left = self.position, self.parse_operand()
        while (precedence := _PRECEDENCE.get(self.tokens[self.position].text, 0)) > outer_precedence:
            left = self._parse_chain(start, left, precedence)
        self.depth -= 1
        return left

    def _parse_chain(self, start: int, first: Node, precedence: int) -> Node:
        """Parse a run of operators of one precedence into one node, so that a long sum is not a deep tree."""
        operands, links = [first], list[Node]()
        while _PRECEDENCE.get(operator := self.tokens[self.position].text, 0) == precedence:
            operator_position = self.position
            self.position += 1
            operand = self.parse_expression(_NEGATION if operator == "^" else precedence)
            if operator == "-":
                operand = Negation(operand, span=self.get_span(operator_position))
            elif operator == "/":
                operand = Reciprocal(operand, span=self.get_span(start))
            elif operator in NEGATED_OPERATORS:
                links.append(Comparison(operator, operands[-1], operand, span=self.get_span(start)))
            operands.append(operand)
        span = self.get_span(start)
        if precedence == _COMPARISON:
            return links[0] if len(links) == 1 else And(tuple(links), span=span)
        if precedence == _POWER:
            return Power(operands[0], operands[1], span=span)
        return _VARIADIC_TYPES[precedence](tuple(operands), span=span)


def parse_expression(source: str, location: str) -> Node:
    """Parse a claim or a target. Commas at the top level mean "and"."""
    with limit_recursion(location):
        items = ExpressionParser(source, location).parse_list("")
    return items[0] if len(items) == 1 else And(items, span=SourceSpan(source, 0, len(source)))


@contextmanager
def limit_recursion(location: str) -> Iterator[None]:
    """Report a tree that is too deep for a recursive pass as bad input."""
    try:
        yield
    except RecursionError:
        raise BadInput(f"{location}: the expression is nested too deeply") from None
