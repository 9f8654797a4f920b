"""Rewrite each variable as a form over *atoms*: inputs, and gates of which no two have the same argument.

Arguments are compared up to a factor, so relu(z) and relu(-3z) need one atom, and a value that is passed on
as relu(z) - relu(-z) needs none. Each variable that is not an atom has a lemma that gives its form.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import floor, gcd
from typing import NamedTuple

from exactnets.prover.circuits.cone_of_influence import collect_fanin, collect_variables
from exactnets.prover.circuits.input_box import INPUT_KINDS, InputBox
from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.proof.hints import Cut, Hint, LemmaReference, Split
from exactnets.prover.proof.tasks import Task
from exactnets.prover.proof.translation import append_gate
from exactnets.trusted.kernel.circuit import INTEGER_KINDS, GateKind
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent

from .sign_analysis import Justification, SignAnalysis

MAX_BOUNDED_TERMS = 12  # in an argument; inlining a longer one would lengthen all its readers
TERMS_PER_WORK_UNIT = 12
TIME_SLICE = 100


class GateRewrite(NamedTuple):
    """The `value` of a gate over atoms, and why the gate equals it."""

    value: AffineForm
    justification: Justification = Justification()


class NormalizedGate(NamedTuple):
    """A gate's value is `factor` times that of a gate with the argument `core`, plus `rest`."""

    core: AffineForm
    factor: Fraction | int
    rest: AffineForm


