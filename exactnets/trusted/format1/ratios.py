"""Rational functions of the slacks. A constant one is always represented as a `Fraction`."""

from fractions import Fraction
from typing import Any

from exactnets.trusted.base.errors import BadInput

from .polynomials import RingElement, SlackPolynomial

# An int, a Fraction or a RationalFunction. The kernel is annotated for integers, so this type is dynamic.
type SymbolicNumber = Any


def make_ratio(numerator: RingElement, denominator: RingElement) -> SymbolicNumber:
    """Return the reduced quotient. `denominator` must have a known sign, so that it is never zero."""
    if denominator < 0:
        numerator, denominator = -numerator, -denominator
    if not denominator > 0:
        raise BadInput("a divisor may be zero")
    factor = SlackPolynomial.compute_common_factor([numerator, denominator])
    return _wrap_reduced_ratio(numerator // factor, denominator // factor)


def _wrap_reduced_ratio(numerator: RingElement, denominator: RingElement) -> SymbolicNumber:
    return (
        Fraction(numerator, denominator)
        if isinstance(numerator, int) and isinstance(denominator, int)
        else RationalFunction(numerator, denominator)
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int | Fraction | RationalFunction)


class RationalFunction:
    """A quotient with a positive denominator. A comparison raises unless it holds or fails everywhere."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: RingElement, denominator: RingElement = 1) -> None:
        self.numerator, self.denominator = numerator, denominator

    def __add__(self, other: SymbolicNumber) -> SymbolicNumber:
        if not _is_number(other):
            return NotImplemented
        numerator = self.numerator * other.denominator + other.numerator * self.denominator
        return make_ratio(numerator, self.denominator * other.denominator)

    def __mul__(self, other: SymbolicNumber) -> SymbolicNumber:
        if not _is_number(other):
            return NotImplemented
        return make_ratio(self.numerator * other.numerator, self.denominator * other.denominator)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> RationalFunction:
        return RationalFunction(-self.numerator, self.denominator)

    def __sub__(self, other: SymbolicNumber) -> SymbolicNumber:
        return self + -other

    def __rsub__(self, other: SymbolicNumber) -> SymbolicNumber:
        return -self + other

    def __truediv__(self, other: SymbolicNumber) -> SymbolicNumber:
        return self * make_ratio(other.denominator, other.numerator)

    def __rtruediv__(self, other: SymbolicNumber) -> SymbolicNumber:
        return make_ratio(self.denominator, self.numerator) * other

    def __gt__(self, other: SymbolicNumber) -> bool:
        return _is_positive(self - other) if _is_number(other) else NotImplemented

    def __lt__(self, other: SymbolicNumber) -> bool:
        return _is_positive(other - self) if _is_number(other) else NotImplemented

    def __repr__(self) -> str:
        return str(self.numerator) if self.denominator == 1 else f"({self.numerator})/({self.denominator})"


def _is_positive(value: SymbolicNumber) -> bool:
    if not (value.numerator > 0 or value.numerator <= 0):
        raise BadInput(f"the sign of {value} is not known")
    return bool(value.numerator > 0)
