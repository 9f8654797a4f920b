"""The value of a single gate, for code that evaluates only a part of a circuit."""

from fractions import Fraction
from math import floor

from exactnets.trusted.kernel.circuit import GateKind


def apply_gate(kind: GateKind, argument: Fraction) -> Fraction:
    """Return the value of a ReLU, step or floor gate at `argument`, or `argument` for any other kind."""
    match kind:
        case GateKind.RELU:
            return max(argument, Fraction(0))
        case GateKind.STEP:
            return Fraction(argument >= 0)
        case GateKind.FLOOR:
            return Fraction(floor(argument))
        case _:
            return argument