def normalize_gate(kinds: Sequence[GateKind], kind: GateKind, z: AffineForm) -> NormalizedGate:
    """Return the normal form of a gate with the argument `z`. Duplicate gates have the same `core`."""
    if kind is GateKind.FLOOR:
        integer_part = {
            v: c // z.denominator
            for v, c in z.row.items()
            if kinds[v] in INTEGER_KINDS and not c % z.denominator
        }
        rest = AffineForm(integer_part) + floor(z.get_coefficient(0))
        return NormalizedGate(z - rest, 1, rest)
    if not z.row:
        return NormalizedGate(z, 1, ZERO)
    divisor = gcd(*z.row.values())
    if kind is GateKind.STEP:
        return NormalizedGate(AffineForm({v: c // divisor for v, c in z.row.items()}), 1, ZERO)
    sign = 1 if z.row[max(z.row)] > 0 else -1
    core = AffineForm({v: sign * c // divisor for v, c in z.row.items()})
    return NormalizedGate(core, Fraction(divisor, z.denominator), ZERO if sign > 0 else z)


def get_phase_value(kind: GateKind, z: AffineForm, is_on: bool) -> AffineForm:
    """Return the value of a ReLU or a step with the argument `z` in a known phase."""
    return ZERO if not is_on else z if kind is GateKind.RELU else ONE


def list_phase_conditions(kind: GateKind, z: AffineForm) -> list[tuple[Constraint, bool]]:
    """Return the constraints on `z` under which a ReLU or a step is on and off, each with its phase."""
    return [(z >= 0, True), (z <= 0 if kind is GateKind.RELU else z < 0, False)]


class StructuralHasher:
    """The `forms` are valid on the input `box`. New atoms are gates of the speculative `proof`."""

    def __init__(self, proof: SpeculativeProof, box: InputBox) -> None:
        self.proof, self.circuit, self.box = proof, proof.circuit, box
        self.forms: dict[int, AffineForm] = {0: ONE}
        self.equations: dict[int, LemmaReference] = {}
        self.term_count = 0  # in all rewritten arguments
        # By kind and core: the atom, and the value of a gate whose argument is that core.
        self.atoms: dict[tuple[GateKind, AffineForm], tuple[int, AffineForm]] = {}
        self.signs = SignAnalysis(proof, box)

    def _look_up_gate(self, kind: GateKind, z: AffineForm, normalized: NormalizedGate) -> GateRewrite | None:
        """Return the rewrite of a gate that duplicates an atom, or whose phase follows from the box."""
        if (kind, normalized.core) in self.atoms:
            atom, value = self.atoms[kind, normalized.core]
            return GateRewrite(
                value * normalized.factor + normalized.rest, self.justify_equivalence(kind, z, atom)
            )
        if kind is GateKind.FLOOR:
            return None if any(normalized.core.row) else GateRewrite(normalized.rest)
        if len(z.row) <= MAX_BOUNDED_TERMS:
            for inequality, is_on in list_phase_conditions(kind, z):
                if justification := self.signs.justify_inequality(inequality):
                    return GateRewrite(get_phase_value(kind, z, is_on), justification)
        return None

    @staticmethod
    def justify_equivalence(
        kind: GateKind, z: AffineForm, atom: int, lemmas: Sequence[LemmaReference] = ()
    ) -> Justification:
        """Return hints that open `atom` in cases that also decide a gate with the argument `z`."""
        return Justification(lemmas, atom if kind is GateKind.FLOOR else [Split(z >= 0), atom])

    def propose_rewrite(self, gate: int, z: AffineForm) -> Task[GateRewrite | None]:
        """Hook for subclasses: return the rewrite of a gate that hashing does not match."""
        yield from ()
        return None

    def _add_atom(self, gate: int, z: AffineForm, normalized: NormalizedGate) -> GateRewrite:
        """Make `gate` an atom. It keeps the sign of its argument, which its author chose so that forms stay
        short.
        """
        circuit, kind = self.circuit, self.circuit.kinds[gate]
        atom = AffineForm({gate: 1}) if z == circuit.arguments[gate] else append_gate(circuit, kind, z)
        self.atoms[kind, normalized.core] = max(atom.row), (atom - normalized.rest) / normalized.factor
        return GateRewrite(atom, self.justify_equivalence(kind, z, max(atom.row)))

    def on_gate_rewritten(self, gate: int, atom: int | None) -> None:
        """Hook for subclasses: `gate` now has its form. `atom` is the new atom, if it needed one."""

    def _record_rewrite(
        self, gate: int, lemmas: list[LemmaReference], rewrite: GateRewrite, is_new: bool = False
    ) -> None:
        self.forms[gate], y = rewrite.value, AffineForm({gate: 1})
        self.on_gate_rewritten(gate, max(rewrite.value.row) if is_new else None)
        if rewrite.value != y:
            hints: list[Hint] = [gate]
            if self.circuit.kinds[gate] is GateKind.FLOOR:  # integers less than 1 apart are equal
                k = rewrite.value.row.get(0, 0)
                hints.append(Cut(y - rewrite.value + k, k, below=Cut(y - rewrite.value + k, k - 1)))
            justification = rewrite.justification.combine_with(Justification(lemmas, hints))
            self.equations[gate] = justification.add_lemma(
                self.proof, "a gate duplicates others", y.equals(rewrite.value)
            )

    def _rewrite_gate(self, gate: int) -> Task[None]:
        kind, z = self.circuit.kinds[gate], self.circuit.arguments[gate]
        if lemmas := [self.equations[v] for v in z.row if v in self.equations]:
            z = z.substitute_forms(self.forms)
        self.term_count += len(z.row)
        if kind is GateKind.LINEAR or kind in INPUT_KINDS:
            return self._record_rewrite(
                gate, lemmas, GateRewrite(z if kind is GateKind.LINEAR else AffineForm({gate: 1}))
            )
        normalized = normalize_gate(self.circuit.kinds, kind, z)
        rewrite = self._look_up_gate(kind, z, normalized) or (yield from self.propose_rewrite(gate, z))
        if gate not in self.forms:  # the search for another goal may have rewritten it meanwhile
            rewrite = rewrite or self._look_up_gate(kind, z, normalized)
            self._record_rewrite(
                gate, lemmas, rewrite or self._add_atom(gate, z, normalized), is_new=rewrite is None
            )
        return None

    @property
    def _work(self) -> float:
        return self.term_count / TERMS_PER_WORK_UNIT + 2 * self.signs.visit_count

    def rewrite_variables(self, variables: Iterable[int]) -> Task[None]:
        """Compute the forms of `variables`, and of the gates in their fan-in."""
        unreported_work = 0.0
        for gate in collect_fanin(self.circuit, [v for v in variables if v not in self.forms], self.forms):
            if gate not in self.forms:
                work_before = self._work
                yield from self._rewrite_gate(gate)
                if (unreported_work := unreported_work + 2 + self._work - work_before) > TIME_SLICE:
                    yield unreported_work
                    unreported_work = 0

    def rewrite_goal(self, goal: Sequent) -> Task[tuple[Sequent, list[LemmaReference]]]:
        """Return `goal` over atoms, and the equations that make the two equivalent."""
        variables = sorted(collect_variables(*goal))
        yield from self.rewrite_variables(variables)
        premises, conclusions = (
            [Constraint(AffineForm(row).substitute_forms(self.forms).row, relation) for row, relation in side]
            for side in goal
        )
        return Sequent(premises, conclusions), [self.equations[v] for v in variables if v in self.equations]
