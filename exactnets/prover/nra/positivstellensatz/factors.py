"""The sign of a polynomial, from the signs of its irreducible factors."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from exactnets.prover.nra.polynomials import RationalPolynomial

from .derivations import SignCondition, SignRefutation, add_conditions, multiply_conditions, split_on_sign

# For each factor f: f > 0; or -f > 0; or both f >= 0 and -f >= 0.
type FactorSigns = Mapping[RationalPolynomial, Sequence[SignCondition]]


def list_factors(condition: SignCondition) -> list[tuple[RationalPolynomial, int]]:
    return condition.polynomial.factorization[1]


def split_trichotomy(
    polynomial: RationalPolynomial, refute_case: Callable[[list[SignCondition]], SignRefutation | None]
) -> SignRefutation | None:
    """Refute the cases in which `polynomial` is zero, positive and negative."""

    def refute_strict(condition: SignCondition) -> SignRefutation | None:
        return refute_case([condition])

    def refute_nonnegative(lower: SignCondition) -> SignRefutation | None:
        return split_on_sign(-polynomial, lambda upper: refute_case([lower, upper]), refute_strict)

    return split_on_sign(polynomial, refute_nonnegative, refute_strict)


def contradict_by_factors(condition: SignCondition, signs: FactorSigns) -> SignCondition | None:
    """Return an absurd condition, if every factor of `condition` has a sign and their product violates it."""
    factors = list_factors(condition)
    if any(factor not in signs for factor, _ in factors):
        return None
    copies = sorted(
        [signs[factor] for factor, exponent in factors for _ in range(exponent)], key=len, reverse=True
    )
    monomial, coefficient = next(iter(condition.polynomial.terms.items()))
    for first in copies[0]:
        product = reduce(multiply_conditions, [options[0] for options in copies[1:]], first)
        ratio = -product.polynomial.terms[monomial] / coefficient
        if ratio > 0 or condition.relation == "=":
            total = add_conditions((ratio, condition), (1, product))
            if total.is_absurd:
                return total
    return None
