"""A circuit: a list of variables, each an input or a gate. A gate is a total function of earlier variables.

Every assignment to the inputs therefore gives each variable exactly one value, and appending a gate never
changes what is true of the existing variables. That is why a proof may add gates of its own.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from fractions import Fraction
from math import floor, prod
from typing import assert_never

from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.rationals import parse_integer
from exactnets.trusted.base.strict_json import Json

from .forms import ONE, ZERO, AffineForm, Constraint, FormOrScalar, Row, add_multiple, as_form

MAX_GATES = 5_000_000
MAX_DEGREE = 64  # of a product gate

Monomial = tuple[int, ...]  # sorted factors, with repetition; no factor is the constant or a product gate


class GateKind(StrEnum):
    """The kind of a variable. The comments give the value of a gate with the argument z."""

    ONE = "one"
    REAL = "real"
    INTEGER = "integer"
    LINEAR = "linear"  # z
    RELU = "relu"  # max(z, 0)
    STEP = "step"  # 1 if z >= 0, else 0
    FLOOR = "floor"  # the largest integer that is at most z
    PRODUCT = "product"  # a monomial: the row of z maps each factor to its exponent


INTEGER_KINDS = (GateKind.INTEGER, GateKind.STEP, GateKind.FLOOR)  # these take only integer values


def parse_integer_coefficient(value: Json) -> int:
    """Parse a coefficient that a certificate stores as text, as it does for very long integers."""
    if not isinstance(value, str):
        raise BadInput(f"expected an integer, found {quote_value(value)}")
    return parse_integer(value)


class Circuit:
    """Variable v has the kind `kinds[v]` and the argument `arguments[v]`.

    Each `add_*` method returns the form of its result. `parse_coefficient` parses the numbers of a proof
    that are not JSON integers.
    """

    def __init__(self, parse_coefficient: Callable[[Json], int] = parse_integer_coefficient) -> None:
        self.kinds = [GateKind.ONE]
        self.arguments = [ONE]
        self.inputs: list[int] = []
        self.products: dict[Monomial, int] = {}
        self.parse_coefficient = parse_coefficient

    def __len__(self) -> int:
        return len(self.kinds)

    def _append_variable(self, kind: GateKind, argument: AffineForm) -> AffineForm:
        variable = len(self.kinds)
        # Acyclicity guarantees that the gate has exactly one value.
        if argument.row and not 0 <= min(argument.row) <= max(argument.row) < variable:
            found = quote_value(sorted(argument.row))
            raise BadInput(f"gate {variable} may reference only earlier variables, but references {found}")
        if not variable % 1024:
            check_limit(variable, MAX_GATES, "gates in a circuit")
        self.kinds.append(kind)
        self.arguments.append(argument)
        return AffineForm({variable: 1})

    def add_input(self, integer: bool = False) -> AffineForm:
        """Append an input that ranges over the reals, or over the integers if `integer` is true."""
        self.inputs.append(len(self.kinds))
        return self._append_variable(GateKind.INTEGER if integer else GateKind.REAL, ZERO)

    def add_linear(self, argument: AffineForm) -> AffineForm:
        return self._append_variable(GateKind.LINEAR, argument)

    def add_relu(self, argument: AffineForm) -> AffineForm:
        return self._append_variable(GateKind.RELU, argument)

    def add_step(self, argument: AffineForm) -> AffineForm:
        return self._append_variable(GateKind.STEP, argument)

    def add_floor(self, argument: AffineForm) -> AffineForm:
        return self._append_variable(GateKind.FLOOR, argument)

    def add_maximum(self, a: FormOrScalar, b: FormOrScalar) -> AffineForm:
        """Append one ReLU gate, and return max(a, b) = relu(a - b) + b."""
        return self.add_relu(as_form(a) - b) + b

    def add_minimum(self, a: FormOrScalar, b: FormOrScalar) -> AffineForm:
        """Append one ReLU gate, and return min(a, b) = a - relu(a - b)."""
        return a - self.add_relu(as_form(a) - b)

    def get_factors(self, variable: int) -> Monomial:
        """Return `variable` as a monomial. The constant is the empty monomial."""
        if self.kinds[variable] is GateKind.PRODUCT:
            exponents = self.arguments[variable].row
            return tuple(factor for factor, exponent in exponents.items() for _ in range(exponent))
        return (variable,) if variable else ()

    def expand_product(self, f: Row, g: Row) -> dict[Monomial, int]:
        """Return the product of the rows `f` and `g`, as nonzero coefficients by monomial."""
        total: dict[Monomial, int] = {}
        for u, a in f.items():
            for v, b in g.items():
                monomial = tuple(sorted(self.get_factors(u) + self.get_factors(v)))
                total[monomial] = total.get(monomial, 0) + a * b
        return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}

    def find_monomial(self, monomial: Monomial) -> int | None:
        """Return the unique variable that equals `monomial`, or None if the circuit has none."""
        if len(monomial) > 1:
            return self.products.get(monomial)
        return monomial[0] if monomial else 0

    def add_monomial(self, monomial: Monomial) -> AffineForm:
        """Return the form of `monomial`, and append a product gate for it if the circuit has none."""
        if (variable := self.find_monomial(monomial)) is not None:
            return AffineForm({variable: 1})
        check_limit(len(monomial), MAX_DEGREE, "the degree of a product")
        exponents = {factor: monomial.count(factor) for factor in monomial}
        gate = self._append_variable(GateKind.PRODUCT, AffineForm(exponents))
        self.products[monomial] = len(self.kinds) - 1
        return gate

    def add_product(self, f: AffineForm, g: AffineForm) -> AffineForm:
        """Return `f * g` as a form over monomials. Missing product gates are appended in sorted order."""
        total: Row = {}
        for monomial, coefficient in sorted(self.expand_product(f.row, g.row).items()):
            add_multiple(total, coefficient, self.add_monomial(monomial).row)
        return AffineForm(total, f.denominator * g.denominator)

    def _assign_inputs(self, point: Sequence[Fraction], values: list[Fraction] | dict[int, Fraction]) -> None:
        if len(point) != len(self.inputs):
            raise BadInput(f"the point has {len(point)} coordinates, but needs {len(self.inputs)}")
        for variable, value in zip(self.inputs, point, strict=True):
            if self.kinds[variable] is GateKind.INTEGER and value.denominator != 1:
                raise BadInput(
                    f"variable {variable} is an integer, but is given a fraction: {quote_value(value)}"
                )
            values[variable] = value

    def _assign_gates(self, variables: Iterable[int], values: list[Fraction] | dict[int, Fraction]) -> None:
        """Evaluate the increasing `variables`, which must include all that they reference, into `values`."""
        kinds, arguments, zero, one = self.kinds, self.arguments, Fraction(0), Fraction(1)
        for variable in variables:
            argument = arguments[variable]
            match kind := kinds[variable]:
                case GateKind.RELU:
                    value = argument.evaluate_at(values)
                    value = zero if value.numerator < 0 else value
                case GateKind.LINEAR:
                    value = argument.evaluate_at(values)
                case GateKind.STEP:
                    value = zero if argument.evaluate_at(values) < 0 else one
                case GateKind.FLOOR:
                    value = Fraction(floor(argument.evaluate_at(values)))
                case GateKind.PRODUCT:
                    value = prod([values[v] ** exponent for v, exponent in argument.row.items()], start=one)
                case GateKind.REAL | GateKind.INTEGER:
                    continue
                case GateKind.ONE:
                    value = one
                case _:
                    assert_never(kind)
            values[variable] = value

    def evaluate_variables(self, point: Sequence[Fraction]) -> list[Fraction]:
        """Return the exact value of every variable, where `point` gives the values of the inputs in order."""
        values = [Fraction(0)] * len(self)
        self._assign_inputs(point, values)
        self._assign_gates(range(len(self)), values)
        return values

    def evaluate_cone(
        self, point: Sequence[Fraction], constraints: Iterable[Constraint]
    ) -> dict[int, Fraction]:
        """As `evaluate_variables`, for only the variables on which `constraints` depend.

        A variable that is not evaluated has no entry, so reading it raises an error and gives no wrong value.
        """
        cone = {variable for row, _ in constraints for variable in row}
        pending = [*cone]
        while pending:
            operands = self.arguments[pending.pop()].row.keys() - cone
            cone |= operands
            pending += operands
        values: dict[int, Fraction] = {}
        self._assign_inputs(point, values)
        self._assign_gates(sorted(cone), values)
        return values
