"""Affine forms and linear constraints over indexed variables. Variable 0 is the constant 1.

An affine form is a row of integer coefficients over one positive denominator.

Certificates for all parameters in format 1 pass polynomials where this package is annotated with `int`.
That is sound because the kernel applies only ring operations to coefficients. The sign of a polynomial may
be unknown, so `c >= 0` means "c is known to be non-negative", and the kernel never draws a conclusion from a
comparison being false.
"""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd
from typing import NamedTuple, NoReturn, Protocol, cast

# Coefficients by variable. A row has no zero entry, and is never mutated once a form or constraint owns it.
Row = dict[int, int]
type Assignment = Sequence[Fraction] | Mapping[int, Fraction]  # values by variable


class Scalar(Protocol):
    """An exact number with a positive denominator, such as an `int` or a `Fraction`, but not a float."""

    @property
    def numerator(self) -> int: ...
    @property
    def denominator(self) -> int: ...


class _SymbolicCoefficient(Protocol):
    """A coefficient that `math.gcd` does not accept."""

    def compute_common_factor(self, coefficients: Iterable[int]) -> int: ...


def compute_common_factor(*coefficients: int) -> int:
    """Return a positive common divisor of `coefficients`, at least one of which must be nonzero."""
    try:
        return gcd(*coefficients)
    except TypeError:
        symbolic = next(coefficient for coefficient in coefficients if type(coefficient) is not int)
        return cast(_SymbolicCoefficient, symbolic).compute_common_factor(coefficients)


def add_multiple(total: Row, factor: int, row: Row) -> None:
    """Add `factor * row` to `total` in place, and drop the entries that become zero."""
    for variable, coefficient in row.items():
        if value := total.get(variable, 0) + factor * coefficient:
            total[variable] = value
        else:
            total.pop(variable, None)


def scale_row(row: Row, factor: int) -> Row:
    """Return `factor * row` as a new row. `factor` must be nonzero."""
    product = row.copy()
    for variable in row:
        product[variable] *= factor
    return product


