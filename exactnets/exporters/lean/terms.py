"""Terms and claims, each as Lean text for the reader and as data for the checker.

Lean's kernel checks that the two are definitionally equal.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from fractions import Fraction
from math import floor
from typing import NamedTuple

from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import ONE, AffineForm, Constraint

from .circuit import MergedCircuit, format_form_data, get_variable

MAX_TEXT_LENGTH = 2_000_000  # of one term or claim
MAX_SYMBOLIC_EXPONENT = 1024  # a higher power of a number is written out


class LeanUnsupportedError(Exception):
    """The reason why a part of a certificate cannot be stated in Lean."""


class LeanPrecedence(IntEnum):
    """The precedence of a Lean expression, from the lowest."""

    IF, IMPLIES, OR, AND, NOT, COMPARISON, SUM, PRODUCT, NEGATIVE, POWER, CALL, ATOM = range(12)


class LeanTerm(NamedTuple):
    text: str
    precedence: LeanPrecedence
    data: str
    form: AffineForm

    @property
    def constant(self) -> Fraction | None:
        return None if any(self.form.row) else self.form.get_coefficient(0)


class RegionIntersection(NamedTuple):
    first: Region
    second: Region


class RegionUnion(NamedTuple):
    first: Region
    second: Region


type Region = bool | Constraint | RegionIntersection | RegionUnion


class LeanClaim(NamedTuple):
    """`holds` and `fails` are as `Claim.regions` in checker/Claims.lean gives them."""

    text: str
    precedence: LeanPrecedence
    data: str
    holds: Region
    fails: Region


def format_operand(part: LeanTerm | LeanClaim, min_precedence: int) -> str:
    if len(part.text) + len(part.data) > MAX_TEXT_LENGTH:
        raise LeanUnsupportedError(f"its text exceeds {MAX_TEXT_LENGTH} characters")
    return part.text if part.precedence >= min_precedence else f"({part.text})"


def make_variable(name: str, form: AffineForm) -> LeanTerm:
    return LeanTerm(name, LeanPrecedence.ATOM, f"var {get_variable(form)}", form)


def negate_term(a: LeanTerm) -> LeanTerm:
    return LeanTerm(
        f"-{format_operand(a, LeanPrecedence.POWER)}", LeanPrecedence.NEGATIVE, f"neg {a.data}", -a.form
    )


def _make_infix(a: LeanTerm, sign: str, b: LeanTerm, form: AffineForm) -> LeanTerm:
    name = {"+": "add", "-": "sub", "*": "mul", "/": "div"}[sign]
    precedence = LeanPrecedence.SUM if sign in "+-" else LeanPrecedence.PRODUCT
    written = f"{format_operand(a, precedence)} {sign} {format_operand(b, precedence + 1)}"
    return LeanTerm(written, precedence, f"{name} {a.data} {b.data}", form)


def add_terms(a: LeanTerm, b: LeanTerm) -> LeanTerm:
    return _make_infix(a, "+", b, a.form + b.form)


def subtract_terms(a: LeanTerm, b: LeanTerm) -> LeanTerm:
    return _make_infix(a, "-", b, a.form - b.form)


def divide_terms(a: LeanTerm, b: LeanTerm) -> LeanTerm:
    if not b.constant:
        raise LeanUnsupportedError("a branch of it divides by zero or by a variable")
    return _make_infix(a, "/", b, a.form / b.constant)


def make_number(value: Fraction | int) -> LeanTerm:
    if value.denominator != 1:
        return divide_terms(make_number(value.numerator), make_number(value.denominator))
    if value < 0:
        return negate_term(make_number(-value))
    return LeanTerm(format_rational(value), LeanPrecedence.ATOM, f"num {format_rational(value)}", ONE * value)


def _make_call(name: str, arguments: Sequence[LeanTerm], data: str, form: AffineForm) -> LeanTerm:
    return LeanTerm(
        " ".join([name, *(format_operand(a, LeanPrecedence.ATOM) for a in arguments)]),
        LeanPrecedence.CALL,
        data,
        form,
    )


def _evaluate_constant_power(z: LeanTerm) -> LeanTerm:
    """Evaluate a constant with a power, which Lean would type as a natural number in a call."""
    return make_number(z.constant) if z.constant is not None and "^" in z.text else z


class LeanTermBuilder:
    """The operations that add gates to the circuit. A gate of a constant is evaluated instead."""

    def __init__(self, circuit: MergedCircuit) -> None:
        self.circuit = circuit

    def multiply_terms(self, a: LeanTerm, b: LeanTerm) -> LeanTerm:
        return _make_infix(a, "*", b, self.circuit.add_product(a.form, b.form))

    def make_power(self, base: LeanTerm, exponent: LeanTerm) -> LeanTerm:
        if exponent.constant is None or exponent.constant.denominator != 1:
            raise LeanUnsupportedError("a branch of it has an exponent that is not an integer")
        if (n := exponent.constant.numerator) < 0:
            return divide_terms(make_number(1), self.make_power(base, make_number(-n)))
        if base.constant is not None and n > MAX_SYMBOLIC_EXPONENT:
            return make_number(base.constant**n)
        form = ONE
        for _ in range(n):
            form = self.circuit.add_product(form, base.form)
        return LeanTerm(
            f"{format_operand(base, LeanPrecedence.CALL)} ^ {n}",
            LeanPrecedence.POWER,
            f"pow {base.data} {n}",
            form,
        )

    def make_max(self, a: LeanTerm, b: LeanTerm) -> LeanTerm:
        a, b = _evaluate_constant_power(a), _evaluate_constant_power(b)
        if not any((difference := a.form - b.form).row):
            return a if difference.get_coefficient(0) > 0 else b
        gate = self.circuit.add_relu(difference)
        return _make_call("max", [a, b], f"max {get_variable(gate)} {a.data} {b.data}", gate + b.form)

    def make_min(self, a: LeanTerm, b: LeanTerm) -> LeanTerm:
        a, b = _evaluate_constant_power(a), _evaluate_constant_power(b)
        if not any((difference := a.form - b.form).row):
            return b if difference.get_coefficient(0) > 0 else a
        meaning = negate_term(self.make_max(negate_term(a), negate_term(b)))
        return _make_call("min", [a, b], meaning.data, meaning.form)

    def make_abs(self, z: LeanTerm) -> LeanTerm:
        if z.constant is not None:
            return make_number(abs(z.constant))
        gate = self.circuit.add_relu(z.form)
        return _make_call("abs", [z], f"abs {get_variable(gate)} {z.data}", gate * 2 - z.form)

    def make_gate(self, kind: GateKind, z: LeanTerm) -> LeanTerm:
        """Apply a ReLU, a step or a floor to `z`."""
        if kind is GateKind.RELU:
            meaning = self.make_max(z, make_number(0))
            return meaning if z.constant is not None else _make_call(kind, [z], meaning.data, meaning.form)
        if z.constant is not None:
            return make_number(floor(z.constant) if kind is GateKind.FLOOR else int(z.constant >= 0))
        gate = self.circuit.add_floor(z.form) if kind is GateKind.FLOOR else self.circuit.add_step(z.form)
        return _make_call(kind, [z], f"{kind} {get_variable(gate)} {z.data}", gate)

    def make_mod(self, a: LeanTerm, b: LeanTerm) -> LeanTerm:
        a, b = _evaluate_constant_power(a), _evaluate_constant_power(b)
        meaning = subtract_terms(
            a, self.multiply_terms(b, self.make_gate(GateKind.FLOOR, divide_terms(a, b)))
        )
        if a.constant is not None:
            return make_number(meaning.form.get_coefficient(0))
        return _make_call("mod", [a, b], meaning.data, meaning.form)

    def make_combination(self, terms: Iterable[tuple[Fraction, LeanTerm | None]]) -> LeanTerm:
        """Return the sum of the (coefficient, term) pairs. A term of None is the constant 1."""
        total = None
        for factor, term in terms:
            numerator = factor.numerator if total is None else abs(factor.numerator)
            if term is None or abs(numerator) != 1:
                term = (
                    make_number(numerator)
                    if term is None
                    else self.multiply_terms(make_number(numerator), term)
                )
            elif numerator < 0:
                term = negate_term(term)
            term = term if factor.denominator == 1 else divide_terms(term, make_number(factor.denominator))
            total = (
                term
                if total is None
                else add_terms(total, term)
                if factor > 0
                else subtract_terms(total, term)
            )
        return make_number(0) if total is None else total


TRUE = LeanClaim("True", LeanPrecedence.ATOM, "true", True, False)
FALSE = LeanClaim("False", LeanPrecedence.ATOM, "false", False, True)
_SIGNS = {"=": "=", "!=": "≠", "<=": "≤", "<": "<", ">=": "≥", ">": ">"}


def compare_terms(a: LeanTerm, relation: str, b: LeanTerm, field: str) -> LeanClaim:
    """Return the comparison. Two constants are annotated with `field`, or Lean would type them as natural
    numbers.
    """
    left = a.text if a.constant is None or b.constant is None else f"({a.text} : {field})"
    low, high = (b, a) if ">" in relation else (a, b)
    difference = high.form - low.form
    data = f"{low.data} {high.data} {format_form_data(difference)}"
    written = f"{left} {_SIGNS[relation]} {b.text}", LeanPrecedence.COMPARISON
    if relation in ("=", "!="):
        equal = LeanClaim(
            *written, f"eq {data}", difference.equals(0), RegionUnion(difference > 0, difference < 0)
        )
        return (
            equal if relation == "=" else LeanClaim(*written, f"not {equal.data}", equal.fails, equal.holds)
        )
    if "=" in relation:
        return LeanClaim(*written, f"le {data}", difference >= 0, difference < 0)
    return LeanClaim(*written, f"lt {data}", difference > 0, difference <= 0)


def negate_claim(p: LeanClaim) -> LeanClaim:
    return LeanClaim(
        f"¬{format_operand(p, LeanPrecedence.ATOM)}", LeanPrecedence.NOT, f"not {p.data}", p.fails, p.holds
    )


def _join_claims(
    parts: Sequence[LeanClaim],
    constructor: str,
    precedence: LeanPrecedence,
    region_type: type[RegionIntersection | RegionUnion],
) -> LeanClaim:
    """Join `parts` by a connective, which associates to the right."""
    *others, last = parts
    if not others:
        return last
    holds_region, fails_region = last.holds, last.fails
    for p in reversed(others):
        holds_region, fails_region = (
            region_type(p.holds, holds_region),
            (RegionUnion if region_type is RegionIntersection else RegionIntersection)(p.fails, fails_region),
        )
    texts = [*(format_operand(p, precedence + 1) for p in others), format_operand(last, precedence)]
    data = " ".join([*(f"{constructor} {p.data}" for p in others), last.data])
    return LeanClaim(
        f" {'∧' if region_type is RegionIntersection else '∨'} ".join(texts),
        precedence,
        data,
        holds_region,
        fails_region,
    )


def make_conjunction(parts: Sequence[LeanClaim]) -> LeanClaim:
    return _join_claims(parts or [TRUE], "and", LeanPrecedence.AND, RegionIntersection)


def make_disjunction(parts: Sequence[LeanClaim]) -> LeanClaim:
    return _join_claims(parts or [FALSE], "or", LeanPrecedence.OR, RegionUnion)


def make_implication(p: LeanClaim, q: LeanClaim) -> LeanClaim:
    if p is TRUE:
        return q
    written = f"{format_operand(p, LeanPrecedence.OR)} → {format_operand(q, LeanPrecedence.IMPLIES)}"
    holds, fails = RegionUnion(p.fails, q.holds), RegionIntersection(p.holds, q.fails)
    return LeanClaim(written, LeanPrecedence.IMPLIES, f"implies {p.data} {q.data}", holds, fails)


def make_conditional(p: LeanClaim, q: LeanClaim, r: LeanClaim) -> LeanClaim:
    return LeanClaim(
        f"if {format_operand(p, LeanPrecedence.IMPLIES)} then {format_operand(q, LeanPrecedence.IMPLIES)} "
        f"else {format_operand(r, LeanPrecedence.IF)}",
        LeanPrecedence.IF,
        f"ite {p.data} {q.data} {r.data}",
        RegionUnion(RegionIntersection(p.holds, q.holds), RegionIntersection(p.fails, r.holds)),
        RegionUnion(RegionIntersection(p.holds, q.fails), RegionIntersection(p.fails, r.fails)),
    )
