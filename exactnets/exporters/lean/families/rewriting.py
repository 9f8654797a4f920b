"""The rules that bring an operation on normal forms into normal form. Each is a lemma of checker/Laws.lean.

They identify all terms that trusted/vcgen/encoder.py does, so a certificate's premises suffice.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import floor
from typing import NamedTuple

from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.vcgen.evaluation import compute_ceil_log2

from .syntax import LeanSyntax, SyntaxBuilder

_SMALL_PRIMES = (2, 3, 5, 7, 11, 13)


class RewriteStep(NamedTuple):
    """`Law.law` at the Lean terms `arguments` shows that the term equals `result`.

    The law may need that some terms are `integers`, and a `condition` about constants. If it is stated for
    other `operands` than the term's, those have the same normal forms.
    """

    law: str
    arguments: Sequence[str]
    result: LeanSyntax
    integers: Sequence[LeanSyntax] = ()
    condition: LeanSyntax | None = None
    operands: Sequence[LeanSyntax] = ()


def format_values(*terms: LeanSyntax) -> list[str]:
    """Return the meanings of terms and formulas in the model `M`."""
    return [f"(M.{'Holds' if term.is_formula else 'value'} {term.text})" for term in terms]


def format_abstraction(binder: LeanSyntax, body: LeanSyntax) -> str:
    """Return the meaning of `body` in the model `M`, as a function of the name that `binder` binds."""
    return f"(M.{'predicate' if body.is_formula else 'function'} {binder.number} {body.text})"


@dataclass
class RewriteRules:
    """`variable_terms` holds the term of each variable of `circuit` but the products."""

    builder: SyntaxBuilder
    circuit: Circuit
    variable_terms: dict[int, LeanSyntax]
    get_form: Callable[[LeanSyntax], AffineForm]

    def _multiply_variables(self, coefficient: Fraction, variables: Sequence[int]) -> LeanSyntax:
        factors = [self.variable_terms[variable] for variable in variables]
        if coefficient != 1 or not factors:
            factors.insert(0, self.builder.build_number(coefficient))
        return reduce(lambda a, b: self.builder.apply("mul", a, b), factors)

    def build_normal_term(self, form: AffineForm) -> LeanSyntax:
        terms = [
            self._multiply_variables(form.get_coefficient(variable), self.circuit.get_factors(variable))
            for variable in sorted(form.row)
        ]
        return reduce(lambda a, b: self.builder.apply("add", a, b), terms or [self.builder.zero])

    def _get_constant(self, term: LeanSyntax) -> Fraction | None:
        form = self.get_form(term)
        return form.get_coefficient(0) if form.is_constant else None

    def _rewrite_reciprocal(self, z: LeanSyntax) -> RewriteStep | None:
        builder, apply, form = self.builder, self.builder.apply, self.get_form(z)
        if (value := self._get_constant(z)) is not None:
            inverse = builder.build_number(1 / value if value else 0)
            zeros = apply("and", apply("eq", z, builder.zero), apply("eq", inverse, builder.zero))
            condition = apply("or", apply("eq", apply("mul", z, inverse), builder.one), zeros)
            return RewriteStep("inv_value", format_values(z, inverse), inverse, condition=condition)
        if (scale := form.get_coefficient(max(form.row))) != 1:
            z = apply("mul", builder.build_number(scale), self.build_normal_term(form / scale))
        if z.operator == "mul":
            result = apply("mul", *(apply("inv", factor) for factor in z.children))
            return RewriteStep("inv_mul", format_values(*z.children), result, operands=[z])
        return (
            RewriteStep("inv_inv", format_values(*z.children), z.children[0]) if z.operator == "inv" else None
        )

    def _rewrite_constant_function(self, operator: str, z: LeanSyntax, value: Fraction) -> RewriteStep | None:
        builder, apply, zero = self.builder, self.builder.apply, self.builder.zero
        arguments, is_nonnegative = format_values(z), apply("le", zero, z)
        match operator:
            case "relu" | "step" if value >= 0:
                result = z if operator == "relu" else builder.one
                return RewriteStep(f"{operator}_on", arguments, result, condition=is_nonnegative)
            case "relu":
                return RewriteStep("relu_off", arguments, zero, condition=apply("le", z, zero))
            case "step":
                return RewriteStep("step_off", arguments, zero, condition=apply("not", is_nonnegative))
            case "floor":
                n = builder.build_number(floor(value))
                bounds = apply("and", apply("le", n, z), apply("lt", z, apply("add", n, builder.one)))
                return RewriteStep("floor_value", format_values(z, n), n, [n], bounds)
            case "ceilLog2" if value > 0:
                n, two = builder.build_number(compute_ceil_log2(value)), builder.build_number(2)
                power = apply("power", two, n)
                bounds = apply("and", apply("lt", power, apply("mul", two, z)), apply("le", z, power))
                return RewriteStep("ceil_log2_value", format_values(z, n), n, [n], bounds)
        return None

    def _split_exponent(self, base: LeanSyntax, d: LeanSyntax, e: LeanSyntax) -> RewriteStep:
        apply, zero = self.builder.apply, self.builder.zero
        signs = apply("and", apply("le", zero, d), apply("le", zero, e))
        condition = apply("or", apply("not", apply("eq", base, zero)), signs)
        result = apply("mul", apply("power", base, d), apply("power", base, e))
        operands = [base, apply("add", d, e)]
        return RewriteStep("power_sum", format_values(base, d, e), result, [d, e], condition, operands)

    def _reduce_coefficient(self, base: LeanSyntax, exponent: AffineForm) -> RewriteStep | None:
        """Rewrite a power whose exponent is an integer multiple of one variable, or of 1."""
        apply, (coefficient,) = self.builder.apply, exponent.row.values()
        if coefficient < 0:
            e = self.build_normal_term(-exponent)
            result = apply("power", apply("inv", base), e)
            return RewriteStep(
                "power_neg", format_values(base, e), result, [e], None, [base, apply("neg", e)]
            )
        if coefficient == 1:
            return None
        half = exponent * Fraction(coefficient // 2, coefficient)
        return self._split_exponent(
            base, self.build_normal_term(half), self.build_normal_term(exponent - half)
        )

    def _factor_base(self, value: Fraction, e: LeanSyntax) -> RewriteStep | None:
        builder, apply = self.builder, self.builder.apply
        if value == 1:
            return RewriteStep("one_power", format_values(e), builder.one, [e])
        if value.numerator == 1:
            base = builder.build_number(value.denominator)
            result, operands = apply("inv", apply("power", base, e)), [apply("inv", base), e]
            return RewriteStep("power_inv", format_values(base, e), result, [e], None, operands)
        divisors = (prime for prime in _SMALL_PRIMES if value.numerator % prime == 0)
        if (factor := -1 if value < 0 else next(divisors, value.numerator)) == value:
            return None
        a, b = builder.build_number(factor), builder.build_number(value / factor)
        result = apply("mul", apply("power", a, e), apply("power", b, e))
        return RewriteStep(
            "power_product", format_values(a, b, e), result, [e], None, [apply("mul", a, b), e]
        )

    def _rewrite_power(self, base: LeanSyntax, e: LeanSyntax) -> RewriteStep | None:
        builder, apply, exponent = self.builder, self.builder.apply, self.get_form(e)
        if not builder.is_integer(e):
            return None
        if e is builder.zero:
            return RewriteStep("power_zero", format_values(base, e), builder.one, [e], apply("eq", e, e))
        if exponent.is_constant:
            return self._reduce_coefficient(base, exponent) or RewriteStep(
                "power_one", format_values(base), base
            )
        if not (value := self._get_constant(base)):
            return None
        if step := self._factor_base(value, e):
            return step
        if len(exponent.row) > 1:
            return self._split_exponent(base, *e.children)
        ((variable, coefficient),) = exponent.row.items()
        if value != -1 or coefficient == 1:
            return self._reduce_coefficient(base, exponent)
        d, e = builder.build_number(coefficient), self.build_normal_term(AffineForm({variable: 1}))
        result, operands = apply("power", apply("power", base, d), e), [base, apply("mul", d, e)]
        return RewriteStep("power_mul", format_values(base, d, e), result, [d, e], None, operands)

    def _rewrite_sum(self, term: LeanSyntax) -> RewriteStep | None:
        """A sum is split by monomials, and the factors that do not read the index move out."""
        builder, apply, (low, high, body) = self.builder, self.builder.apply, term.children
        ends, form = format_values(low, high), self.get_form(body)
        if len(form.row) > 1:
            sums = (builder.replace_children(term, low, high, part) for part in body.children)
            functions = [format_abstraction(term, part) for part in body.children]
            return RewriteStep("sum_add", ends + functions, apply("add", *sums))
        if body is builder.one:
            difference = apply("add", apply("floor", high), apply("floor", apply("neg", low)))
            return RewriteStep("sum_one", ends, apply("relu", apply("add", difference, builder.one)))
        variable = max(form.row, default=0)
        factors = self.circuit.get_factors(variable)
        reading = [v for v in factors if term.number in self.variable_terms[v].free_symbols]
        outside = self._multiply_variables(
            form.get_coefficient(variable), [v for v in factors if v not in reading]
        )
        if outside is builder.one:
            return None
        inside = self._multiply_variables(Fraction(1), reading)
        arguments = [*ends, format_abstraction(term, inside), *format_values(outside)]
        result = apply("mul", outside, builder.replace_children(term, low, high, inside))
        return RewriteStep("sum_mul", arguments, result, operands=[low, high, apply("mul", outside, inside)])

    def select_branch(self, condition: LeanSyntax, truth: bool, a: LeanSyntax, b: LeanSyntax) -> RewriteStep:
        """Rewrite `select condition a b`, where `condition` always has the value `truth`."""
        if truth:
            return RewriteStep("select_true", format_values(condition, a, b), a, condition=condition)
        negation = self.builder.apply("not", condition)
        return RewriteStep("select_false", format_values(condition, a, b), b, condition=negation)

    def find_step(self, term: LeanSyntax) -> RewriteStep | None:
        """Return a step for `term`, whose operands are in normal form, or None if it needs none."""
        builder, apply = self.builder, self.builder.apply
        match term.constructor, term.operator, term.children:
            case "unary", "inv", (z,):
                return self._rewrite_reciprocal(z)
            case "unary", "abs", (z,):
                doubled = apply("mul", builder.build_number(2), apply("relu", z))
                return RewriteStep("abs_relu", format_values(z), builder.subtract(doubled, z))
            case "unary", "floor", (z,) if builder.is_integer(z):
                return RewriteStep("integer", format_values(z), z, [z])
            case "unary", str(operator), (z,) if (value := self._get_constant(z)) is not None:
                return self._rewrite_constant_function(operator, z, value)
            case "binary", "max" | "min" as operator, (a, b):
                excess = apply("relu", builder.subtract(a, b))
                result = apply("add", b, excess) if operator == "max" else builder.subtract(a, excess)
                return RewriteStep(f"{operator}_relu", format_values(a, b), result)
            case "binary", "power", (base, exponent):
                return self._rewrite_power(base, exponent)
            case "binary", "div", (a, b) if (divisor := self._get_constant(b)) is not None:
                quotient = apply("floor", apply("mul", a, apply("inv", b)))
                return self.select_branch(apply("lt", builder.zero, b), divisor > 0, quotient, builder.zero)
            case "select", _, (condition, a, b) if a is b:
                return RewriteStep("select_same", format_values(condition, a), a)
            case "reduce", "sum", _:
                return self._rewrite_sum(term)
        return None
