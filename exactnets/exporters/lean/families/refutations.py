"""Ground implications as facts of one circuit, each with a proof that the Lean checker replays."""

from collections.abc import Iterator, Sequence

from exactnets.exporters.lean.circuit import format_list_data
from exactnets.exporters.lean.proofs import format_proved_facts
from exactnets.exporters.lean.terms import LeanUnsupportedError
from exactnets.prover.driver import CONDITION_WORK_LIMITS, solve_condition
from exactnets.prover.nra.conditions import ConditionRefutation
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.trusted.kernel.forms import FALSE, ZERO, AffineForm, Constraint
from exactnets.trusted.kernel.replay import read_sequents
from exactnets.trusted.kernel.rules import Sequent

from .clauses import SignFormula, list_clauses, negate_formula
from .encoder import ProvingEncoder
from .laws import ProvedFormula
from .syntax import LeanSyntax, SyntaxBuilder


class RefutationTable:
    def __init__(self) -> None:
        self.builder = SyntaxBuilder()
        self.encoder = ProvingEncoder(self.builder)
        self._proof = ProofBuilder.for_circuit(self.encoder.circuit)
        self._theorems: dict[tuple[LeanSyntax, ...], str] = {}
        self._declarations: list[str] = []

    def _iterate_constraints(self, formula: SignFormula) -> Iterator[tuple[Constraint, str]]:
        """Yield constraints that are equivalent to `formula`, each with its `Justification` in Lean."""
        arguments, clauses = self.encoder.circuit.arguments, list_clauses(formula)
        units = {arguments[clause[0]]: clause[0] for clause in clauses if len(clause) == 1 and clause[0] > 0}
        for clause in clauses:
            if len(clause) != 1:
                truths = (AffineForm({g: 1}) if g > 0 else 1 - AffineForm({-g: 1}) for g in clause)
                yield Constraint((sum(truths, ZERO) - 1).row, ">="), "clause"
            elif (gate := clause[0]) < 0:
                yield Constraint((-arguments[-gate]).row, ">"), f"gt {-gate} 1 1"
            elif (opposite := units.get(-arguments[gate])) is None:
                yield Constraint(arguments[gate].row, ">="), f"ge {gate} 1 1"
            elif gate < opposite:
                yield Constraint(arguments[gate].row, "="), f"eq {gate} 1 1 {opposite} 1 1"

    def _add_theorem(self, goal: LeanSyntax, premises: Sequence[LeanSyntax], description: str) -> str:
        encoded_goal, *encoded_premises = map(self.encoder.encode_formula, [goal, *premises])
        formulas = [
            *enumerate((premise.signs for premise in encoded_premises), 1),
            (0, negate_formula(encoded_goal.signs)),
        ]
        rows = [
            (c, f"{index} {why}") for index, signs in formulas for c, why in self._iterate_constraints(signs)
        ]
        constraints = [constraint for constraint, _ in rows]
        outcome = solve_condition(self.encoder.circuit, constraints, len(CONDITION_WORK_LIMITS) - 1)
        if not isinstance(outcome, ConditionRefutation):
            raise LeanUnsupportedError(f"no proof for Lean was found of {description}")
        fact = self._proof.add_lemma("", Sequent(constraints, [FALSE]), outcome.write_steps(self._proof))
        name, sources = (
            f"condition_{len(self._declarations)}",
            format_list_data(source for _, source in reversed(rows)),
        )
        arguments = f"{encoded_goal.proof} [{', '.join(premise.proof for premise in encoded_premises)}]"
        statement = " → ".join(f"M.Holds {formula.text}" for formula in [*premises, goal])
        self._declarations.append(
            f"theorem {name} {{K : Type}} [OrderedField K] [HasFloor K] (M : Model K) :\n    {statement} :=\n"
            f"  kernel% (Model.refute (C := context) M proved {fact} {arguments} "
            f'(data% "{sources}") computed%)'
        )
        return name

    def prove_implication(self, goal: LeanSyntax, premises: Sequence[ProvedFormula], description: str) -> str:
        """Return a proof that `goal` holds in the model `M`. It must follow from `premises` with no law."""
        key = goal, *(premise.formula for premise in premises)
        if key not in self._theorems:
            self._theorems[key] = self._add_theorem(goal, key[1:], description)
        proofs = "".join(f" (kernel% {premise.proof})" for premise in premises)
        return f"({self._theorems[key]} M{proofs})"

    def format_declarations(self) -> list[str]:
        """Return all that the proofs refer to. Call this last."""
        circuit, entries = self.encoder.circuit, self._proof.serialize_proof()
        facts = format_proved_facts(circuit, read_sequents(circuit, [], entries), entries, has_floor=True)
        inputs = self.encoder.format_inputs()
        context = (
            f"noncomputable def context : Context := ⟨circuit, {len(circuit)}, {inputs}, by decide +kernel⟩"
        )
        return [*facts, *self.builder.declarations, context, *self.encoder.declarations, *self._declarations]
