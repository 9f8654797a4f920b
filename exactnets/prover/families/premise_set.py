"""The premises that the search has chosen for one verification condition."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from exactnets.prover.proof.work_meter import charge_work
from exactnets.trusted.kernel.forms import Constraint
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.conditions import VerificationCondition
from exactnets.trusted.vcgen.encoder import Proposition, SignLiteral, list_forms
from exactnets.trusted.vcgen.instances import (
    ClaimInstance,
    LawInstance,
    ListedPremise,
    PremiseEncoder,
    ProvedLemma,
)
from exactnets.trusted.vcgen.laws import WITNESS_LAWS

from .term_index import IndexedEncoder, get_operation

WORK_PER_PREMISE = 10  # for proposing, encoding and evaluating it


def iterate_literals(proposition: Proposition) -> Iterator[SignLiteral]:
    if isinstance(proposition, SignLiteral):
        yield proposition
    else:
        for operand in proposition.operands:
            yield from iterate_literals(operand)


@dataclass(eq=False)
class EncodedFormula:
    encoder: IndexedEncoder
    proposition: Proposition

    @cached_property
    def atoms(self) -> set[int]:
        return self.encoder.collect_atoms(list_forms(self.proposition))

    @cached_property
    def constraints(self) -> list[Constraint]:
        return self.encoder.make_premises(self.proposition)

    @cached_property
    def quantifiers(self) -> list[tuple[int, bool]]:
        """The atom of each quantified subformula, with the truth value that the formula needs of it."""
        atoms = self.encoder.atom_by_variable
        return [
            (variable, literal.relation == ">")
            for literal in iterate_literals(self.proposition)
            if (variable := max(literal.form.row)) in atoms and get_operation(atoms[variable]) == "for"
        ]


class FormulaCache:
    """Encodes each formula of one family once, for all its conditions."""

    def __init__(self, encoder: IndexedEncoder) -> None:
        self.encoder, self.state_premise = encoder, PremiseEncoder(encoder).state_premise
        self._formulas: dict[tuple[Node, bool], EncodedFormula] = {}
        self._laws: dict[LawInstance, EncodedFormula] = {}
        self.witness_laws: dict[str, LawInstance] = {}  # by the name of the witness
        self._witnesses: dict[tuple[str, int], LawInstance] = {}

    def encode_formula(self, formula: Node, truth: bool = True) -> EncodedFormula:
        if (encoded := self._formulas.get((formula, truth))) is None:
            encoded = EncodedFormula(self.encoder, self.encoder.encode_formula(formula, truth))
            self._formulas[formula, truth] = encoded
        return encoded

    def encode_premise(self, condition: VerificationCondition, premise: ListedPremise) -> EncodedFormula:
        if not isinstance(premise, LawInstance):
            return self.encode_formula(self.state_premise(condition, premise))
        if (encoded := self._laws.get(premise)) is None:
            formula = self.state_premise(condition, premise)
            # A power that only a law mentions would call for further laws, without end.
            self.encoder.records_powers = not premise.law.startswith(("power", "bernoulli", "integer"))
            try:
                encoded = self._laws[premise] = EncodedFormula(
                    self.encoder, self.encoder.encode_formula(formula)
                )
            finally:
                self.encoder.records_powers = True
        return encoded

    def make_witness_law(self, variable: int, law: str = "least_witness") -> LawInstance:
        """Return the instance of `law` that declares a witness for the quantified atom `variable`."""
        if (law, variable) not in self._witnesses:
            formula = self.encoder.decode_variable(variable)
            bound_name = formula.index if isinstance(formula, tree.ForAll) else "u"
            name = f"{bound_name.lstrip('_0123456789') or 'j'}_w{len(self._witnesses)}"
            while name in self.encoder.symbols:
                name += "_"
            instance = LawInstance(
                law if isinstance(formula, tree.ForAll) else "real_witness", (formula, tree.Name(name))
            )
            self._witnesses[law, variable] = self.witness_laws[name] = instance
        return self._witnesses[law, variable]

    def add_witness_laws(self, premises: Iterable[ListedPremise]) -> tuple[ListedPremise, ...]:
        """Return `premises`, each after the laws that declare the witnesses that it reads."""
        ordered: dict[ListedPremise, None] = {}

        def add_premise(premise: ListedPremise) -> None:
            for name in sorted(tree.collect_free_names(*_list_terms(premise)) & self.witness_laws.keys()):
                if self.witness_laws[name] != premise and self.witness_laws[name] not in ordered:
                    add_premise(self.witness_laws[name])
            ordered[premise] = None

        for premise in premises:
            add_premise(premise)
        return tuple(ordered)


def _list_terms(premise: ListedPremise) -> list[Node]:
    match premise:
        case LawInstance(_, arguments):
            return list(arguments)
        case ClaimInstance(_, _, values):
            return [function.body for _, function in values]
        case ProvedLemma(formula):
            return [formula]
    return []


@dataclass
class PremiseSet:
    """An atom is *active* if a premise reads it. Its generation counts the instantiations that led to it."""

    cache: FormulaCache
    condition: VerificationCondition
    negated_goal: EncodedFormula
    premises: dict[ListedPremise, EncodedFormula] = field(default_factory=dict)
    generations: dict[int, int] = field(default_factory=dict)
    assumed_quantifiers: dict[int, None] = field(default_factory=dict)
    denied_quantifiers: dict[int, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._record_formula(self.negated_goal, 0, None)

    def _record_formula(self, formula: EncodedFormula, generation: int, own_formula: Node | None) -> None:
        for variable in sorted(formula.atoms):
            self.generations.setdefault(variable, generation)
        own_atoms = self.cache.encode_formula(own_formula).quantifiers if own_formula else []
        for variable, truth in formula.quantifiers:
            if (variable, True) not in own_atoms:
                (self.assumed_quantifiers if truth else self.denied_quantifiers)[variable] = None

    def encode_premise(self, premise: ListedPremise) -> EncodedFormula:
        charge_work(WORK_PER_PREMISE)
        return self.cache.encode_premise(self.condition, premise)

    def add_premise(self, premise: ListedPremise, generation: int = 0) -> None:
        if premise not in self.premises:
            formula = self.premises[premise] = self.encode_premise(premise)
            is_about_quantifier = isinstance(premise, LawInstance) and premise.law in (
                "instance",
                *WITNESS_LAWS,
            )
            own_formula = (
                premise.arguments[0] if isinstance(premise, LawInstance) and is_about_quantifier else None
            )
            self._record_formula(formula, generation, own_formula)

    def add_call_inputs(self) -> None:
        """Activate the atoms of each call's scalar inputs, on which the callee's claims depend."""
        for call in self.condition.calls:
            for declaration in call.callee.inputs if not call.ranges else ():
                if not declaration.ranges:
                    form = self.cache.encoder.encode_term(call.scope.bindings[declaration.name].function.body)
                    for variable in sorted(self.cache.encoder.collect_atoms([form])):
                        self.generations.setdefault(variable, 0)

    def get_generation(self, atoms: Iterable[int]) -> int:
        """Return the greatest generation of those `atoms` that are active."""
        return max((self.generations.get(variable, 0) for variable in atoms), default=0)

    def list_atoms(self, *operations: str) -> list[int]:
        atoms = self.cache.encoder.atom_by_variable
        return [variable for variable in self.generations if get_operation(atoms[variable]) in operations]
