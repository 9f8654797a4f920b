"""Polynomials with integer coefficients: the coefficients of a proof for all parameters.

A variable's name gives its range: p_... is positive, w_... is zero or positive, and r_... is any real number.
A comparison is true only if the terms show that it holds for all values, so a false one says nothing.
A constant is always an `int`, never a `SlackPolynomial`.
"""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from math import gcd as integer_gcd
from math import prod

from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.rationals import format_rational, parse_integer

MAX_TERMS = 1_000_000  # the number of term products in one multiplication
MAX_DEGREE = 200
MAX_GCD_BITS, MAX_GCD_VARIABLES = 100_000, 100  # above these, only the content is divided out

Monomial = tuple[str, ...]  # sorted names, each as often as its power
Terms = dict[Monomial, int]
type RingElement = int | SlackPolynomial

_TERM = re.compile(r"([-+]?[0-9]+)((?:\*[pwr]_[A-Za-z0-9_]{1,40})*)")


def get_terms(value: RingElement) -> Terms:
    return value.terms if isinstance(value, SlackPolynomial) else {(): value} if value else {}


def _collect_terms(pairs: Iterable[tuple[Monomial, int]]) -> RingElement:
    terms: Terms = {}
    for monomial, c in pairs:
        terms[monomial] = terms.get(monomial, 0) + c
    terms = {monomial: c for monomial, c in terms.items() if c}
    return SlackPolynomial(terms) if any(terms) else terms.get((), 0)


@lru_cache(maxsize=4096)
def _has_sign(value: RingElement, sign: int, strict: bool) -> bool:
    """Whether every term of sign * value is non-negative and, if `strict`, one is positive."""
    is_strict_enough = not strict
    for monomial, c in get_terms(value).items():
        ranges = [name[0] for name in monomial]
        if sign * c < 0 or "r" in ranges:
            return False
        is_strict_enough = is_strict_enough or "w" not in ranges
    return is_strict_enough


