"""Translates claims that were given as text, keeping the user's names and order."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple, assert_never

from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.specification.claim_encoding import collect_variables
from exactnets.trusted.specification.network_calls import NetworkCallEncoder
from exactnets.trusted.syntax.definitions import expand_definition
from exactnets.trusted.syntax.parser import parse_expression
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.syntax.tree import (
    And,
    Boolean,
    Call,
    Comparison,
    ForAll,
    ForAllReal,
    Implication,
    Name,
    Negation,
    Node,
    Not,
    Number,
    Or,
    Power,
    Product,
    Reciprocal,
    Reduction,
    Subscript,
    Sum,
    Tuple,
    split_conjuncts,
)

from . import terms
from .circuit import get_variable
from .scope import LeanScope
from .terms import LeanClaim, LeanTerm, LeanUnsupportedError

MAX_PIECES = 5_000  # that are combined, in one claim


class LeanConditional(NamedTuple):
    condition: LeanClaim
    then: Pieces
    otherwise: Pieces


type Pieces = LeanTerm | LeanConditional | None  # None: no branch of a Piecewise applies


class LeanClaimTranslator:
    """A Piecewise moves out of its comparison, as an `if`. Where no branch applies, that is false."""

    def __init__(self, scope: LeanScope) -> None:
        problem = scope.context.problem
        self.scope, self.algebra, self.names = scope, scope.context.algebra, collect_variables(problem)
        # Used only to expand notation, so it adds no gate.
        self.language = NetworkCallEncoder(problem, self.names, "a claim")
        self._pieces = 0

    def _count_piece(self) -> None:
        self._pieces += 1
        if self._pieces > MAX_PIECES:
            raise LeanUnsupportedError("it has too many pieces")

    def _map_pieces(self, pieces: Pieces, change: Callable[[LeanTerm], Pieces]) -> Pieces:
        if not isinstance(pieces, LeanConditional):
            return None if pieces is None else change(pieces)
        self._count_piece()
        return LeanConditional(
            pieces.condition,
            self._map_pieces(pieces.then, change),
            self._map_pieces(pieces.otherwise, change),
        )

    def _combine_pieces(
        self, first: Pieces, second: Pieces, join: Callable[[LeanTerm, LeanTerm], LeanTerm]
    ) -> Pieces:
        return self._map_pieces(first, lambda a: self._map_pieces(second, lambda b: join(a, b)))

    def _fold_operands(self, parts: Sequence[Node], join: Callable[[LeanTerm, LeanTerm], LeanTerm]) -> Pieces:
        return reduce(
            lambda first, second: self._combine_pieces(first, second, join), map(self.translate_pieces, parts)
        )

    def _translate_chain(
        self,
        operands: Sequence[Node],
        join: Callable[[LeanTerm, LeanTerm], LeanTerm],
        inverse: type[Negation | Reciprocal],
        undo: Callable[[LeanTerm, LeanTerm], LeanTerm],
    ) -> Pieces:
        """A sum or a product, where the parser wrote `a - b` as `a + (-b)`, and `a / b` likewise."""
        total = self.translate_pieces(operands[0])
        for part in operands[1:]:
            operand, operation = (part.operand, undo) if isinstance(part, inverse) else (part, join)
            total = self._combine_pieces(total, self.translate_pieces(operand), operation)
        return total

    def translate_pieces(self, node: Node) -> Pieces:
        match node:
            case Number(value):
                return terms.make_number(value)
            case Name() | Subscript():
                return self.scope.translate_variable(get_variable(self.names[format_node(node)]))
            case Negation(operand):
                return self._map_pieces(self.translate_pieces(operand), terms.negate_term)
            case Reciprocal(operand):
                return self._map_pieces(
                    self.translate_pieces(operand), partial(terms.divide_terms, terms.make_number(1))
                )
            case Sum(operands):
                return self._translate_chain(operands, terms.add_terms, Negation, terms.subtract_terms)
            case Product(operands):
                return self._translate_chain(
                    operands, self.algebra.multiply_terms, Reciprocal, terms.divide_terms
                )
            case Power(base, exponent):
                return self._fold_operands((base, exponent), self.algebra.make_power)
            case Call():
                return self._translate_call(node)
            case Boolean() | Comparison() | And() | Or() | Not() | Tuple():
                raise LeanUnsupportedError("it has a formula or a vector where a term is needed")
            case Implication() | ForAll() | ForAllReal() | Reduction():
                raise LeanUnsupportedError("it uses the notation of families")
            case _:
                assert_never(node)

    def translate_term(self, node: Node) -> LeanTerm:
        if not isinstance(found := self.translate_pieces(node), LeanTerm):
            raise LeanUnsupportedError("it has a Piecewise where a term is needed")
        return found

    def _translate_call(self, call: Call) -> Pieces:
        if call.name in self.language.callees:
            name, output = self.language.callees[call.name]
            components = self.language.list_components(Tuple(call.arguments))
            return self.scope.translate_call(name, list(map(self.translate_term, components)))[output]
        match call.function:
            case "max" | "min" | "mod":
                return self._fold_operands(call.arguments, getattr(self.algebra, f"make_{call.function}"))
            case "abs":
                return self._map_pieces(self.translate_pieces(call.arguments[0]), self.algebra.make_abs)
            case "relu" | "step" | "floor":
                add_gate = partial(self.algebra.make_gate, GateKind(call.function))
                return self._map_pieces(self.translate_pieces(call.arguments[0]), add_gate)
            case "piecewise":
                branches = [
                    (self.translate_claim(condition), self.translate_pieces(term))
                    for term, condition in map(self.language.split_branch, call.arguments)
                ]
                pieces: Pieces = None
                for condition, value in reversed(branches):
                    pieces = value if condition is terms.TRUE else LeanConditional(condition, value, pieces)
                return pieces
        if (expansion := expand_definition(call)) is None:
            raise LeanUnsupportedError(f"Lean has no definition of {call.function}")
        return self.translate_pieces(expansion)

    def _build_conditional(self, pieces: Pieces, claim: Callable[[LeanTerm], LeanClaim]) -> LeanClaim:
        if not isinstance(pieces, LeanConditional):
            return terms.FALSE if pieces is None else claim(pieces)
        self._count_piece()
        return terms.make_conditional(
            pieces.condition,
            self._build_conditional(pieces.then, claim),
            self._build_conditional(pieces.otherwise, claim),
        )

    def translate_claim(self, node: Node) -> LeanClaim:
        if isinstance(node, Call) and node.function == "implies":
            return terms.make_implication(*map(self.translate_claim, node.arguments))
        match node := self.language.normalize_formula(node):
            case Boolean(truth):
                return terms.TRUE if truth else terms.FALSE
            case Not(operand):
                return terms.negate_claim(self.translate_claim(operand))
            case And():
                return terms.make_conjunction(list(map(self.translate_claim, split_conjuncts(node))))
            case Or(operands):
                return terms.make_disjunction(list(map(self.translate_claim, operands)))
            case Comparison(operator):
                left, right = self.translate_pieces(node.left), self.translate_pieces(node.right)
                field = self.scope.field
                return self._build_conditional(
                    left,
                    lambda a: self._build_conditional(
                        right, lambda b: terms.compare_terms(a, operator, b, field)
                    ),
                )
        raise LeanUnsupportedError("it has a term where a formula is needed")


def read_term(scope: LeanScope, text: str) -> LeanTerm:
    return LeanClaimTranslator(scope).translate_term(parse_expression(text, "a definition"))


def read_claim(scope: LeanScope, assume: str, show: str) -> LeanClaim:
    reader = LeanClaimTranslator(scope)
    return terms.make_implication(
        *(reader.translate_claim(parse_expression(text, "a claim")) for text in (assume, show))
    )
