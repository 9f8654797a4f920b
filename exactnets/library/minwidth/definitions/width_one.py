"""The distance from ReLU of a network of width 1 with a ReLU-like activation, by interval arithmetic."""

import heapq
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from exactnets.trusted.analysis.activations import enclose_activation, enclose_half_line
from exactnets.trusted.analysis.intervals import (
    ONE_INTERVAL,
    ZERO_INTERVAL,
    absolute,
    add,
    get_endpoints,
    make_interval,
    make_point_interval,
    multiply,
    round_outward,
    subtract,
)
from exactnets.trusted.networks.dense import DenseNetwork


def enclose_relu_distance(
    h: DenseNetwork, low: Fraction, high: Fraction, bits: int
) -> tuple[Fraction, Fraction]:
    """Return a lower and an upper bound on |h(x) - relu(x)| on [low, high], whose interior must not contain
    0.

    Each neuron's value is represented as a * x + b, with intervals a and b, so that the x in h cancels that
    in ReLU.
    """
    x, a, b = make_interval(low, high), ONE_INTERVAL, ZERO_INTERVAL
    for k, (_, (row,)) in enumerate(h.layers):
        weight = make_point_interval(row.get_coefficient(1))
        a = round_outward(multiply(weight, a), bits)
        b = round_outward(add(multiply(weight, b), make_point_interval(row.get_coefficient(0))), bits)
        if k == h.depth:
            break
        z = add(multiply(a, x), b)
        if z[0] < 0 < z[1]:
            a, b = ZERO_INTERVAL, enclose_activation(h.activation, z, bits)
        else:
            linear_slope, remainder = enclose_half_line(h.activation, z, z[0] >= 0, bits)
            a = multiply(linear_slope, a)
            b = add(multiply(linear_slope, b), remainder)
    return get_endpoints(absolute(add(multiply(subtract(a, ONE_INTERVAL) if low >= 0 else a, x), b)))


class DistanceBounds(NamedTuple):
    """The distance is at most `upper_bound` everywhere, and at least `lower_bound` on all of [low, high]."""

    upper_bound: Fraction
    lower_bound: Fraction
    low: Fraction
    high: Fraction


def find_worst_subinterval(
    h: DenseNetwork, low: Fraction, high: Fraction, eps: Fraction, bits: int, max_bisections: int
) -> DistanceBounds:
    """Bisect the subinterval with the largest upper bound, until it decides whether |h - relu| <= `eps`."""

    def create_entry(low: Fraction, high: Fraction) -> tuple[Fraction, ...]:
        lower_bound, upper_bound = enclose_relu_distance(h, low, high, bits)
        return -upper_bound, lower_bound, low, high  # negated, since heapq is a min-heap

    knots = [low, Fraction(0), high] if low < 0 < high else [low, high]
    heap = sorted(create_entry(left, right) for left, right in pairwise(knots))
    for _ in range(max_bisections):
        negated_upper_bound, lower_bound, low, high = heap[0]
        is_undecided = lower_bound <= eps < -negated_upper_bound
        if not is_undecided or low == high:
            break
        midpoint = (low + high) / 2
        heapq.heapreplace(heap, create_entry(low, midpoint))
        heapq.heappush(heap, create_entry(midpoint, high))
    negated_upper_bound, lower_bound, low, high = heap[0]
    return DistanceBounds(-negated_upper_bound, lower_bound, low, high)
