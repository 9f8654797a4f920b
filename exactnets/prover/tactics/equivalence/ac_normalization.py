"""Rewriting modulo the associativity and commutativity of max and min.

A gate *owns* the atoms that it, or a gate in its fan-in, introduced. With some of them, a ReLU adds up to a
maximum of operands over other atoms. If other gates compute that maximum too, the ReLU needs no atom.
"""

from collections.abc import Set
from fractions import Fraction
from typing import NamedTuple

from exactnets.prover.cdcl.threshold_prover import ThresholdProver
from exactnets.prover.circuits.input_box import InputBox
from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.tasks import Task, limit_work
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import ZERO, AffineForm
from exactnets.trusted.kernel.rules import Sequent

from .structural_hashing import GateRewrite, StructuralHasher, normalize_gate

MAX_OPERANDS = 200  # in a maximum, with those that other gates build from them
WORK_PER_GATE = 200  # that the proof of a match may take


class MaxOperand(NamedTuple):
    """The maximum of the leaf operands whose bits are set in `covers`, as these `gates` compute it."""

    covers: int
    gates: frozenset[int]


class FlattenedMaximum(NamedTuple):
    """`value` is a form over the owned `gates`, and equals the maximum of `size` leaf operands."""

    value: AffineForm
    gates: frozenset[int]
    size: int
    operands: dict[AffineForm, MaxOperand]

    def scale_by(self, factor: Fraction) -> FlattenedMaximum:
        operands = {form * factor: operand for form, operand in self.operands.items()}
        return FlattenedMaximum(self.value * factor, self.gates, self.size, operands)


_ZERO_MAXIMUM = FlattenedMaximum(ZERO, frozenset(), 1, {ZERO: MaxOperand(1, frozenset())})


class AcNormalizer(StructuralHasher):
    def __init__(self, proof: SpeculativeProof, box: InputBox) -> None:
        super().__init__(proof, box)
        self._owned_atoms: dict[int, Set[int]] = {}  # by gate: the atoms in its form that it owns
        self._maxima: dict[int, FlattenedMaximum] = {}  # by atom
        self._pending: dict[int, FlattenedMaximum] = {}  # by gate: its maximum, less the gate itself

    def _get_owned_atoms(self, gate: int) -> set[int]:
        return {atom for v in self.circuit.arguments[gate].row for atom in self._owned_atoms.get(v, ())}

    def on_gate_rewritten(self, gate: int, atom: int | None) -> None:
        owned, maximum = self._get_owned_atoms(gate), self._pending.pop(gate, None)
        if atom is not None and maximum is not None:
            owned.add(atom)
            value, gates = maximum.value + AffineForm({atom: 1}), maximum.gates | {atom}
            self._maxima[atom] = maximum._replace(value=value, gates=gates)
        self._owned_atoms[gate] = owned & self.forms[gate].row.keys()

    def _split_difference(
        self, z: AffineForm, owned: Set[int]
    ) -> tuple[FlattenedMaximum, FlattenedMaximum, AffineForm]:
        """Return `z` as one maximum, less another, plus a rest, which may be all of `z`."""
        sides, rest = {True: _ZERO_MAXIMUM, False: _ZERO_MAXIMUM}, z
        while atom := max(owned & rest.row.keys(), default=0):
            factor, maximum = rest.get_coefficient(atom), self._maxima[atom]
            if sides[factor > 0] is not _ZERO_MAXIMUM or 2 * len(maximum.operands) > MAX_OPERANDS:
                return _ZERO_MAXIMUM, _ZERO_MAXIMUM, z
            sides[factor > 0], rest = maximum.scale_by(abs(factor)), rest - maximum.value * factor
        return sides[True], sides[False], rest

    def _look_up_maximum(
        self, a: AffineForm, b: AffineForm, owned: Set[int]
    ) -> tuple[AffineForm, Set[int]] | None:
        """Return max(a, b) and the atom that it reads, if that atom exists and is not `owned`."""
        if not any((z := a - b).row):
            return (a if z.get_coefficient(0) > 0 else b), set()
        core, factor, rest = normalize_gate(self.circuit.kinds, GateKind.RELU, z)
        atom, value = self.atoms.get((GateKind.RELU, core), (0, ZERO))
        return (value * factor + rest + b, {atom}) if atom and atom not in owned else None

    def _join_maxima(
        self, positive: FlattenedMaximum, negative: FlattenedMaximum, rest: AffineForm
    ) -> tuple[FlattenedMaximum, int]:
        """Return both maxima as one, with the operands that other gates combine, and the pairs tried."""
        owned, pair_count = positive.gates | negative.gates, 0
        operands = {form + rest: operand for form, operand in positive.operands.items()}
        pending = [
            (form, MaxOperand(t.covers << positive.size, t.gates)) for form, t in negative.operands.items()
        ]
        while pending and len(operands) < MAX_OPERANDS:
            form, operand = pending.pop()
            if (existing := operands.get(form)) is not None:
                if not operand.covers & ~existing.covers:
                    continue
                operand = MaxOperand(operand.covers | existing.covers, operand.gates | existing.gates)
            operands[form] = operand
            pair_count += len(operands)
            for other, (covers, gates) in operands.items():
                if covers & ~operand.covers and (larger := self._look_up_maximum(form, other, owned)):
                    pending.append(
                        (larger[0], MaxOperand(covers | operand.covers, gates | operand.gates | larger[1]))
                    )
        return FlattenedMaximum(negative.value, owned, positive.size + negative.size, operands), pair_count

    def propose_rewrite(self, gate: int, z: AffineForm) -> Task[GateRewrite | None]:
        if self.circuit.kinds[gate] is not GateKind.RELU:
            return None
        maximum, pair_count = self._join_maxima(*self._split_difference(z, self._get_owned_atoms(gate)))
        self._pending[gate] = maximum
        yield pair_count
        for form, operand in maximum.operands.items():
            if operand.covers.bit_count() == maximum.size:
                y = self.circuit.add_relu(z)
                gates = maximum.gates | operand.gates | y.row.keys()
                goal = Sequent([], [form.equals(y + maximum.value)])
                search = ThresholdProver(self.proof, gates).prove_sequent(goal)
                lemma = yield from limit_work(search, WORK_PER_GATE * len(gates))
                if isinstance(lemma, LemmaReference):
                    justification = self.justify_equivalence(GateKind.RELU, z, max(y.row), [lemma])
                    return GateRewrite(form - maximum.value, justification)
        return None
