"""Instances of quantified hypotheses and of callees' claims, by matching the active atoms."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.conditions import CalleeClaims
from exactnets.trusted.vcgen.encoder import EncodedAtom, list_forms
from exactnets.trusted.vcgen.instances import ClaimInstance, LawInstance, ListedPremise
from exactnets.trusted.vcgen.program import Declaration, Lambda
from exactnets.trusted.vcgen.symbols import apply_lambda

from .partial_model import PartialModel
from .premise_set import PremiseSet
from .term_index import get_operation, get_quantifier_body

MAX_TERMS_PER_QUANTIFIER = 24
MAX_GUESSES_PER_CLAIM = 150


class InstanceProposal(NamedTuple):
    """`premises` end with the instance, after those that it is nested in. `is_matched` unless it is a guess.

    Proposals with the same `signature` are instances of one formula at terms that the model makes equal.
    """

    premises: tuple[ListedPremise, ...]
    generation: int
    is_matched: bool = True
    signature: Hashable = None


def _make_pattern_key(atom: EncodedAtom, position: int) -> Hashable:
    """Return the matching key of `atom`'s argument at `position`. An exponent's key includes its base."""
    return atom.head, position, atom.arguments[0] if get_operation(atom) == "power" and position else None


class InstanceFinder:
    """Proposes instances for the present `premises`. With a `model`, only those whose ranges it satisfies."""

    def __init__(self, premises: PremiseSet, model: PartialModel | None) -> None:
        self.premises, self.model, self.encoder = premises, model, premises.cache.encoder
        self.arguments_by_position: dict[Hashable, dict[AffineForm, int]] = {}  # with their generations
        self.integer_terms: dict[AffineForm, None] = {}
        self.real_terms: dict[AffineForm, None] = {}
        for variable, generation in premises.generations.items():
            atom, form = self.encoder.atom_by_variable[variable], AffineForm({variable: 1})
            if atom.is_symbol and not atom.arguments:
                (self.integer_terms if self.encoder.is_integer(form) else self.real_terms)[form] = None
            for position, argument in enumerate(atom.arguments if get_operation(atom) != "for" else ()):
                self.arguments_by_position.setdefault(_make_pattern_key(atom, position), {}).setdefault(
                    argument, generation
                )
                if atom.is_symbol and self.encoder.is_integer(argument) and generation == 0:
                    self.integer_terms[argument] = None
        bindings = premises.condition.scope.bindings.values()
        scalars = [
            body
            for b in bindings
            if isinstance(body := b.function.body, tree.Name) and not b.function.parameters
        ]
        symbols = [
            self.encoder.encode_term(name) for name in scalars if self.encoder.symbols[name.name].is_integer
        ]
        self.integer_symbols = symbols[::-1]  # the innermost index first
        self.hinted_terms = self._resolve_index_hints()

    def _resolve_index_hints(self) -> list[AffineForm]:
        """Return the index hints as forms. The index of a quantified goal resolves to its witness."""
        scope, forms = self.premises.condition.scope, []
        for name, law in self.premises.cache.witness_laws.items():
            if law in self.premises.premises and name.rpartition("_w")[0] not in scope.bindings:
                scope = scope.bind_term(name.rpartition("_w")[0], tree.Name(name))
        for hint in self.premises.condition.index_hints:
            with suppress(BadInput):
                forms.append(self.encoder.encode_term(scope.resolve_node(hint)))
        return forms

    def _match_patterns(self, variable: int) -> dict[AffineForm, int]:
        """Return the terms at which an atom of the quantifier's body takes the argument of an active atom.

        Each comes with the generation of that atom.
        """
        encoder, terms = self.encoder, dict[AffineForm, int]()
        placeholder, body = get_quantifier_body(encoder.atom_by_variable[variable])
        for pattern in sorted(encoder.collect_nested_atoms(list_forms(body))):
            atom = encoder.atom_by_variable[pattern]
            for position, argument in enumerate(atom.arguments):
                if (linear := encoder.split_linear_form(argument, placeholder)) is None:
                    continue
                for target, generation in self.arguments_by_position.get(
                    _make_pattern_key(atom, position), {}
                ).items():
                    term = (target - linear[1]) / linear[0]
                    if abs(linear[0]) != 1 and placeholder.endswith("integer"):
                        term = encoder.encode_term(tree.Call("floor", (encoder.decode_form(term),)))
                    terms[term] = min(generation, terms.get(term, generation))
        return terms

    def _is_in_range(self, term: AffineForm, ends: Sequence[AffineForm]) -> bool:
        for slack in (term - ends[0], ends[1] - term) if ends else ():
            value = (
                self.model.evaluate_form(slack)
                if self.model
                else slack.get_coefficient(0) * slack.is_constant
            )
            if value is not None and value < 0:
                return False
        return True

    def _propose_for_quantifier(self, variable: int, parents: InstanceProposal) -> Iterator[InstanceProposal]:
        encoder, premises = self.encoder, self.premises
        formula, ends = encoder.decode_variable(variable), encoder.atom_by_variable[variable].arguments
        matched = self._match_patterns(variable) | dict.fromkeys(self.hinted_terms if ends else (), 0)
        guessed = [*ends, *self.integer_terms] if ends else [*self.real_terms, ZERO, ONE]
        generations = {
            term: premises.get_generation(encoder.collect_atoms([term])) for term in guessed
        } | matched
        terms = [term for term in generations if self._is_in_range(term, ends)]
        terms.sort(key=lambda term: (term not in matched, generations[term]))
        for term in terms[:MAX_TERMS_PER_QUANTIFIER]:
            instance = LawInstance("instance", (formula, encoder.decode_form(term)))
            value = self.model.evaluate_form(term) if self.model else None
            proposal = InstanceProposal(
                (*parents.premises, instance),
                max(parents.generation, generations[term] + 1),
                parents.is_matched and term in matched,
                (parents.signature or variable, term if value is None else value),
            )
            yield proposal
            yield from self._propose_nested(proposal, variable)

    def _propose_nested(self, parent: InstanceProposal, own_variable: int) -> Iterator[InstanceProposal]:
        """Propose instances of the quantifiers that `parent` would assume, before it is a premise."""
        if parent.premises[-1] in self.premises.premises:
            return
        formula = self.premises.encode_premise(parent.premises[-1])
        assumptions = {own_variable: True}
        for variable, truth in formula.quantifiers:
            if (
                truth
                and variable != own_variable
                and (
                    not self.model
                    or self.model.evaluate_proposition(formula.proposition, assumptions | {variable: False})
                    is False
                )
            ):
                yield from self._propose_for_quantifier(variable, parent)

    def propose_quantifier_instances(self) -> Iterator[InstanceProposal]:
        for variable in list(self.premises.assumed_quantifiers):
            if self.model is None or (self.model.evaluate_variable(variable) or 0) > 0:
                yield from self._propose_for_quantifier(variable, InstanceProposal((), 1))

    def _list_slices(self, rank: int, is_integer: bool) -> list[Lambda]:
        """Return the arrays in scope with `rank` indices, either entire or with the first index fixed."""
        scope, indices = self.premises.condition.scope, tuple(f"_{position}" for position in range(rank))
        scalars = [self.encoder.decode_form(term) for term in self.integer_symbols]
        slices = []
        for binding in reversed(list(scope.bindings.values())):
            body, fixed_count = binding.function.body, len(binding.function.parameters) - rank
            if isinstance(body, tree.Subscript) and self.encoder.symbols[body.name].is_integer >= is_integer:
                for fixed in product(scalars, repeat=fixed_count) if fixed_count in (0, 1) else ():
                    slices.append(
                        Lambda(indices, apply_lambda(binding.function, [*fixed, *map(tree.Name, indices)]))
                    )
        return slices

    def _list_variable_values(self, variable: Declaration) -> list[Lambda]:
        if variable.ranges:
            return self._list_slices(variable.arity, variable.is_integer)
        if not variable.is_integer:
            return [Lambda((), self.encoder.decode_form(term)) for term in self.real_terms]
        encoder, original_atoms = (
            self.encoder,
            [v for v, generation in self.premises.generations.items() if generation <= 1],
        )
        terms = [
            *self.integer_terms,
            *(AffineForm({v: 1}) for v in original_atoms if encoder.has_integer_leaves(v)),
        ]
        terms += [encoder.encode_term(entry.body) for entry in self._list_slices(0, is_integer=True)]
        shifted = [term + offset for offset in (0, 1, -1) for term in [*terms, ZERO]]
        return [Lambda((), encoder.decode_form(term)) for term in dict.fromkeys(shifted)]

    def propose_claim_instances(self) -> Iterator[InstanceProposal]:
        """Yield instances of callees' claims, enumerating values for unhinted variables and for indices of
        parallel calls.
        """
        for call_index, call in enumerate(self.premises.condition.calls):
            for claim in call.callee.claims:
                variables = list_needed_variables(call, claim)
                variables += [Declaration(bounds.index, is_integer=True) for bounds in call.ranges]
                for hint in [*call.hints, {}] if variables else ():
                    choices = [
                        [hint[v.name]] if v.name in hint else self._list_variable_values(v) for v in variables
                    ]
                    for values in islice(product(*choices), MAX_GUESSES_PER_CLAIM):
                        arguments = {
                            variable.name: value for variable, value in zip(variables, values, strict=True)
                        }
                        yield InstanceProposal(
                            (make_claim_instance(call_index, call, claim, arguments),), 1, False
                        )


def list_needed_variables(call: CalleeClaims, claim: str) -> list[Declaration]:
    """Return the variables of the callee that its claim `claim` reads, directly or in a range."""
    names = tree.collect_free_names(call.callee.claims[claim], *call.callee.suppositions)
    for variable in reversed(call.callee.variables):
        for bounds in variable.ranges if variable.name in names else ():
            names |= tree.collect_free_names(bounds.low, bounds.high)
    return [variable for variable in call.callee.variables if variable.name in names]


def make_claim_instance(
    call_index: int, call: CalleeClaims, claim: str, arguments: Mapping[str, Lambda]
) -> ClaimInstance:
    """Return the instance of `claim` of `call` at `arguments`, with the indices of parallel calls substituted
    in them.
    """
    indices = {bounds.index: arguments[bounds.index].body for bounds in call.ranges}
    values = (
        (name, Lambda(f.parameters, tree.substitute_names(f.body, indices))) for name, f in arguments.items()
    )
    return ClaimInstance(call_index, claim, tuple(values))


def iterate_hinted_claims(calls: Sequence[CalleeClaims]) -> Iterator[ClaimInstance]:
    """Yield the instances of callees' claims whose variables all have values in the text."""
    for call_index, call in enumerate(calls):
        for claim, hint in product(call.callee.claims, call.hints if not call.ranges else ()):
            variables = list_needed_variables(call, claim)
            if all(variable.name in hint for variable in variables):
                yield make_claim_instance(call_index, call, claim, {v.name: hint[v.name] for v in variables})
