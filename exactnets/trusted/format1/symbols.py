"""Symbols and their hypotheses. Each hypothesis introduces one symbol, in terms of those before it.

    hypothesis      the symbol's value, for p > 0, w >= 0 and any r
    v               r
    v = e           e
    v > e           e + p                   v >= e:  e + w
    v < e           e - p                   v <= e:  e - w
    l < v < u       (l + u*p)/(1 + p)       l <= v < u:  the same with w; l must be known to lie below u

Each value ranges over all numbers that satisfy its hypothesis. So what holds for all p, w and r holds
wherever the hypotheses do. Other hypotheses are first split into these by `list_alternatives`.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.rationals import parse_rational
from exactnets.trusted.base.validators import parse_string
from exactnets.trusted.syntax.parser import parse_expression
from exactnets.trusted.syntax.tree import (
    And,
    Call,
    Comparison,
    Name,
    Negation,
    Node,
    Number,
    Product,
    Reciprocal,
    Sum,
)

from .polynomials import SlackPolynomial, parse_polynomial
from .ratios import RationalFunction, SymbolicNumber, make_ratio


class Trichotomy(NamedTuple):
    """A real symbol, optionally above `low`, split into the cases below, at and above `centre`."""

    name: str
    centre: str = "0"
    low: str | None = None

    def __str__(self) -> str:
        return self.name if self.low is None else f"{self.name} > {self.low}"


SymbolHypothesis = str | Trichotomy


def list_alternatives(hypothesis: SymbolHypothesis) -> list[str]:
    """Return simple hypotheses whose disjunction follows from `hypothesis`."""
    if isinstance(hypothesis, Trichotomy):
        name, centre, low = hypothesis
        below = f"{name} < {centre}" if low is None else f"{low} < {name} < {centre}"
        return [below, f"{name} = {centre}", f"{name} > {centre}"]
    match parse_expression(hypothesis, "a hypothesis"):  # saved certificates name their cases by these texts
        case Comparison("!="):
            return [hypothesis.replace("!=", "<"), hypothesis.replace("!=", ">")]
        case And((_, Comparison("<=", Name(name)))):
            start, _, end = hypothesis.rpartition("<=")
            return [f"{start}<{end}", f"{name} ={end}"]
    return [hypothesis]


def enumerate_cases(hypotheses: Sequence[SymbolHypothesis]) -> list[tuple[list[str], list[str]]]:
    """Return each choice of alternatives: all its simple hypotheses, and those that distinguish it."""
    options = [list_alternatives(hypothesis) for hypothesis in hypotheses]
    return [
        (
            list(choice),
            [chosen for chosen, alternatives in zip(choice, options, strict=True) if len(alternatives) > 1],
        )
        for choice in product(*options)
    ]


class SlackParametrization:
    """The `values` of the symbols, in terms of the `slacks` p, w and r. `at` assigns numbers to these."""

    def __init__(self, hypotheses: Sequence[str], at: Mapping[str, object] | None = None) -> None:
        self.at = at
        self.values: dict[str, SymbolicNumber] = {}
        self.slacks: dict[str, SymbolicNumber] = {}
        for hypothesis in hypotheses:
            name, value = self._solve_hypothesis(parse_expression(hypothesis, "a hypothesis"))
            self.values[name] = value

    def __getitem__(self, name: str) -> SymbolicNumber:
        return self.values[name]

    def _add_slack(self, name: str, relation: str) -> SymbolicNumber:
        slack = f"{'r' if not relation else 'w' if '=' in relation else 'p'}_{name}"
        if self.at is None:
            value: SymbolicNumber = RationalFunction(parse_polynomial(f"1*{slack}"))
        else:
            value = parse_rational(self.at.get(slack), slack)
            if relation and not (value >= 0 if "=" in relation else value > 0):
                raise BadInput(f"{slack} is outside its range, so {name} violates its hypothesis")
        self.slacks[slack] = value
        return value

    def _solve_hypothesis(self, node: Node) -> tuple[str, SymbolicNumber]:
        match node:
            case Name(name):
                return name, self._add_slack(name, "")
            case Comparison("=", Name(name), value):
                return name, self._evaluate_term(value)
            case Comparison("<" | "<=" | ">" | ">=" as operator, Name(name), bound):
                sign = 1 if ">" in operator else -1
                return name, self._evaluate_term(bound) + sign * self._add_slack(name, operator)
            case And((Comparison("<" | "<=" as operator, lower, Name(name)), Comparison("<", _, upper))):
                low, high = self._evaluate_term(lower), self._evaluate_term(upper)
                if high > low:
                    slack = self._add_slack(name, operator)
                    return name, (low + high * slack) / (1 + slack)
        raise BadInput(f"{quote_value(node.text)} is not an interval")

    def _evaluate_term(self, node: Node) -> SymbolicNumber:
        match node:
            case Number(value):
                return value
            case Name(name):
                return self.values[name]
            case Negation(operand):
                return -self._evaluate_term(operand)
            case Reciprocal(operand):
                return 1 / self._evaluate_term(operand)
            case Sum(operands):
                return sum(map(self._evaluate_term, operands))
            case Product(operands):
                return prod(map(self._evaluate_term, operands))
            case Call(function="min" | "max" as function, arguments=operands):
                return (min if function == "min" else max)(map(self._evaluate_term, operands))
        raise BadInput(f"{quote_value(node.text)} is not a term of a hypothesis")

    def parse_weight(self, value: object, location: str) -> SymbolicNumber:
        """Parse a polynomial in the slacks, or a quotient `(numerator)/(denominator)` of two."""
        text = parse_string(value, location)
        numerator, slash, denominator = text.removeprefix("(").removesuffix(")").partition(")/(")
        try:
            parts = (
                [parse_polynomial(numerator), parse_polynomial(denominator)]
                if slash
                else [parse_polynomial(text), 1]
            )
            for part in parts:
                if (
                    isinstance(part, SlackPolynomial)
                    and not {n for m in part.terms for n in m} <= self.slacks.keys()
                ):
                    raise BadInput("it references a variable that this case does not have")
            weight = make_ratio(*parts)
        except BadInput as error:
            raise error.with_location(f"{location} is {quote_value(text)}") from None
        if self.at is None:
            return weight
        numbers = [
            Fraction(part) if isinstance(part, int) else part.evaluate_at(self.slacks) for part in parts
        ]
        return numbers[0] / numbers[1]
