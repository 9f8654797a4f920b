"""Enclosures of means and covariances on a simplex, for a uniformly distributed point.

A Taylor model bounds a function's mean only to within its remainder, which is of second order in the
subdomain's size. The identities here give the mean to third order, so an integral needs far fewer leaves.
Below, E is the mean.
"""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import zip_longest
from math import prod

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.forms import AffineForm

from .intervals import (
    Interval,
    absolute,
    add,
    enclose_form,
    make_interval,
    make_point_interval,
    multiply,
    round_outward,
    subtract,
)
from .subdomains import MODEL_BITS, MOMENT_SCALE, Subdomain, TaylorModel
from .taylor_models import (
    SECOND_DERIVATIVES,
    Enclosure,
    TargetModeler,
    get_function_enclosures,
    get_power_enclosures,
    model_product,
)
from .terms import AtomTable, NonlinearAtom


def enclose_model_mean(subdomain: Subdomain, model: TaylorModel) -> Interval:
    """Enclose the mean of any function within `model`. Each of the n coordinates has the mean 1/n."""
    (low, high, denominator, slopes), n = model, len(subdomain.open_facets)
    return n * low + sum(slopes), n * high + sum(slopes), n * denominator


def enclose_covariance(subdomain: Subdomain, u: TaylorModel, v: TaylorModel) -> Interval:
    """Enclose the covariance of any function within `u` and any within `v`.

    Each is an affine part plus a remainder. For the affine parts, cov(a, b) = (var(a + b) - var(a - b))/4.
    Each of the three other terms is at most the product of two standard deviations, by Cauchy-Schwarz, and
    a standard deviation is at most half the width of the range, by Popoviciu's inequality.
    """
    pairs = [*zip_longest(u.slopes, v.slopes, fillvalue=0)]
    _, sum_variance = subdomain.compute_moments([a + b for a, b in pairs])
    _, difference_variance = subdomain.compute_moments([a - b for a, b in pairs])
    center = sum_variance - difference_variance
    (u_low, u_high, _), (v_low, v_high, _) = subdomain.enclose_model(u), subdomain.enclose_model(v)
    u_remainder, v_remainder = u.high - u.low, v.high - v.low
    u_affine, v_affine = u_high - u_low - u_remainder, v_high - v_low - v_remainder
    radius = (u_affine * v_remainder + v_affine * u_remainder + u_remainder * v_remainder) * MOMENT_SCALE**2
    return center - radius, center + radius, 4 * MOMENT_SCALE**2 * u.denominator * v.denominator


def _enclose_function_mean(
    subdomain: Subdomain, enclose: Enclosure, enclose_curvature: Enclosure, z: TaylorModel, z_mean: Interval
) -> Interval:
    """Enclose E f(z), given enclosures of f, of its second derivative, and of E z.

    On the range [a, b] of z, f(z) = chord(z) - f''(xi) * w/2 for w = (z - a)(b - z) and some xi in [a, b].
    Since w >= 0, the mean of f''(xi) * w is a value in the enclosure of f'' times E w, and
    E w = (E z - a)(b - E z) - var z.
    """
    a, b, d = interval = subdomain.enclose_model(z)
    if a == b:
        return enclose(interval)
    curvature = enclose_curvature(interval)
    left, right = enclose(make_point_interval(Fraction(a, d))), enclose(make_point_interval(Fraction(b, d)))
    from_left, to_right = subtract(z_mean, (a, a, d)), subtract((b, b, d), z_mean)
    chord_mean = add(left, multiply(subtract(right, left), multiply(from_left, (d, d, b - a))))
    w_low, w_high, e = subtract(multiply(from_left, to_right), enclose_covariance(subdomain, z, z))
    return subtract(chord_mean, multiply(curvature, (w_low, w_high, 2 * e)))


