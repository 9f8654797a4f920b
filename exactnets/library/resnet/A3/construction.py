"""Proposition A.3: the basic operations, each one block on coordinate i of the state."""

from fractions import Fraction

from exactnets.builders.construction import Construction
from exactnets.builders.residual import ResidualBuilder, ResidualGates
from exactnets.library.entry import LibraryEntry


def append_shift(net: ResidualBuilder, i: int, c: Fraction | int) -> ResidualGates:
    """Append the block R -> R + c on coordinate `i`."""
    return net.block(i, c, 1)


def append_maximum(
    net: ResidualBuilder, i: int, alpha: Fraction | int, beta: Fraction | int
) -> ResidualGates:
    """Append the block R -> max{R, alpha R + beta} on coordinate `i`."""
    return net.block(i, 1, net.x[i] * (alpha - 1) + beta)


def append_minimum(
    net: ResidualBuilder, i: int, alpha: Fraction | int, beta: Fraction | int
) -> ResidualGates:
    """Append the block R -> min{R, alpha R + beta} on coordinate `i`."""
    return net.block(i, -1, net.x[i] * (1 - alpha) - beta)


def build_construction(operation: str, c: Fraction | None, alpha: Fraction, beta: Fraction) -> Construction:
    net = ResidualBuilder(1)
    if operation == "shift":
        append_shift(net, 0, beta)
    else:
        (append_maximum if operation == "max" else append_minimum)(net, 0, alpha, beta)
    return Construction(net.finish(*net.x))


LIBRARY_ENTRY = LibraryEntry(build_construction)
