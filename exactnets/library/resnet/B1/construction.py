"""Proposition B.1: the increasing trapezoid function, and then the adjustment (4). It is C.1 for d = 1."""

from fractions import Fraction

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry
from exactnets.library.resnet.C1.construction import build_step_network
from exactnets.trusted.base.validators import Vector

ERRATA = [
    "The paper divides by H = max |h|. For h = 0 the levels are laid out as for H = 1. Cells are half-open."
]


def build_construction(knots: Vector, values: Vector, delta: Fraction) -> Construction:
    return build_step_network([knots], values, delta)


LIBRARY_ENTRY = LibraryEntry(build_construction, ERRATA)