class SlackPolynomial:
    __slots__ = ("_hash", "terms")

    def __init__(self, terms: Terms) -> None:
        self.terms, self._hash = terms, 0

    def __add__(self, other: RingElement) -> RingElement:
        return _collect_terms([*self.terms.items(), *get_terms(other).items()]) if other else self

    def __mul__(self, other: RingElement) -> RingElement:
        if other == 1:
            return self
        if isinstance(other, int):
            return (
                SlackPolynomial({monomial: c * other for monomial, c in self.terms.items()}) if other else 0
            )
        check_limit(len(self.terms) * len(other.terms), MAX_TERMS, "terms in a product of polynomials")
        check_limit(
            max(map(len, self.terms)) + max(map(len, other.terms)), MAX_DEGREE, "a polynomial's degree"
        )
        return _collect_terms(
            (tuple(sorted(m + n)), c * d) for m, c in self.terms.items() for n, d in other.terms.items()
        )

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> RingElement:
        return self * -1

    def __sub__(self, other: RingElement) -> RingElement:
        return self + -other

    def __rsub__(self, other: RingElement) -> RingElement:
        return -self + other

    def __floordiv__(self, divisor: RingElement) -> RingElement:
        return _divide_exactly(self, divisor)

    def __rfloordiv__(self, dividend: RingElement) -> RingElement:
        return _divide_exactly(dividend, self)

    def __ge__(self, other: RingElement) -> bool:
        return _has_sign(self - other, 1, False)

    def __gt__(self, other: RingElement) -> bool:
        return _has_sign(self - other, 1, True)

    def __le__(self, other: RingElement) -> bool:
        return _has_sign(self - other, -1, False)

    def __lt__(self, other: RingElement) -> bool:
        return _has_sign(self - other, -1, True)

    def __eq__(self, other: object) -> bool:
        """Whether they are the same polynomial. Two that differ may still agree at some values."""
        return isinstance(other, SlackPolynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        self._hash = self._hash or hash(frozenset(self.terms.items()))
        return self._hash

    def __repr__(self) -> str:
        """Return the text that `parse_polynomial` accepts."""
        return "+".join("*".join([format_rational(c), *names]) for c, names in self.list_monomials()).replace(
            "+-", "-"
        )

    def list_monomials(self) -> list[tuple[int, Monomial]]:
        return [(c, monomial) for monomial, c in sorted(self.terms.items())]

    def evaluate_at(self, values: Mapping[str, Fraction]) -> Fraction:
        return Fraction(sum(prod(map(values.__getitem__, m)) * c for m, c in self.terms.items()))

    @staticmethod
    def compute_common_factor(coefficients: Iterable[RingElement]) -> RingElement:
        """Return a common divisor of `coefficients` that is known to be positive."""
        parts = sorted([c for c in coefficients if c], key=lambda c: len(get_terms(c)))
        factor = parts[0]
        for part in parts[1:]:
            if (factor := compute_gcd(factor, part)) == 1:
                break
        for candidate in (factor, -factor):
            if candidate > 0:
                return candidate
        return integer_gcd(*get_terms(factor).values())


def parse_polynomial(value: object) -> RingElement:
    """Parse text such as `3-2*p_h*p_h+1*w_m`, in which each term starts with its integer coefficient."""
    pairs, offset = [], 0
    while (
        isinstance(value, str)
        and (term := _TERM.match(value, offset))
        and (not offset or value[offset] in "-+")
    ):
        names = tuple(sorted(term[2].split("*")[1:]))
        check_limit(len(names), MAX_DEGREE, "a polynomial's degree")
        pairs.append((names, parse_integer(term[1])))
        if (offset := term.end()) == len(value):
            return _collect_terms(pairs)
    raise BadInput(f"{quote_value(value)} is not a polynomial")


def _find_leading_monomial(terms: Terms) -> Monomial:
    return max(terms, key=lambda monomial: (len(monomial), monomial))


@lru_cache(maxsize=4096)
def find_quotient(dividend: RingElement, divisor: RingElement) -> RingElement | None:
    """Return the exact quotient, or None. The loop keeps dividend = total * divisor + remainder."""
    leading = _find_leading_monomial(divisor_terms := get_terms(divisor))
    total: Terms = {}
    remainder = get_terms(dividend).copy()
    while remainder:
        remainder_leading = _find_leading_monomial(remainder)
        names, c = list(remainder_leading), remainder[remainder_leading] // divisor_terms[leading]
        if remainder[remainder_leading] % divisor_terms[leading] or any(
            remainder_leading.count(name) < leading.count(name) for name in leading
        ):
            return None
        for name in leading:
            names.remove(name)
        total[tuple(names)] = c
        for monomial, d in divisor_terms.items():
            product = tuple(sorted([*names, *monomial]))
            if left := remainder.pop(product, 0) - c * d:
                remainder[product] = left
    return _collect_terms(total.items())


def _divide_exactly(dividend: RingElement, divisor: RingElement) -> RingElement:
    if (found := dividend if divisor == 1 else find_quotient(dividend, divisor)) is None:
        raise ValueError("the division is not exact")
    return found


@lru_cache(maxsize=4096)
def compute_gcd(a: RingElement, b: RingElement) -> RingElement:
    """Return a common divisor of the nonzero `a` and `b`, which is usually the greatest up to sign.

    This is the heuristic GCD algorithm: substitute a large integer for one variable, and reconstruct a
    candidate from the digits of the resulting GCD. It is sound because a candidate must divide both.
    """
    content = integer_gcd(*get_terms(a).values(), *get_terms(b).values())
    if isinstance(a, int) or isinstance(b, int):
        return content
    if a == b:
        return a
    names = {name for monomial in (*a.terms, *b.terms) for name in monomial}
    name, base = max(names), 2 * max(map(abs, [*a.terms.values(), *b.terms.values()])) + 29
    size = base.bit_length() * max(map(len, [*a.terms, *b.terms]))
    if size < MAX_GCD_BITS and len(names) < MAX_GCD_VARIABLES:
        images = [
            _collect_terms(
                (tuple(n for n in m if n != name), c * base ** m.count(name)) for m, c in p.terms.items()
            )
            for p in (a, b)
        ]
        digits = []
        for monomial, c in get_terms(compute_gcd(*images)).items():
            while c:
                c, digit = divmod(c + base // 2, base)
                digits.append((monomial, digit - base // 2))
                monomial = tuple(sorted([*monomial, name]))
        candidate = _collect_terms(digits)
        candidate = candidate // integer_gcd(*get_terms(candidate).values()) * content
        if find_quotient(a, candidate) is not None and find_quotient(b, candidate) is not None:
            return candidate
    return content
