"""Yarotsky's networks for a square and for a product."""

from fractions import Fraction as F

from exactnets.lemma import DenseBuilder


def append_squares(net, terms, m):
    """Append Yarotsky's approximation of the square of each of `terms`, side by side, and return them."""
    states = [(term, term) for term in terms]
    for i in range(1, m + 1):
        neurons = net.layer(*[z for g, f in states for z in (g, g - F(1, 2), f)])
        hats = [2 * a - 4 * b for a, b in zip(neurons[::3], neurons[1::3], strict=True)]
        states = [(g, f - g / 4**i) for g, f in zip(hats, neurons[2::3], strict=True)]
    return [f for _, f in states]


def build_square(m):
    net = DenseBuilder(1)
    return net.finish(*append_squares(net, net.x, m))


def build_product(m):
    """x1*x2 = 2*((x1 + x2)/2)^2 - x1^2/2 - x2^2/2"""
    net = DenseBuilder(2)
    mean, first, second = append_squares(net, [(net.x[0] + net.x[1]) / 2, *net.x], m)
    return net.finish(2 * mean - first / 2 - second / 2)
