"""A model of some premises, extended to other terms as far as it determines them."""

from collections.abc import Hashable, Mapping, Set
from fractions import Fraction
from math import prod

from exactnets.prover.circuits.semantics import apply_gate
from exactnets.prover.nra.conditions import ConditionModel
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.vcgen.encoder import EncodedAtom, Proposition, SignLiteral

from .term_index import IndexedEncoder, get_branches, get_operation


class PartialModel:
    """Evaluates forms and propositions in `model`. The result is None if it depends on an undetermined atom.

    An atom outside `solved_atoms` has the value of a congruent atom inside it, if there is one.
    """

    def __init__(self, encoder: IndexedEncoder, model: ConditionModel, solved_atoms: Set[int]) -> None:
        self.encoder, self.solved_atoms = encoder, solved_atoms
        self._values: dict[int, Fraction | None] = {0: Fraction(1)}
        self._values |= {variable: model.values.get(variable, Fraction(0)) for variable in solved_atoms}
        # The solved atoms that apply one head to the same values. Congruence demands that they are equal.
        self.congruence_classes: dict[Hashable, list[int]] = {}
        for variable in sorted(solved_atoms):
            self.congruence_classes.setdefault(self.get_application(variable), []).append(variable)

    def get_application(self, variable: int) -> Hashable:
        atom = self.encoder.atom_by_variable[variable]
        return atom.head, atom.is_symbol, atom.structure, tuple(map(self.evaluate_form, atom.arguments))

    def evaluate_form(self, form: AffineForm) -> Fraction | None:
        values = {variable: self.evaluate_variable(variable) for variable in form.row}
        known = {variable: value for variable, value in values.items() if value is not None}
        return form.evaluate_at(known) if len(known) == len(values) else None

    def evaluate_variable(self, variable: int) -> Fraction | None:
        if variable not in self._values:
            atom = self.encoder.atom_by_variable.get(variable)
            self._values[variable] = (
                self._evaluate_atom(variable, atom) if atom else self._evaluate_gate(variable)
            )
        return self._values[variable]

    def _evaluate_gate(self, variable: int) -> Fraction | None:
        circuit = self.encoder.circuit
        if circuit.kinds[variable] is GateKind.PRODUCT:
            factors = [self.evaluate_variable(factor) for factor in circuit.get_factors(variable)]
            return None if None in factors else prod([f or Fraction(0) for f in factors], start=Fraction(1))
        argument = self.evaluate_form(circuit.arguments[variable])
        return None if argument is None else apply_gate(circuit.kinds[variable], argument)

    def _evaluate_atom(self, variable: int, atom: EncodedAtom) -> Fraction | None:
        if congruent := self.congruence_classes.get(self.get_application(variable)):
            return self._values[congruent[0]]
        match get_operation(atom), [self.evaluate_form(argument) for argument in atom.arguments]:
            case "piecewise", []:
                for value, condition in get_branches(atom):
                    if (truth := self.evaluate_proposition(condition)) is not False:
                        return self.evaluate_form(value) if truth else None
            case "reciprocal", [Fraction() as z]:
                return 1 / z if z else z
            case "div", [Fraction() as a, Fraction() as b] if b > 0:
                return Fraction(a // b)
            case "integer_part", [Fraction() as z]:
                return Fraction(z // 1)
        return None

    def evaluate_proposition(
        self, proposition: Proposition, assumptions: Mapping[int, bool] | None = None
    ) -> bool | None:
        """Return the truth value of `proposition`. `assumptions` give those of some quantified atoms."""
        if isinstance(proposition, SignLiteral):
            if assumptions and (variable := max(proposition.form.row)) in assumptions:
                return assumptions[variable] == (proposition.relation == ">")
            if (value := self.evaluate_form(proposition.form)) is None:
                return None
            return (
                value == 0
                if proposition.relation == "="
                else value >= 0
                if proposition.relation == ">="
                else value > 0
            )
        result: bool | None = proposition.is_conjunction
        for operand in proposition.operands:
            truth = self.evaluate_proposition(operand, assumptions)
            if truth is None:
                result = None
            elif truth != proposition.is_conjunction:
                return truth
        return result
