"""Sums that are symmetric in their terms, such as that of abs(y - t) over the outputs of a sorting network.

A ReLU that only swaps two terms leaves such a sum the same in both phases. So it may be taken as off, and the
sum then reads earlier gates only.
"""

from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.tasks import Task
from exactnets.prover.proof.translation import append_gate
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import ZERO, AffineForm

from .sign_analysis import Justification
from .structural_hashing import StructuralHasher

PHASED_KINDS = (GateKind.RELU, GateKind.STEP)
MAX_FAN_OUT = 4  # of one gate, among the terms of the sum


def _substitute_gate(form: AffineForm, gate: int, value: AffineForm) -> AffineForm:
    return form + (value - AffineForm({gate: 1})) * form.get_coefficient(gate)


def eliminate_swaps(hasher: StructuralHasher, total: AffineForm) -> Task[list[LemmaReference] | None]:
    """Return lemmas by which `total`, a form over atoms, is 0 once its swaps are undone; otherwise None."""
    circuit, lemmas = hasher.circuit, []
    while total.row:
        fan_in = {v for term in total.row for v in circuit.arguments[term].row}
        gate = max([v for v in fan_in if circuit.kinds[v] is GateKind.RELU], default=0)
        readers = [v for v in total.row if gate in circuit.arguments[v].row]
        if (
            not gate
            or len(readers) > MAX_FAN_OUT
            or any(circuit.kinds[v] not in PHASED_KINDS for v in readers)
        ):
            return None
        phase_totals, copies = [], []
        for value in (ZERO, circuit.arguments[gate]):
            phase_total = _substitute_gate(total, gate, value)
            for reader in readers:
                z = _substitute_gate(circuit.arguments[reader], gate, value)
                copies.append(y := max(append_gate(circuit, circuit.kinds[reader], z).row))
                yield from hasher.rewrite_variables([y])
                phase_total += (hasher.forms[y] - AffineForm({reader: 1})) * total.get_coefficient(reader)
            phase_totals.append(phase_total)
        yield len(fan_in)
        if phase_totals[0] != phase_totals[1]:
            return None
        equations = [hasher.equations[y] for y in copies if y in hasher.equations]
        justification = Justification(equations, [gate, *readers, *copies])
        lemmas.append(
            justification.add_lemma(hasher.proof, "a gate only swaps terms", total.equals(phase_totals[0]))
        )
        total = phase_totals[0]
    return lemmas
