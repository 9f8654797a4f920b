"""Polynomials in a circuit's variables. FLINT does the arithmetic; this module maps variables to it."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, reduce
from itertools import compress
from typing import cast

from flint import acb, fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from exactnets.trusted.kernel.circuit import Circuit, Monomial
from exactnets.trusted.kernel.forms import Row

type Rational = int | fmpq
type Terms = Mapping[Monomial, Rational]  # nonzero coefficients; the constant is under ()
type RationalPoint = dict[int, fmpq]  # an absent variable is 0

ZERO = fmpq(0)


def convert_to_fmpq(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def convert_to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def evaluate_terms(terms: Terms, point: Mapping[int, fmpq]) -> fmpq:
    total = ZERO
    for monomial, value in terms.items():
        for variable in monomial:
            value *= point.get(variable, ZERO)
        total += value
    return total


def approximate_real_roots(polynomial: fmpq_poly) -> Iterator[fmpq]:
    """Yield the rational roots exactly, and a rational near each other real root."""
    for factor, _ in polynomial.factor()[1]:
        if factor.degree() == 1:
            yield -factor[0] / factor[1]
        else:
            for root, _ in cast(list[tuple[acb, int]], factor.numer().complex_roots()):
                if root.imag == 0:
                    mantissa, exponent = root.real.mid().man_exp()
                    yield mantissa * fmpq(2) ** int(exponent)


def list_linear_variables(terms: Terms) -> list[int]:
    """Return the variables that occur in `terms` only as a term of their own, in order."""
    multiplied = {variable for monomial in terms if len(monomial) > 1 for variable in monomial}
    return sorted([monomial[0] for monomial in terms if len(monomial) == 1 and monomial[0] not in multiplied])


def build_row(circuit: Circuit, terms: Mapping[Monomial, int]) -> Row:
    """Return `terms` as a row, and append the product gates that `circuit` lacks."""
    return {max(circuit.add_monomial(monomial).row): c for monomial, c in terms.items()}


class PolynomialRing:
    """The rational polynomials in `variables`. Converting a term costs in proportion to their count."""

    def __init__(self, variables: Iterable[int]) -> None:
        self.variables = sorted(set(variables))
        self.context = fmpq_mpoly_ctx.get(("v", max(len(self.variables), 1)))
        self._generators = dict(zip(self.variables, self.context.gens(), strict=False))

    def get_variable(self, variable: int) -> RationalPolynomial:
        return RationalPolynomial(self, self._generators[variable])

    def build_polynomial(self, terms: Terms) -> RationalPolynomial:
        total = self.context.constant(0)
        for monomial, coefficient in terms.items():
            term: fmpq_mpoly | Rational = coefficient
            for variable in monomial:
                term = self._generators[variable] * term
            total += term
        return RationalPolynomial(self, total)

    def decode_exponents(self, exponents: tuple[int, ...]) -> Monomial:
        """Return the monomial of one of FLINT's exponent vectors."""
        monomial: list[int] = []
        for index in compress(range(len(exponents)), exponents):
            monomial += [self.variables[index]] * int(exponents[index])
        return tuple(monomial)


type Operand = RationalPolynomial | Rational


def _unwrap_operand(operand: Operand) -> fmpq_mpoly | Rational:
    return operand.value if isinstance(operand, RationalPolynomial) else operand


class RationalPolynomial:
    """An immutable element of a `PolynomialRing`."""

    def __init__(self, ring: PolynomialRing, value: fmpq_mpoly) -> None:
        self.ring, self.value = ring, value

    def __add__(self, other: Operand) -> RationalPolynomial:
        return RationalPolynomial(self.ring, self.value + _unwrap_operand(other))

    def __sub__(self, other: Operand) -> RationalPolynomial:
        return RationalPolynomial(self.ring, self.value - _unwrap_operand(other))

    def __mul__(self, other: Operand) -> RationalPolynomial:
        return RationalPolynomial(self.ring, self.value * _unwrap_operand(other))

    def __truediv__(self, divisor: Rational) -> RationalPolynomial:
        return RationalPolynomial(self.ring, self.value / divisor)

    def __pow__(self, exponent: int) -> RationalPolynomial:
        return RationalPolynomial(self.ring, self.value**exponent)

    def __neg__(self) -> RationalPolynomial:
        return RationalPolynomial(self.ring, -self.value)

    def __bool__(self) -> bool:
        return not self.value.is_zero()

    def __len__(self) -> int:
        return len(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RationalPolynomial) and self.value == other.value

    def __hash__(self) -> int:
        return hash(str(self.value))

    @cached_property
    def terms(self) -> dict[Monomial, fmpq]:
        return dict(
            zip(map(self.ring.decode_exponents, self.value.monoms()), self.value.coeffs(), strict=True)
        )

    @property
    def is_constant(self) -> bool:
        return self.value.is_constant()

    @cached_property
    def degree(self) -> int:
        return max(int(self.value.total_degree()), 0)

    @cached_property
    def variables(self) -> frozenset[int]:
        return frozenset([variable for monomial in self.terms for variable in monomial])

    @property
    def content(self) -> fmpq:
        """The positive number whose quotient has coprime integer coefficients; 0 for the zero polynomial."""
        return reduce(fmpq.gcd, self.value.coeffs(), ZERO)

    @cached_property
    def primitive_terms(self) -> dict[Monomial, int]:
        """The terms divided by the `content`."""
        content = self.content
        return {monomial: int((coefficient / content).p) for monomial, coefficient in self.terms.items()}

    def get_coefficient(self, *monomial: int) -> fmpq:
        return self.terms.get(monomial, ZERO)

    def evaluate_at(self, point: Mapping[int, fmpq]) -> fmpq:
        return evaluate_terms(self.terms, point)

    def collect_power(self, variable: int, exponent: int) -> RationalPolynomial:
        """Return the coefficient of `variable`^`exponent`, a polynomial in the other variables."""
        generator = self.ring.get_variable(variable).value
        return RationalPolynomial(self.ring, (self.value // generator**exponent) % generator)

    def divide_by_variable(self, variable: int) -> RationalPolynomial:
        """Return the quotient by `variable`. The terms without it are dropped."""
        return RationalPolynomial(self.ring, self.value // self.ring.get_variable(variable).value)

    def compute_partial_derivative(self, variable: int) -> RationalPolynomial:
        return RationalPolynomial(self.ring, self.value.derivative(self.ring.variables.index(variable)))

    def divide_by_equation(self, equation: RationalPolynomial, pivot: Monomial) -> RationalPolynomial:
        """Return the q for which no monomial of self - q*equation is a multiple of `pivot`.

        `pivot` is a monomial of `equation`, and has a variable that no other monomial of it has.
        """
        divisor = self.ring.build_polynomial({pivot: equation.terms[pivot]}).value
        quotient, remainder = self.ring.context.constant(0), self.value
        while not (part := remainder // divisor).is_zero():
            quotient, remainder = quotient + part, remainder - part * equation.value
        return RationalPolynomial(self.ring, quotient)

    @cached_property
    def factorization(self) -> tuple[fmpq, list[tuple[RationalPolynomial, int]]]:
        """A constant, and the irreducible factors with their exponents."""
        constant, factors = self.value.factor()
        return constant, [(RationalPolynomial(self.ring, factor), int(power)) for factor, power in factors]
