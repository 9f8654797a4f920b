"""The premises of a verification condition: the hypotheses and the instances that a certificate lists for it.

The checker searches for nothing. It checks that each listed instance is one, and the kernel does the rest.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.validators import expect_list, parse_object, parse_string
from exactnets.trusted.kernel.forms import Constraint
from exactnets.trusted.syntax.tree import Name, Node, collect_free_names

from .conditions import VerificationCondition
from .encoder import ConditionEncoder
from .laws import WITNESS_LAWS, state_law
from .line_parser import parse_formula
from .program import Lambda
from .symbols import LogicSymbol


@dataclass(frozen=True)
class HypothesisUse:
    index: int


@dataclass(frozen=True)
class LawInstance:
    law: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True)
class ClaimInstance:
    """The claim `claim` of the call `call_index`, at values of the callee's variables by their names."""

    call_index: int
    claim: str
    arguments: tuple[tuple[str, Lambda], ...]


@dataclass(frozen=True)
class ProvedLemma:
    """A formula that is shown from the same hypotheses by `premises`, in a claim of its own."""

    formula: Node
    premises: tuple[ListedPremise, ...]


type ListedPremise = HypothesisUse | LawInstance | ClaimInstance | ProvedLemma


class PremiseEncoder:
    """Encodes the listed premises of the conditions of one family, whose symbols `encoder` has."""

    def __init__(self, encoder: ConditionEncoder) -> None:
        self.encoder, self.symbols = encoder, encoder.symbols
        self._witnesses: dict[str, LawInstance] = {}

    def _check_closed(self, function: Lambda) -> None:
        """Raise `BadInput` if a free name of `function` is not a symbol, since a binder could capture it."""
        if unknown := collect_free_names(function.body) - set(function.parameters) - self.symbols.keys():
            raise BadInput(f"{min(unknown)} is no symbol of the verification condition")

    def _declare_witness(self, instance: LawInstance) -> None:
        """Declare the witness of `instance` as a new symbol. Its formula must be closed without it."""
        match instance.arguments:
            case (_, Name(name)) if self._witnesses.get(name) == instance:
                pass
            case (formula, Name(name)) if name not in self.symbols and name[0].isalpha():
                self._check_closed(Lambda((), formula))
                self._witnesses[name] = instance
                self.symbols[name] = LogicSymbol(name, is_integer=instance.law != "real_witness")
            case _:
                raise BadInput(f"{instance.law} needs a formula and a new name")

    def state_premise(self, condition: VerificationCondition, premise: ListedPremise) -> Node:
        """Return the formula that `premise` contributes to `condition`."""
        match premise:
            case HypothesisUse(index):
                return _get_item(condition.hypotheses, index, "hypothesis").formula
            case LawInstance(law, arguments):
                if law in WITNESS_LAWS:
                    self._declare_witness(premise)
                for argument in arguments:
                    self._check_closed(Lambda((), argument))
                return state_law(law, arguments, self.symbols)
            case ClaimInstance(call_index, claim, values):
                for _, function in values:
                    self._check_closed(function)
                call = _get_item(condition.calls, call_index, "call")
                return call.instantiate_claim(claim, dict(values), self.symbols)
            case ProvedLemma(formula):
                self._check_closed(Lambda((), formula))
                return formula

    def encode_refutations(
        self, condition: VerificationCondition, goal: Node, premises: Sequence[ListedPremise]
    ) -> Iterator[list[Constraint]]:
        """Yield constraints for each lemma and then for `goal`. If no list has a solution, `goal` holds."""
        constraints: list[Constraint] = []
        for premise in premises:
            formula = self.state_premise(condition, premise)
            constraints += self.encoder.make_premises(self.encoder.encode_formula(formula))
            if isinstance(premise, ProvedLemma):
                yield from self.encode_refutations(condition, premise.formula, premise.premises)
        yield constraints + self.encoder.make_premises(self.encoder.encode_formula(goal, truth=False))


def _get_item[T](items: Sequence[T], index: int, description: str) -> T:
    if not 0 <= index < len(items):
        raise BadInput(f"the verification condition has no {description} {quote_value(index)}")
    return items[index]


_parse_cached_formula = lru_cache(maxsize=1024)(parse_formula)


def _parse_node(value: object, location: str) -> Node:
    return _parse_cached_formula(parse_string(value, location))


def _parse_lambda(value: object, location: str) -> Lambda:
    """Parse `value`, a list of distinct index names followed by a term. Errors name `location`."""
    *parameters, body = expect_list(_parse_node)(value, location)
    names = tuple(parameter.name for parameter in parameters if isinstance(parameter, Name))
    if len(set(names)) != len(parameters):
        raise BadInput(f"{location}: expected distinct names and then a term")
    return Lambda(names, body)


def _parse_premise(value: object, location: str) -> ListedPremise:
    match value:
        case int() if not isinstance(value, bool):
            return HypothesisUse(value)
        case [str(law), *arguments]:
            return LawInstance(law, expect_list(_parse_node)(arguments, location))
        case {"call": int(index), "claim": str(claim), "at": Mapping() as at, **rest} if not rest:
            values = tuple((name, _parse_lambda(function, location)) for name, function in at.items())
            return ClaimInstance(index, claim, values)
    lemma = parse_object(value, location, ["lemma", "premises"])
    return ProvedLemma(_parse_node(lemma["lemma"], location), parse_premises(lemma["premises"], location))


def parse_premises(value: object, location: str) -> tuple[ListedPremise, ...]:
    return expect_list(_parse_premise, 0)(value, location)
