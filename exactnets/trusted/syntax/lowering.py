"""Lowering of terms to affine forms over a circuit, and of formulas to cases and sequents."""

from collections.abc import Callable, Container, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from math import floor
from typing import NamedTuple, assert_never

from exactnets.trusted.base.errors import BadInput, check_limit, suggest_name
from exactnets.trusted.base.rationals import MAX_BITS, compute_power
from exactnets.trusted.kernel.circuit import MAX_DEGREE, Circuit, GateKind
from exactnets.trusted.kernel.forms import FALSE, ONE, ZERO, AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent

from .cases import Case, check_case_count, intersect_all, intersect_cases, simplify_case
from .definitions import DEFINED_FUNCTIONS, eliminate_infinity, expand_definition
from .passes import SyntaxPass
from .printer import format_node
from .tree import (
    CONNECTIVE_NAMES,
    NEGATED_OPERATORS,
    And,
    Boolean,
    Call,
    Comparison,
    ComparisonOperator,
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
    normalize_connective,
)

MAX_PRODUCTS = 100_000  # term-by-term multiplications in the expansion of one claim

_FUNCTIONS = ("max", "min", "abs", "relu", "step", "floor", "ceil", "mod", "sign", "heaviside", "piecewise")
ELEMENTARY_FUNCTIONS = ("exp", "sin", "cos", "tanh", "erf", "sqrt")  # a target may call these, but no claim
RESERVED = {*_FUNCTIONS, *DEFINED_FUNCTIONS, *CONNECTIVE_NAMES, *ELEMENTARY_FUNCTIONS, "true", "false"}


class TermPiece(NamedTuple):
    """A term equals `value` wherever `case` holds. The value is None where no Piecewise branch applies."""

    case: Case
    value: AffineForm | None


class UndefinedCase(NamedTuple):
    """A case in which the comparison with the source `text` is undefined. It must be proved empty."""

    case: Case
    text: str


def _build_constraints(operator: ComparisonOperator, difference: AffineForm) -> list[Constraint]:
    """Return constraints whose disjunction is equivalent to `difference <operator> 0`."""
    if operator in ("=", "!="):
        return [difference.equals(0)] if operator == "=" else [difference < 0, difference > 0]
    return [
        Constraint((difference if ">" in operator else -difference).row, ">=" if "=" in operator else ">")
    ]


def describe_unknown_function(call: Call, variables: Container[str], functions: Sequence[str]) -> str:
    """Return the reason to reject `call`, which matches none of `functions`."""
    if call.name in variables:
        return f"calls a variable; for a product, write {call.name}*(...)"
    if call.function in functions and call.function in DEFINED_FUNCTIONS:
        return f"has the wrong number of arguments: {len(call.arguments)}"
    return suggest_name(call.function, functions, is_called=True)


