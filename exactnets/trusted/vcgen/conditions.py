"""Verification conditions as data: a goal, and the hypotheses and the claims of callees that it may use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.syntax.tree import Name, Node, substitute_names

from .program import Family, IndexRange, Lambda, LoopStatement
from .symbols import (
    NameBinding,
    SymbolScope,
    SymbolTable,
    apply_lambda,
    make_implication,
    make_membership,
    quantify_formula,
)


class ConditionKind(Enum):
    WELL_DEFINEDNESS = auto()  # a term has a value, or the family has a member
    INITIATION = auto()  # an invariant holds before the first iteration
    CONSECUTION = auto()  # an iteration preserves an invariant
    LEMMA = auto()
    CLAIM = auto()
    SIZE = auto()


@dataclass(frozen=True)
class ConditionHypothesis:
    """A resolved formula. `source` is the conjunct of the text that it comes from, if there is one.

    It `is_parametric` if it holds whatever the inputs and the variables are.
    """

    formula: Node
    source: Node | None = None
    is_parametric: bool = False


@dataclass(frozen=True)
class CalleeClaims:
    """The claims of `callee` hold in `scope`, for all values of its variables and at each index of `ranges`.

    `scope` binds the callee's parameters, inputs and outputs. `hints` are values that the text suggests.
    """

    callee: Family
    scope: SymbolScope
    ranges: Sequence[IndexRange]
    hints: Sequence[Mapping[str, Lambda]]

    def instantiate_claim(self, name: str, arguments: Mapping[str, Lambda], symbols: SymbolTable) -> Node:
        """Return the claim `name` where the variables and the indices have these closed, resolved values."""
        if name not in self.callee.claims:
            raise BadInput(f"{self.callee.name} has no claim {quote_value(name)}")
        scope, guards = self.scope, []
        for variable in self.callee.variables:
            if variable.name in arguments:
                function = _get_argument(arguments, variable.name, variable.arity)
                inner, ranges = scope.open_ranges(variable.ranges)
                if variable.is_integer:
                    entry = apply_lambda(function, [Name(bounds.index) for bounds in ranges])
                    guards.append(
                        quantify_formula(
                            ranges, symbols.build_integrality_condition(entry, inner.open_indices)
                        )
                    )
                scope = scope.bind_names({variable.name: NameBinding(function)})
        indices = {bounds.index: _get_argument(arguments, bounds.index, 0).body for bounds in self.ranges}
        for bounds in self.ranges:
            term = indices[bounds.index]
            guards += [
                symbols.build_integrality_condition(term),
                make_membership(term, bounds.low, bounds.high),
            ]
        guards += map(scope.resolve_node, self.callee.suppositions)
        formula = make_implication(guards, scope.resolve_node(self.callee.claims[name]))
        return substitute_names(formula, indices) if indices else formula


def _get_argument(arguments: Mapping[str, Lambda], name: str, arity: int) -> Lambda:
    if name not in arguments or len(arguments[name].parameters) != arity:
        raise BadInput(f"expected a value for {name}, with {arity} indices")
    return arguments[name]


@dataclass(frozen=True)
class VerificationCondition:
    """Whatever the symbols stand for, the hypotheses and the claims of the callees imply `goal`.

    The other fields serve the prover and the messages. `source` is the conjunct of the text that the goal
    comes from, `loop` is the loop of an invariant, and `index_hints` are terms to be resolved in `scope`.
    """

    name: str
    kind: ConditionKind
    goal: Node
    hypotheses: Sequence[ConditionHypothesis]
    calls: Sequence[CalleeClaims]
    symbols: SymbolTable
    scope: SymbolScope
    source: Node | None = None
    loop: LoopStatement | None = None
    index_hints: Sequence[Node] = ()
