"""The grammar of one line of a family: the expressions of claims, with quantifiers and reductions."""

from typing import NoReturn

from exactnets.trusted.base.errors import quote_value
from exactnets.trusted.syntax.parser import ExpressionParser, is_name
from exactnets.trusted.syntax.tree import (
    And,
    Call,
    ForAll,
    ForAllReal,
    Implication,
    Node,
    Reduction,
    ReductionOperator,
    SourceSpan,
)

from .program import IndexRange, raise_at

_REDUCTION_OPERATORS: dict[str, ReductionOperator] = {
    "sum": "sum",
    "prod": "prod",
    "max": "max",
    "min": "min",
}


class LineParser(ExpressionParser):
    def __init__(self, source: str, line_number: int = 0) -> None:
        super().__init__(source, f"line {line_number}" if line_number > 0 else "a formula", line_number)

    def raise_error(self, message: str) -> NoReturn:
        """Raise `message` at the next token."""
        token = self.tokens[self.position]
        raise_at(SourceSpan(self.source, token.start, token.end, self.line_number), message)

    def raise_expected(self, expected: str) -> NoReturn:
        found = quote_value(self.peek()) if self.peek() else "the end of the line"
        self.raise_error(f"expected {expected}, found {found}")

    def expect_end(self) -> None:
        if self.peek():
            self.raise_expected("an operator or the end of the line")

    def parse_name(self) -> str:
        name = self.peek()
        if not is_name(name):
            self.raise_expected("a name")
        self.position += 1
        return name

    def parse_names(self) -> tuple[str, ...]:
        names = [self.parse_name()]
        while self.accept(","):
            names.append(self.parse_name())
        return tuple(names)

    def parse_bounds(self, index: str) -> IndexRange:
        """Parse `LOW .. HIGH`."""
        low = self.parse_expression()
        self.expect("..")
        return IndexRange(index, low, self.parse_expression())

    def parse_range(self) -> IndexRange:
        """Parse `NAME in LOW .. HIGH`."""
        index = self.parse_name()
        self.expect("in")
        return self.parse_bounds(index)

    def parse_terms(self) -> tuple[Node, ...]:
        """Parse expressions with commas between them. A trailing comma is allowed."""
        terms = [self.parse_expression()]
        while self.accept(",") and self.peek() not in ("", "=>"):
            if self.peek() == "for":
                self.raise_error("a `for` must begin a formula or follow =>, so put it on a line of its own")
            terms.append(self.parse_expression())
        return tuple(terms)

    def parse_call(self, start: int, name: str) -> Node:
        arguments = [self.parse_expression()]
        if name.lower() in _REDUCTION_OPERATORS and self.accept("for"):
            bounds = self.parse_range()
            self.expect(")")
            operator, span = _REDUCTION_OPERATORS[name.lower()], self.get_span(start)
            return Reduction(operator, bounds.index, bounds.low, bounds.high, arguments[0], span=span)
        while self.accept(",") and self.peek() != ")":
            arguments.append(self.parse_expression())
        if not self.accept(")"):
            self.raise_expected("an operator or ')'")
        return Call(name, tuple(arguments), span=self.get_span(start))

    def parse_formula(self) -> Node:
        """Parse a condition, `CONDITION => FORMULA`, or a formula under a quantifier."""
        start = self.position
        if not self.accept("for"):
            return self._parse_consequence(start, self.parse_terms())
        if self.accept("real"):
            names = self.parse_names()
            self.expect(":")
            formula = self.parse_formula()
            for name in reversed(names):
                formula = ForAllReal(name, formula, span=self.get_span(start))
            return formula
        bounds = self.parse_range()
        self.expect(":")
        return ForAll(bounds.index, bounds.low, bounds.high, self.parse_formula(), span=self.get_span(start))

    def _parse_consequence(self, start: int, conjuncts: tuple[Node, ...]) -> Node:
        condition = conjuncts[0] if len(conjuncts) == 1 else And(conjuncts, span=self.get_span(start))
        if not self.accept("=>"):
            return condition
        return Implication(condition, self.parse_formula(), span=self.get_span(start))

    def parse_list(self, closing: str) -> tuple[Node, ...]:
        """Parse a comma-separated list and consume `closing`. Parentheses may also hold a quantifier or an
        implication.
        """
        start = self.position
        items = [self.parse_formula() if closing == ")" and self.peek() == "for" else self.parse_expression()]
        while self.accept(",") and self.peek() != closing:
            items.append(self.parse_expression())
        if closing == ")" and self.peek() == "=>":
            items = [self._parse_consequence(start, tuple(items))]
        if not self.accept(closing):
            self.raise_expected(f"an operator or {quote_value(closing)}")
        return tuple(items)


def parse_formula(source: str) -> Node:
    """Parse a term or a formula that stands alone, such as one in a certificate."""
    parser = LineParser(source)
    formula = parser.parse_formula()
    parser.expect_end()
    return formula