class Lowering(SyntaxPass):
    """Lowers expressions over the variables `names`. Nonlinear operations append gates to `circuit`.

    Saved certificates refer to gates by index, so the order in which operands are lowered is fixed.
    """

    declaration_hint = ""  # tells the user how to declare more variables
    functions: Sequence[str] = _FUNCTIONS

    def __init__(self, circuit: Circuit, names: Mapping[str, AffineForm], location: str) -> None:
        self.circuit, self.names, self.location = circuit, names, location
        self.undefined_cases: list[UndefinedCase] = []
        # Keyed by node identity. The reference to the node keeps its id from being reused.
        self._term_cache: dict[int, tuple[Node, list[TermPiece]]] = {}
        self._discontinuous_gates: dict[tuple[GateKind, AffineForm], AffineForm] = {}
        self._indexed_gate_count = self._product_count = 0

    def lower_term(self, node: Node) -> list[TermPiece]:
        """Return the pieces of the term `node`. Their cases cover every point."""
        if id(node) not in self._term_cache:
            pieces = self._lower_uncached(node)
            for _, value in pieces:
                if value is not None:
                    self._check_bit_length(value)
            self._term_cache[id(node)] = node, pieces
        return self._term_cache[id(node)][1]

    def lower_form(self, node: Node) -> AffineForm:
        """Return the form of a term that has a single piece."""
        (_, value), *other_pieces = self.lower_term(node)
        if other_pieces or value is None:  # a single piece covers every point
            raise self.make_error(node, "cannot hold a Piecewise here; use max, min, abs or step")
        return value

    def require_constant(self, node: Node, form: AffineForm, reason: str) -> Fraction:
        """Return the value of `form`, or reject `node` with `reason` if the form is not constant."""
        if not form.is_constant:
            raise self.make_error(node, reason)
        return form.get_coefficient(0)

    def _fold_terms(
        self, operands: Sequence[Node], combine: Callable[[AffineForm, AffineForm], AffineForm]
    ) -> list[TermPiece]:
        """Fold `combine` over the operands, on the common refinement of their pieces."""

        def combine_pieces(left: list[TermPiece], right: list[TermPiece]) -> list[TermPiece]:
            check_case_count(len(left) * len(right))
            return [
                TermPiece(case, None if a.value is None or b.value is None else combine(a.value, b.value))
                for a in left
                for b in right
                if (case := simplify_case(a.case + b.case)) is not None
            ]

        return reduce(combine_pieces, map(self.lower_term, operands))

    def _map_term(self, node: Node, transform: Callable[[AffineForm], AffineForm]) -> list[TermPiece]:
        pieces = self.lower_term(node)
        return [TermPiece(case, None if value is None else transform(value)) for case, value in pieces]

    def _check_bit_length(self, form: AffineForm) -> AffineForm:
        bit_length = max(map(int.bit_length, [form.denominator, *form.row.values()]))
        check_limit(bit_length, MAX_BITS, f"{self.location}: bits in a number")
        return form

    def _lower_uncached(self, node: Node) -> list[TermPiece]:
        match node:
            case Number(value):
                return [TermPiece([], ONE * value)]
            case Name() | Subscript():
                name = node.name if isinstance(node, Name) else format_node(node)
                if name not in self.names:
                    hint = f"{self.declaration_hint}; {suggest_name(name, self.names)}"
                    raise self.make_error(node, f"is not a variable{hint}")
                return [TermPiece([], self.names[name])]
            case Sum(operands):
                return self._fold_terms(operands, AffineForm.__add__)
            case Product(operands):
                return self._fold_terms(operands, self._multiply_forms)
            case Negation(operand):
                return self._map_term(operand, AffineForm.__neg__)
            case Reciprocal(operand):
                return self._map_term(operand, lambda divisor: self._lower_power(node, divisor, -ONE))
            case Power(base, exponent):
                return self._fold_terms((base, exponent), partial(self._lower_power, node))
            case Call():
                return self._lower_call(node)
            case Boolean() | Comparison() | And() | Or() | Not() | Tuple():
                raise self.make_error(node, "stands where a number is expected")
            case Implication() | ForAll() | ForAllReal() | Reduction():
                raise self.make_error(node, "is allowed only in a family")
            case _:
                assert_never(node)

    def _multiply_forms(self, left: AffineForm, right: AffineForm) -> AffineForm:
        if left.is_constant:
            left, right = right, left
        if right.is_constant:
            return self._check_bit_length(left) * self._check_bit_length(right).get_coefficient(0)
        self._product_count += len(left.row) * len(right.row)
        check_limit(self._product_count, MAX_PRODUCTS, f"{self.location}: products of terms")
        degree = sum(max(len(self.circuit.get_factors(v)) for v in form.row) for form in (left, right))
        check_limit(degree, MAX_DEGREE, f"{self.location}: the degree of a product")
        return self.circuit.add_product(self._check_bit_length(left), self._check_bit_length(right))

    def _lower_power(self, node: Node, base: AffineForm, exponent: AffineForm) -> AffineForm:
        degree = self.require_constant(node, exponent, "is not a polynomial: its exponent is not a constant")
        if degree.denominator != 1:
            raise self.make_error(node, "has an exponent that is not an integer")
        if not base.is_constant and degree >= 0:
            check_limit(degree.numerator, MAX_DEGREE, f"{self.location}: the degree of a product")
            return reduce(self._multiply_forms, [base] * degree.numerator, ONE)
        base_value = self.require_constant(node, base, "is not a polynomial: it divides by a variable")
        try:
            return ONE * compute_power(base_value, degree.numerator)
        except BadInput as error:
            raise self.make_error(node, f"has no value: {error}") from None

    def _add_relu(self, argument: AffineForm) -> AffineForm:
        if argument.is_constant:
            return argument if argument.get_coefficient(0) > 0 else ZERO
        return self.circuit.add_relu(argument)

    def _add_discontinuous_gate(self, kind: GateKind, argument: AffineForm) -> AffineForm:
        """Return the first step or floor gate on `argument`, which may be a neuron, or else a new one."""
        circuit = self.circuit
        if argument.is_constant:
            value = argument.get_coefficient(0)
            return ONE * (floor(value) if kind is GateKind.FLOOR else int(value >= 0))
        for gate in range(self._indexed_gate_count, len(circuit)):
            if circuit.kinds[gate] in (GateKind.STEP, GateKind.FLOOR):
                key = circuit.kinds[gate], circuit.arguments[gate]
                self._discontinuous_gates.setdefault(key, AffineForm({gate: 1}))
        self._indexed_gate_count = len(circuit)
        add_gate = circuit.add_floor if kind is GateKind.FLOOR else circuit.add_step
        return self._discontinuous_gates.get((kind, argument)) or add_gate(argument)

    def _lower_mod(self, call: Call, dividend: AffineForm, divisor: AffineForm) -> AffineForm:
        modulus = self.require_constant(call, divisor, "divides by a variable")
        if not modulus:
            raise self.make_error(call, "has no value: division by zero")
        return dividend - self._add_discontinuous_gate(GateKind.FLOOR, dividend / modulus) * modulus

    def _lower_call(self, call: Call) -> list[TermPiece]:
        match call.function:
            case "max":
                return self._fold_terms(call.arguments, lambda a, b: self._add_relu(a - b) + b)
            case "min":
                return self._fold_terms(call.arguments, lambda a, b: b - self._add_relu(b - a))
            case "abs":
                return self._map_term(self.get_only_argument(call), lambda z: self._add_relu(z) * 2 - z)
            case "relu":
                return self._map_term(self.get_only_argument(call), self._add_relu)
            case "step" | "floor":
                add_gate = partial(self._add_discontinuous_gate, GateKind(call.function))
                return self._map_term(self.get_only_argument(call), add_gate)
            case "mod":
                if len(call.arguments) != 2:
                    raise self.make_error(call, f"takes two arguments, but has {len(call.arguments)}")
                return self._fold_terms(call.arguments, partial(self._lower_mod, call))
            case "piecewise":
                return self._lower_piecewise(call)
        if (expansion := expand_definition(call)) is None:
            raise self.make_error(call, describe_unknown_function(call, self.names, self.functions))
        return self.lower_term(expansion)

    def _lower_piecewise(self, call: Call) -> list[TermPiece]:
        pieces: list[TermPiece] = []
        remaining: list[Case] = [[]]  # where no earlier branch applies
        for term, condition in map(self.split_branch, call.arguments):
            first_undefined = len(self.undefined_cases)
            selected = intersect_cases(remaining, self.lower_cases(condition))
            # Where the condition is undefined, so is the whole term. The pieces record that from here on.
            undefined = [case for case, _ in self.undefined_cases[first_undefined:]]
            pieces += [TermPiece(case, None) for case in intersect_cases(remaining, undefined)]
            for case, value in self.lower_term(term):
                pieces += [TermPiece(joint, value) for joint in intersect_cases(selected, [case])]
            check_case_count(len(pieces))
            remaining = intersect_cases(remaining, self.lower_cases(condition, truth=False))
            del self.undefined_cases[first_undefined:]
        return pieces + [TermPiece(case, None) for case in remaining]

    def normalize_formula(self, node: Node) -> Node:
        """Rewrite derived notation at the root of `node` to a connective or a finite comparison."""
        return eliminate_infinity(normalize_connective(node), self.names)

    def _lower_atom(self, node: Node, truth: bool) -> list[tuple[Case, list[Constraint]]]:
        """Return cases, each with disjuncts of which one holds there iff `node` has the value `truth`."""
        match node:
            case Boolean(value):
                return [([], [ZERO >= 0] if value == truth else [FALSE])]
            case Comparison(operator, left, right):
                operator = operator if truth else NEGATED_OPERATORS[operator]
                pieces = self._fold_terms((left, right), AffineForm.__sub__)
                self.undefined_cases += [UndefinedCase(case, node.text) for case, z in pieces if z is None]
                return [(case, _build_constraints(operator, z)) for case, z in pieces if z is not None]
        raise self.make_error(node, "stands where a comparison is expected")

    def lower_cases(self, node: Node, truth: bool = True) -> list[Case]:
        """Return the cases in which the formula `node` has the value `truth`, outside `undefined_cases`."""
        match node := self.normalize_formula(node):
            case Not(operand):
                return self.lower_cases(operand, not truth)
            case And(operands) | Or(operands):
                sets = [self.lower_cases(operand, truth) for operand in operands]
                if isinstance(node, And) == truth:
                    return intersect_all(sets)
                return [case for cases in sets for case in cases]
            case _:
                atoms = self._lower_atom(node, truth)
                cases = [[*case, disjunct] for case, disjuncts in atoms for disjunct in disjuncts]
                return intersect_cases(cases, [[]])

    def lower_facts(self, node: Node, truth: bool = True) -> list[Sequent]:
        """Return sequents that all hold iff `node` has the value `truth`, outside `undefined_cases`."""
        match node := self.normalize_formula(node):
            case Not(operand):
                return self.lower_facts(operand, not truth)
            case And(operands) | Or(operands):
                if isinstance(node, And) == truth:
                    return [fact for operand in operands for fact in self.lower_facts(operand, truth)]
                others_fail = intersect_all([self.lower_cases(other, not truth) for other in operands[:-1]])
                return restrict_facts(others_fail, self.lower_facts(operands[-1], truth))
            case _:
                # Two disjuncts are f < 0 and f > 0, whose disjunction says that f = 0 is contradictory.
                return [
                    Sequent([*case, Constraint(disjuncts[0].row, "=")], [FALSE])
                    if len(disjuncts) == 2
                    else Sequent(case, disjuncts)
                    for case, disjuncts in self._lower_atom(node, truth)
                ]


def restrict_facts(cases: Sequence[Case], facts: Sequence[Sequent]) -> list[Sequent]:
    """Return a copy of each of `facts` for each of `cases`, with the case added to its premises."""
    check_case_count(len(cases) * len(facts))
    return [
        Sequent(premises, fact.conclusions)
        for case in cases
        for fact in facts
        if (premises := simplify_case([*case, *fact.premises])) is not None
    ]
