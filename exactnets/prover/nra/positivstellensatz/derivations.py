"""Sign conditions on polynomials that record their derivation, and the refutations made of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import fmpq

from exactnets.prover.nra.polynomials import Rational, RationalPoint, RationalPolynomial


@dataclass(frozen=True, eq=False)
class SignCondition:
    """`polynomial relation 0`. An instance of the base class is a hypothesis or a case's assumption."""

    polynomial: RationalPolynomial
    relation: str

    def holds_at(self, point: RationalPoint) -> bool:
        value = self.polynomial.evaluate_at(point)
        return value == 0 if self.relation == "=" else value >= 0 if self.relation == ">=" else value > 0

    @property
    def is_absurd(self) -> bool:
        return self.polynomial.is_constant and not self.holds_at({})


@dataclass(frozen=True, eq=False)
class SumCondition(SignCondition):
    summands: Sequence[tuple[Rational, SignCondition]]


@dataclass(frozen=True, eq=False)
class ProductCondition(SignCondition):
    first: SignCondition
    second: SignCondition


@dataclass(frozen=True, eq=False)
class MultipleCondition(SignCondition):
    equality: SignCondition
    factor: RationalPolynomial


@dataclass(frozen=True, eq=False)
class SquareCondition(SignCondition):
    root: RationalPolynomial


class SignSplit(NamedTuple):
    """A case split on a polynomial f, with a refutation of each case: f >= 0, and -f > 0."""

    nonnegative: SignCondition
    nonnegative_refutation: SignRefutation
    negative: SignCondition
    negative_refutation: SignRefutation


type SignRefutation = SignCondition | SignSplit  # a condition here is absurd
type CaseRefuter = Callable[[SignCondition], SignRefutation | None]

# Receives points that may satisfy all conditions, and ends the search by an exception if it accepts one.
type PointCallback = Callable[[RationalPoint], None]


def add_conditions(*summands: tuple[Rational, SignCondition]) -> SignCondition:
    """Return a linear combination. Only an equality may have a negative multiplier."""
    kept = [(multiplier, condition) for multiplier, condition in summands if multiplier]
    relations = {condition.relation for _, condition in kept}
    total = summands[0][1].polynomial * 0
    for multiplier, condition in kept:
        total += condition.polynomial * multiplier
    return SumCondition(total, ">" if ">" in relations else ">=" if ">=" in relations else "=", kept)


def multiply_conditions(first: SignCondition, second: SignCondition) -> SignCondition:
    relation = min(first.relation, second.relation, key=["=", ">=", ">"].index)
    return ProductCondition(first.polynomial * second.polynomial, relation, first, second)


def multiply_equality(equality: SignCondition, factor: RationalPolynomial) -> SignCondition:
    if factor.is_constant:
        return add_conditions((factor.get_coefficient(), equality))
    return MultipleCondition(equality.polynomial * factor, "=", equality, factor)


def square_polynomial(root: RationalPolynomial) -> SignCondition:
    return SquareCondition(root * root, ">=", root)


def split_equality(condition: SignCondition) -> list[SignCondition]:
    """Return the two inequalities of an equality, or an inequality itself."""
    if condition.relation != "=":
        return [condition]
    return [SumCondition(condition.polynomial * sign, ">=", [(sign, condition)]) for sign in (1, -1)]


def split_on_sign(
    polynomial: RationalPolynomial,
    refute_nonnegative: CaseRefuter,
    refute_negative: CaseRefuter | None = None,
) -> SignRefutation | None:
    """Refute both signs of `polynomial`. `refute_negative` defaults to `refute_nonnegative`."""
    nonnegative, negative = SignCondition(polynomial, ">="), SignCondition(-polynomial, ">")
    if (first := refute_nonnegative(nonnegative)) is None:
        return None
    if (second := (refute_negative or refute_nonnegative)(negative)) is None:
        return None
    return SignSplit(nonnegative, first, negative, second)


def collect_conditions(refutation: SignRefutation) -> set[SignCondition]:
    """Return every condition that `refutation` derives or uses."""
    conditions: set[SignCondition] = set()
    pending = [refutation]
    while pending:
        if isinstance(node := pending.pop(), SignSplit):
            pending += node
        elif node not in conditions:
            conditions.add(node)
            match node:
                case SumCondition():
                    pending += [summand for _, summand in node.summands]
                case ProductCondition():
                    pending += [node.first, node.second]
                case MultipleCondition():
                    pending.append(node.equality)
    return conditions


def list_bounds(
    linear: Iterable[SignCondition], variable: int
) -> tuple[list[SignCondition], list[SignCondition]]:
    """Return the lower bounds on `variable` x, each as x - L, and its upper bounds, each as U - x."""
    lower: list[SignCondition] = []
    upper: list[SignCondition] = []
    for condition in linear:
        if coefficient := condition.polynomial.get_coefficient(variable):
            (lower if coefficient > 0 else upper).append(add_conditions((1 / abs(coefficient), condition)))
    return lower, upper


def find_interval(
    linear: Iterable[SignCondition], variable: int
) -> tuple[SignCondition | None, SignCondition | None]:
    """Return the tightest constant lower and upper bound on `variable`, where there is one."""
    constant_bounds = [condition for condition in linear if condition.polynomial.variables == {variable}]
    lower, upper = (
        min(side, key=lambda bound: (bound.polynomial.get_coefficient(), bound.relation != ">"), default=None)
        for side in list_bounds(constant_bounds, variable)
    )
    return lower, upper


def find_bisection_point(lower: SignCondition | None, upper: SignCondition | None) -> fmpq:
    """Return the midpoint of an interval. A half-line is cut at doubling distances from its end."""
    if lower and upper:
        return (upper.polynomial.get_coefficient() - lower.polynomial.get_coefficient()) / 2
    if (bound := lower or upper) is None:
        return fmpq(0)
    constant = bound.polynomial.get_coefficient()
    inside = max(abs(constant), fmpq(1)) - constant
    return inside if lower else -inside
