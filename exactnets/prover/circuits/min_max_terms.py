"""Recover maxima and minima from affine forms over ReLU gates.

A form that reads a ReLU is the maximum or the minimum of two other forms: those with 0 and with the gate's
argument substituted for the gate. In a circuit built from max and min, these are the operands.
"""

from collections.abc import Container
from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import ZERO, AffineForm

from .cone_of_influence import collect_fanin


class MinMaxTerm(NamedTuple):
    """The maximum or minimum of `operands`: the form with `gate` inactive, and with `gate` active."""

    gate: int
    is_maximum: bool
    operands: tuple[AffineForm, AffineForm]


class MinMaxDecomposer:
    """Decomposes forms on their ReLUs. If `visible_gates` is given, other ReLUs are treated as inputs."""

    def __init__(self, circuit: Circuit, visible_gates: Container[int] | None = None) -> None:
        self.circuit, self.visible_gates = circuit, visible_gates
        self._decompositions: dict[AffineForm, MinMaxTerm | None] = {}
        # For the gate relu(a - b): the ReLU parts of max(a, b) and of -min(a, b).
        self._completions: dict[int, tuple[AffineForm, AffineForm]] = {}

    def _is_visible(self, variable: int) -> bool:
        is_relu = self.circuit.kinds[variable] is GateKind.RELU
        return is_relu and (self.visible_gates is None or variable in self.visible_gates)

    def _get_relu_part(self, form: AffineForm) -> AffineForm:
        return AffineForm({v: c for v, c in form.row.items() if self._is_visible(v)}, form.denominator)

    def decompose_term(self, form: AffineForm) -> MinMaxTerm | None:
        """Decompose `form` on its last ReLU. Return None if it reads no ReLU."""
        if form not in self._decompositions:
            self._decompositions[form] = None
            if gate := max(self._get_relu_part(form).row, default=0):
                inactive = AffineForm({v: c for v, c in form.row.items() if v != gate}, form.denominator)
                active = inactive + self.circuit.arguments[gate] * form.get_coefficient(gate)
                self._decompositions[form] = MinMaxTerm(gate, form.row[gate] > 0, (inactive, active))
        return self._decompositions[form]

    def _is_single_term(self, relu_part: AffineForm) -> bool:
        gate = max(relu_part.row, default=0)
        return not gate or relu_part / relu_part.get_coefficient(gate) in self._completions[gate]

    def _select_leading_term(self, relu_part: AffineForm) -> tuple[Fraction, AffineForm]:
        if not relu_part.row:
            return Fraction(0), ZERO
        gate = max(relu_part.row)
        factor = relu_part.get_coefficient(gate)

        def rank_remainder(term: AffineForm) -> tuple[bool, int]:
            remainder = relu_part - term * factor
            return not self._is_single_term(remainder), len(remainder.row)

        return factor, min(self._completions[gate], key=rank_remainder)

    def find_leading_term(self, form: AffineForm) -> tuple[Fraction, AffineForm]:
        """For a difference of two min/max terms, return the factor and the ReLU part of the later term."""
        relu_part = self._get_relu_part(form)
        new_gates = relu_part.row.keys() - self._completions.keys()
        for gate in collect_fanin(self.circuit, new_gates, self._completions):
            if self._is_visible(gate):
                z, y = self._get_relu_part(self.circuit.arguments[gate]), AffineForm({gate: 1})
                factor, term = self._select_leading_term(z)
                self._completions[gate] = y - (z - term * factor), y - term * factor
        return self._select_leading_term(relu_part)