class MeanModeler(TargetModeler):
    """Also encloses the means of a target's forms. Raises `EnclosureError` as `TargetModeler` does."""

    def __init__(self, terms: AtomTable, subdomain: Subdomain) -> None:
        super().__init__(terms, subdomain)
        self.means: dict[int, Interval] = {}

    def enclose_mean(self, form: AffineForm) -> Interval:
        return enclose_form(form, self._enclose_variable_mean)

    def _enclose_variable_mean(self, variable: int) -> Interval:
        if variable not in self.means:
            mean = None
            if variable > self.terms.count:
                with suppress(BadInput):  # the second derivative may have no enclosure
                    mean = self._enclose_atom_mean(self.terms.atoms[variable])
            mean = mean or enclose_model_mean(self.subdomain, self.model_form(AffineForm({variable: 1})))
            self.means[variable] = round_outward(mean, 2 * MODEL_BITS)
        return self.means[variable]

    def _enclose_atom_mean(self, atom: NonlinearAtom) -> Interval | None:
        """Enclose the mean of a sum, a product or a smooth function. Return None for any other atom."""
        name, subdomain, operands = atom.operation, self.subdomain, atom.operands
        if name == "sum":
            return reduce(add, map(self.enclose_mean, operands))
        if name == "product":  # E uv = E u * E v + cov(u, v)
            u, mean = self.model_form(operands[0]), self.enclose_mean(operands[0])
            for index, operand in enumerate(operands[1:], 2):
                v = self.model_form(operand)
                mean = add(multiply(mean, self.enclose_mean(operand)), enclose_covariance(subdomain, u, v))
                if index < len(operands):
                    u, mean = model_product(subdomain, u, v), round_outward(mean, 2 * MODEL_BITS)
            return mean
        if name == "power" and operands[1].is_constant:
            enclosures = get_power_enclosures(make_point_interval(operands[1].get_coefficient(0)))
        elif name == "sqrt":
            enclosures = get_power_enclosures((1, 1, 2))
        elif name == "log" or name in SECOND_DERIVATIVES:
            enclosures = get_function_enclosures(name)
        else:
            return None
        z = operands[0]
        return _enclose_function_mean(subdomain, *enclosures, self.model_form(z), self.enclose_mean(z))


def _compute_relu_mean(values: Sequence[int]) -> Fraction | None:
    """Return E relu(g), for the affine g with these `values` at the n vertices of a simplex.

    If only the value v is positive, then g > 0 on a corner simplex. Its relative volume is the product of
    v/(v - w) over the other values w, and the mean of g on it is v/n. If only one value is negative, this
    applies to relu(g) = g + relu(-g). Otherwise return None.
    """
    positive, n = [v for v in values if v > 0], len(values)
    if not positive:
        return Fraction(0)
    if len(positive) == 1:
        return Fraction(positive[0] ** n, n * prod([positive[0] - w for w in values if w <= 0]))
    if sum(v < 0 for v in values) > 1 or (reflected := _compute_relu_mean([-v for v in values])) is None:
        return None
    return Fraction(sum(values), n) + reflected


def enclose_power_mean(subdomain: Subdomain, error: TaylorModel, mean: Interval, p: int) -> Interval | None:
    """Enclose E |e|^p on a simplex, or return None. e is within `error`, and `mean` encloses E e.

    For p = 2 this is (E e)^2 + var e. For p = 1 it is s E e + 2 E relu(-s e) with either sign s, and relu is
    increasing, so the two ends of the remainder bound the last term. That term is 0 if s e is never negative.
    """
    if p == 2:
        return add(multiply(absolute(mean), absolute(mean)), enclose_covariance(subdomain, error, error))
    low, high, d = subdomain.enclose_model(error)
    if low >= 0 or high <= 0:
        return absolute(mean)
    s = 1 if mean[0] > 0 else -1
    slopes = error.slopes or [0] * len(subdomain.open_facets)
    first, second = (_compute_relu_mean([-s * (slope + end) for slope in slopes]) for end in error[:2])
    if first is None or second is None:
        return None
    return add(multiply((s, s, 1), mean), multiply((2, 2, d), make_interval(first, second)))
