"""SAT sweeping: simulation suggests that a gate is redundant, and a short search proves it."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from exactnets.prover.cdcl.threshold_prover import ThresholdProver
from exactnets.prover.circuits.cone_of_influence import collect_constraint_cone
from exactnets.prover.circuits.input_box import InputBox
from exactnets.prover.lra.simplex import eliminate_variable
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.tasks import Task, limit_work
from exactnets.prover.sampling.simulation import Simulation, sample_points
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import ZERO, AffineForm, Constraint, Row
from exactnets.trusted.kernel.rules import Sequent

from .ac_normalization import AcNormalizer
from .cegar import CegarElaborator
from .sign_analysis import Justification
from .structural_hashing import GateRewrite, get_phase_value, list_phase_conditions

SAMPLE_COUNT, MAX_SAMPLES = 48, 128
MIN_NONZERO_VALUES = 3  # for a ReLU to be looked up by its values
FIRST_REFINEMENT_LIMIT, SECOND_REFINEMENT_LIMIT = 6, 200
WORK_PER_GATE = 60  # that clause learning may spend on a conjecture
MAX_DECOMPOSED_TERMS = 40  # terms in an identity
MAX_ATTEMPTS = 3

type GateSignature = tuple[GateKind, AffineForm]


class SatSweeper(AcNormalizer):
    def __init__(self, threshold_prover: ThresholdProver, box: InputBox) -> None:
        super().__init__(threshold_prover.proof, box)
        self.threshold_prover = threshold_prover
        self.samples = Simulation(self.circuit, sample_points(self.circuit, box, SAMPLE_COUNT))
        self.bounds: defaultdict[int, list[LemmaReference]] = defaultdict(list)  # by last variable
        self.identities: dict[int, LemmaReference] = {}  # by last variable
        self._atoms_by_signature: dict[GateSignature, tuple[int, Fraction]] = {}  # each with its unit
        self._relus_by_values: dict[AffineForm, AffineForm] = {}  # a ReLU over atoms, by its initial values

    def _get_initial_values(self, z: AffineForm) -> AffineForm:
        """Return the values of `z` at the initial samples, as a form indexed by sample."""
        values = self.samples.evaluate_expression(z)
        return AffineForm({i: c for i, c in values.row.items() if i < SAMPLE_COUNT}, values.denominator)

    def _get_relu_signatures(self, z: AffineForm) -> Iterator[tuple[AffineForm, Fraction, AffineForm]]:
        """Yield for relu(z) and relu(-z): its initial values over a unit, that unit, and relu(z) minus it."""
        values = self._get_initial_values(z)
        for sign in (1, -1):
            positive_part = AffineForm(
                {i: sign * c for i, c in values.row.items() if sign * c > 0}, values.denominator
            )
            if len(positive_part.row) >= MIN_NONZERO_VALUES:
                unit = positive_part.get_coefficient(min(positive_part.row))
                yield positive_part / unit, unit, ZERO if sign > 0 else z

    def _compute_signature(self, kind: GateKind, z: AffineForm) -> tuple[GateSignature, Fraction]:
        """Return the initial values of `z` over a unit that keeps the gate's phase, and that unit."""
        values = self._get_initial_values(z)
        if not values.row or kind is GateKind.FLOOR:
            return (kind, values), Fraction(1)
        unit = values.get_coefficient(min(values.row))
        unit = unit if kind is GateKind.RELU else abs(unit)
        return (kind, values / unit), unit

    def on_gate_rewritten(self, gate: int, atom: int | None) -> None:
        super().on_gate_rewritten(gate, atom)
        if atom is not None:
            signature, unit = self._compute_signature(self.circuit.kinds[atom], self.circuit.arguments[atom])
            self._atoms_by_signature.setdefault(signature, (atom, unit))
            if self.circuit.kinds[atom] is GateKind.RELU:
                for values, unit, offset in self._get_relu_signatures(self.circuit.arguments[atom]):
                    self._relus_by_values.setdefault(values, (AffineForm({atom: 1}) - offset) / unit)

    def _prove_conjecture(self, conjecture: Constraint) -> Task[LemmaReference | None]:
        """Return the lemma of `conjecture`, or None. A counterexample becomes a further sample."""
        variables = collect_constraint_cone(self.circuit, [conjecture])
        goal = Sequent(self.box.get_constraints(variables), [conjecture])
        outcome: LemmaReference | Counterexample | None = None
        for max_refinements in (FIRST_REFINEMENT_LIMIT, SECOND_REFINEMENT_LIMIT):
            cegar = CegarElaborator(self.circuit, goal, max_refinements, self.bounds)
            result = cegar.decide_goal()
            yield cegar.work + len(variables) / 16
            outcome = (
                self.proof.add_lemma("a conjecture", goal, result) if isinstance(result, list) else result
            )
            if outcome is None and max_refinements == FIRST_REFINEMENT_LIMIT:
                outcome = yield from limit_work(
                    self.threshold_prover.prove_sequent(goal), WORK_PER_GATE * len(variables)
                )
            if outcome is not None:
                break
        if isinstance(outcome, Counterexample) and len(self.samples.points) < MAX_SAMPLES:
            cone, default_point = set(variables), self.samples.points[len(self.samples.points) % SAMPLE_COUNT]
            sources = zip(self.circuit.inputs, outcome.point, default_point, strict=True)
            self.samples.add_point([x if v in cone else default for v, x, default in sources])
        return outcome if isinstance(outcome, LemmaReference) else None

    def _eliminate_identities(self, row: Row, lemmas: list[LemmaReference]) -> Row:
        while gate := max(row.keys() & self.identities.keys(), default=0):
            lemmas.append(self.identities[gate])
            row = eliminate_variable(row, lemmas[-1].sequent.conclusions[0].row, gate)
        return row

    def prove_identity(self, row: Row) -> Task[list[LemmaReference] | None]:
        """Return lemmas by which `row` is 0, or None. A sum of several identities is proved one at a time."""
        lemmas: list[LemmaReference] = []
        remaining_attempts = MAX_ATTEMPTS
        while row := self._eliminate_identities(row, lemmas):
            if not remaining_attempts or not self.samples.holds_everywhere(Constraint(row, "=")):
                return None
            sample_count, identity = len(self.samples.points), row
            if len(row) <= MAX_DECOMPOSED_TERMS and remaining_attempts > 1:
                identity = next(self.samples.find_linear_relations(sorted(row)))
                yield len(row) ** 2
            lemma = yield from self._prove_conjecture(Constraint(identity, "="))
            if lemma is not None and any(identity):
                self.identities[max(identity)] = lemma
            elif len(self.samples.points) > sample_count:
                remaining_attempts -= 1
            else:  # without a new sample, only the entire row remains to be tried
                remaining_attempts = int(len(identity) < len(row))
        return lemmas

    def propose_rewrite(self, gate: int, z: AffineForm) -> Task[GateRewrite | None]:
        if rewrite := (yield from super().propose_rewrite(gate, z)):
            return rewrite
        signature, unit = self._compute_signature(kind := self.circuit.kinds[gate], z)
        yield len(z.row) + 4
        for inequality, is_on in list_phase_conditions(kind, z) if kind is not GateKind.FLOOR else ():
            if self.samples.holds_everywhere(inequality) and (
                lemma := (yield from self._prove_conjecture(inequality))
            ):
                self.bounds[max(z.row)].append(lemma)
                return GateRewrite(get_phase_value(kind, z, is_on), Justification([lemma]))
        if signature in self._atoms_by_signature:
            atom, other_unit = self._atoms_by_signature[signature]
            factor, y = unit / other_unit, AffineForm({atom: 1})
            lemmas = yield from self.prove_identity((z - self.circuit.arguments[atom] * factor).row)
            if lemmas is not None:
                value = y if kind is not GateKind.RELU else y * factor if factor > 0 else z - y * factor
                return GateRewrite(value, self.justify_equivalence(kind, z, atom, lemmas))
        for values, unit, offset in self._get_relu_signatures(z) if kind is GateKind.RELU else ():
            if values in self._relus_by_values:  # the arguments differ only where both are negative
                y, value = self.circuit.add_relu(z), self._relus_by_values[values] * unit + offset
                if lemma := (yield from self._prove_conjecture(y.equals(value))):
                    return GateRewrite(value, self.justify_equivalence(kind, z, max(y.row), [lemma]))
        return None