def make_primitive(row: Row) -> Row:
    """Return `row` divided by the positive common factor of its coefficients, which preserves its sign."""
    factor = compute_common_factor(*row.values()) if row else 1
    return row if factor == 1 else {variable: coefficient // factor for variable, coefficient in row.items()}


class Constraint(NamedTuple):
    """The linear constraint `row = 0`, `row >= 0` or `row > 0`, according to `relation`."""

    row: Row
    relation: str

    def is_satisfied(self, values: Assignment) -> bool:
        """Return whether the constraint holds under the assignment `values`."""
        value = AffineForm(self.row).evaluate_at(values)
        if self.relation == "=":
            return value == 0
        return value >= 0 if self.relation == ">=" else value > 0

    def list_negations(self) -> tuple[Constraint, ...]:
        """Return constraints whose disjunction is the negation of this one."""
        opposite = Constraint(scale_row(self.row, -1), ">=" if self.relation == ">" else ">")
        return (opposite, Constraint(self.row, ">")) if self.relation == "=" else (opposite,)

    def __bool__(self) -> NoReturn:
        # Python would otherwise evaluate the chain `0 <= x <= 1` to `x <= 1`, and lose a constraint.
        raise TypeError("a constraint has no truth value; write between(low, x, high) for low <= x <= high")


FALSE = Constraint({0: -1}, ">=")


def _reject_operand(operation: str, operand: object) -> NoReturn:
    """Raise `TypeError` for an `operand` that would make the result nonlinear or inexact."""
    if isinstance(operand, AffineForm):
        raise TypeError(f"cannot {operation} another form: the result would not be affine") from None
    found = type(operand).__name__
    raise TypeError(f"cannot {operation} a value of type {found}: expected an int or a Fraction") from None


class AffineForm:
    """The affine function `row / denominator`, in lowest terms. Comparisons return a `Constraint`."""

    __slots__ = ("denominator", "row")

    def __init__(self, row: Row, denominator: int = 1) -> None:
        if denominator != 1 and (factor := compute_common_factor(denominator, *row.values())) != 1:
            row = {variable: coefficient // factor for variable, coefficient in row.items()}
            denominator //= factor
        self.row = row
        self.denominator = denominator

    def _add_signed(self, sign: int, other: FormOrScalar) -> AffineForm:
        """Return `self + sign * other`."""
        try:
            other_row = other.row if isinstance(other, AffineForm) else {0: other.numerator}
        except AttributeError:
            _reject_operand("combine a form with", other)
        denominator, other_denominator = self.denominator, other.denominator
        if denominator == other_denominator:
            total = self.row.copy()
            add_multiple(total, sign, other_row)
            return AffineForm(total, denominator)
        total = scale_row(self.row, other_denominator)
        add_multiple(total, sign * denominator, other_row)
        return AffineForm(total, denominator * other_denominator)

    def __add__(self, other: FormOrScalar) -> AffineForm:
        return self._add_signed(1, other)

    def __sub__(self, other: FormOrScalar) -> AffineForm:
        return self._add_signed(-1, other)

    def __rsub__(self, other: FormOrScalar) -> AffineForm:
        return (-self)._add_signed(1, other)

    def __neg__(self) -> AffineForm:
        return AffineForm(scale_row(self.row, -1), self.denominator)

    def __mul__(self, factor: Scalar) -> AffineForm:
        try:
            numerator = factor.numerator
        except AttributeError:
            _reject_operand("multiply a form by", factor)
        row = scale_row(self.row, numerator) if numerator else {}
        return AffineForm(row, self.denominator * factor.denominator)

    def __truediv__(self, divisor: Scalar) -> AffineForm:
        try:
            numerator = divisor.numerator
        except AttributeError:
            _reject_operand("divide a form by", divisor)
        sign = 1 if numerator > 0 else -1
        if not sign * numerator > 0:  # the new denominator must be known to be positive
            raise ZeroDivisionError(f"expected a nonzero divisor of known sign, found {divisor}")
        row = scale_row(self.row, sign * divisor.denominator)
        return AffineForm(row, self.denominator * sign * numerator)

    __radd__ = __add__
    __rmul__ = __mul__

    # Denominators are positive, so a difference has the sign of its row.

    def __ge__(self, other: FormOrScalar) -> Constraint:
        return Constraint(self._add_signed(-1, other).row, ">=")

    def __gt__(self, other: FormOrScalar) -> Constraint:
        return Constraint(self._add_signed(-1, other).row, ">")

    def __le__(self, other: FormOrScalar) -> Constraint:
        return Constraint(scale_row(self._add_signed(-1, other).row, -1), ">=")

    def __lt__(self, other: FormOrScalar) -> Constraint:
        return Constraint(scale_row(self._add_signed(-1, other).row, -1), ">")

    def equals(self, other: FormOrScalar) -> Constraint:
        """Return the constraint `self = other`."""
        return Constraint(self._add_signed(-1, other).row, "=")

    def __eq__(self, other: object) -> bool:
        """Test structural equality. `equals` builds the equality constraint."""
        if not isinstance(other, AffineForm):
            return False
        return (self.row, self.denominator) == (other.row, other.denominator)

    def __hash__(self) -> int:
        return hash((frozenset(self.row.items()), self.denominator))

    def __repr__(self) -> str:
        return f"AffineForm({self.row}, {self.denominator})"

    @property
    def is_constant(self) -> bool:
        return not any(self.row)

    def get_coefficient(self, variable: int) -> Fraction:
        """Return the rational coefficient of `variable`, which is 0 if the form does not reference it."""
        return Fraction(self.row.get(variable, 0), self.denominator)

    def evaluate_at(self, values: Assignment) -> Fraction:
        """Return the value of the form under the assignment `values`, in which `values[0]` must be 1."""
        numerator, denominator = 0, 1
        for variable, coefficient in self.row.items():
            p, q = values[variable].as_integer_ratio()
            if q == denominator:
                numerator += coefficient * p
            else:
                common = gcd(q, denominator)
                numerator = numerator * (q // common) + coefficient * p * (denominator // common)
                denominator *= q // common
        return Fraction(numerator, denominator * self.denominator)

    def substitute_forms(self, forms: Sequence[AffineForm] | Mapping[int, AffineForm]) -> AffineForm:
        """Return the form with each variable v replaced by `forms[v]`. `forms[0]` must be `ONE`."""
        common_denominator = 1
        for variable in self.row:
            if (denominator := forms[variable].denominator) != 1:
                common_denominator *= denominator // compute_common_factor(common_denominator, denominator)
        total: Row = {}
        for variable, coefficient in self.row.items():
            form = forms[variable]
            add_multiple(total, coefficient * (common_denominator // form.denominator), form.row)
        return AffineForm(total, common_denominator * self.denominator)


FormOrScalar = AffineForm | Scalar
ZERO = AffineForm({})
ONE = AffineForm({0: 1})


def as_form(term: FormOrScalar) -> AffineForm:
    """Return `term` as a form. A scalar becomes a constant form."""
    return term if isinstance(term, AffineForm) else ONE * term


def compute_dot_product(coefficients: Iterable[Scalar], forms: Iterable[AffineForm]) -> AffineForm:
    """Return the linear combination of `forms` with `coefficients`, which must have the same length."""
    return sum([form * coefficient for coefficient, form in zip(coefficients, forms, strict=True)], ZERO)


def between(low: FormOrScalar, form: AffineForm, high: FormOrScalar) -> list[Constraint]:
    """Return the two constraints `low <= form` and `form <= high`."""
    return [form >= low, form <= high]


def constrain_to_box(
    forms: Iterable[AffineForm], box: Iterable[tuple[FormOrScalar, FormOrScalar]]
) -> list[Constraint]:
    """Return constraints that bound each of `forms` by its interval `(low, high)` in `box`."""
    return [bound for form, (low, high) in zip(forms, box, strict=True) for bound in between(low, form, high)]


def equate_all(forms: Iterable[AffineForm], terms: Iterable[FormOrScalar]) -> list[Constraint]:
    """Return the constraints that `forms` equals `terms` elementwise."""
    return [form.equals(term) for form, term in zip(forms, terms, strict=True)]
