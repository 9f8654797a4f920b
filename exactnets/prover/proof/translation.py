"""Copy lemmas from a proof about one circuit into a proof about another, under a variable map."""

from collections.abc import Callable

from exactnets.prover.circuits.cone_of_influence import collect_fanin
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row
from exactnets.trusted.kernel.rules import Sequent

from .builder import ProofBuilder, ProofEntry
from .steps import GATE_STEP_TYPES, NONLINEAR_STEP_TYPES, ROW_STEP_TYPES, ProofStep, ProofSteps, UseStep


def append_gate(circuit: Circuit, kind: GateKind, argument: AffineForm) -> AffineForm:
    """Append a gate of any `kind` but a product to `circuit`, and return it."""
    constructors = {
        GateKind.LINEAR: circuit.add_linear,
        GateKind.RELU: circuit.add_relu,
        GateKind.STEP: circuit.add_step,
        GateKind.FLOOR: circuit.add_floor,
    }
    return constructors[kind](argument)


class ProofTranslator:
    """Translates rows, sequents and steps from the circuit `source` into the proof `target`.

    `variable_map` must map at least the source's inputs, to distinct variables that are not products. Any
    other gate is copied on first use. `get_entry` returns the source's lemma at an index.
    """

    def __init__(
        self,
        source: Circuit,
        get_entry: Callable[[int], ProofEntry],
        target: ProofBuilder,
        variable_map: dict[int, int],
    ) -> None:
        self.source, self.get_entry, self.target = source, get_entry, target
        self.variable_map = {0: 0} | variable_map
        self._index_map: dict[int, int] = {}
        self._uncopied_products = [*source.products.values()]

    def _copy_gate(self, gate: int) -> AffineForm:
        kind, z, circuit = self.source.kinds[gate], self.source.arguments[gate], self.target.problem.circuit
        if kind is GateKind.PRODUCT:
            factors = map(self.translate_variable, self.source.get_factors(gate))
            return circuit.add_monomial(tuple(sorted(factors)))
        return append_gate(circuit, kind, AffineForm(self.translate_row(z.row), z.denominator))

    def translate_variable(self, variable: int) -> int:
        if variable not in self.variable_map:
            for gate in collect_fanin(self.source, [variable], self.variable_map):
                self.variable_map[gate] = max(self._copy_gate(gate).row)
        return self.variable_map[variable]

    def translate_row(self, row: Row) -> Row:
        return {self.translate_variable(v): c for v, c in row.items()}

    def translate_sequent(self, sequent: Sequent) -> Sequent:
        premises, conclusions = (
            [Constraint(self.translate_row(row), relation) for row, relation in side] for side in sequent
        )
        return Sequent(premises, conclusions)

    def _translate_step(self, step: ProofStep) -> ProofStep:
        if isinstance(step, UseStep):
            return UseStep(self._index_map[step.fact_index], step.explanations)
        if isinstance(step, GATE_STEP_TYPES):
            gate = self.translate_variable(step.gate)
            return step if gate == step.gate else step._replace(gate=gate)
        if isinstance(step, NONLINEAR_STEP_TYPES):  # these read monomials that they do not name
            while self._uncopied_products:
                self.translate_variable(self._uncopied_products.pop())
        if isinstance(step, ROW_STEP_TYPES):
            return step._replace(row=self.translate_row(step.row))
        return step

    def translate_steps(self, steps: ProofSteps) -> ProofSteps:
        """Return the translation of `steps`, after copying every lemma that they depend on to the target."""
        dependencies: dict[int, ProofEntry] = {}
        pending = [steps]
        while pending:
            for step in pending.pop():
                if type(step) is UseStep:
                    index = step.fact_index
                    if index not in dependencies and index not in self._index_map:
                        dependencies[index] = self.get_entry(index)
                        pending.append(dependencies[index].steps)
        for index, entry in sorted(dependencies.items()):
            sequent = self.translate_sequent(entry.sequent)
            lemma_steps = [*map(self._translate_step, entry.steps)]
            self._index_map[index] = self.target.add_lemma(entry.name, sequent, lemma_steps)
        return [*map(self._translate_step, steps)]
