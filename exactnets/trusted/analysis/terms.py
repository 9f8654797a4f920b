"""Lowering of a real term to an affine form over variables and nonlinear atoms.

An atom is one nonlinear operation on earlier forms. Atoms are hash-consed, so a condition such as
`x1^2 + x2^2 <= 1` and the argument of `sqrt(1 - x1^2 - x2^2)` are recognised as parallel forms.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, assert_never

from exactnets.trusted.base.errors import check_limit, suggest_name
from exactnets.trusted.base.rationals import MAX_BITS, count_bits
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm
from exactnets.trusted.syntax.definitions import DEFINED_FUNCTIONS, eliminate_infinity, expand_definition
from exactnets.trusted.syntax.lowering import describe_unknown_function
from exactnets.trusted.syntax.passes import SyntaxPass
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.syntax.tree import (
    NEGATED_OPERATORS,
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
    normalize_connective,
)

from .elementary import FUNCTIONS

_MAX_EXACT_POWER_BITS = 4096  # a longer power of constants is enclosed, not computed exactly
_PRIMITIVE_FUNCTIONS = (*FUNCTIONS, "min", "max", "piecewise")


class BranchCondition(NamedTuple):
    """A formula in negation normal form: `form > 0`, `form >= 0`, or "all" or "any" of `parts`."""

    kind: Literal[">", ">=", "all", "any"]
    form: AffineForm = ZERO
    parts: tuple[BranchCondition, ...] = ()


class NonlinearAtom(NamedTuple):
    """`operation` applied to `operands`, with its source `text` and the input variables that it `reads`.

    For a Piecewise, `conditions` holds each branch's condition and the negation of that condition.
    """

    operation: str
    operands: tuple[AffineForm, ...]
    conditions: tuple[tuple[BranchCondition, BranchCondition], ...]
    text: str
    reads: frozenset[int]


class AtomTable(SyntaxPass):
    """Lowers terms. `names` maps variables to the indices 1 to `count`, and atoms take the later indices."""

    def __init__(self, names: Mapping[str, int], count: int, location: str) -> None:
        self.names, self.count, self.location = names, count, location
        self.atoms: dict[int, NonlinearAtom] = {}
        self._atom_indices: dict[object, int] = {}
        # Keyed by node identity. The reference to the node keeps its id from being reused.
        self._form_cache: dict[int, tuple[Node, AffineForm]] = {}

    def collect_variables(self, form: AffineForm) -> frozenset[int]:
        """Return the zero-based indices of the input variables on which `form` depends."""
        supports = [self.atoms[v].reads if v > self.count else {v - 1} for v in form.row if v]
        return frozenset().union(*supports)

    def _collect_condition_variables(self, condition: BranchCondition) -> frozenset[int]:
        supports = map(self._collect_condition_variables, condition.parts)
        return self.collect_variables(condition.form).union(*supports)

    def _intern_atom(
        self,
        node: Node,
        operation: str,
        *operands: AffineForm,
        conditions: Sequence[tuple[BranchCondition, BranchCondition]] = (),
    ) -> AffineForm:
        """Return the variable of the atom, which is added to the table unless an equal one is there."""
        key = operation, operands, tuple(conditions)
        index = self._atom_indices.setdefault(key, self.count + 1 + len(self.atoms))
        if index not in self.atoms:
            supports = [self._collect_condition_variables(condition) for condition, _ in conditions]
            reads = frozenset().union(*map(self.collect_variables, operands), *supports)
            self.atoms[index] = NonlinearAtom(*key, node.text, reads)
        return AffineForm({index: 1})

    def _preserve_atoms(
        self, node: Node, operation: str, operands: Sequence[AffineForm], result: AffineForm
    ) -> AffineForm:
        """Return `result`, or the unevaluated operation if an atom has cancelled in it.

        Cancellation would hide undefinedness: 1/x - 1/x and 0*log(x) have no value at 0.
        """
        bit_length = max(map(int.bit_length, [result.denominator, *result.row.values()]))
        check_limit(bit_length, MAX_BITS, self.location)
        keeps_atoms = all(v in result.row for form in operands for v in form.row if v > self.count)
        return result if keeps_atoms else self._intern_atom(node, operation, *operands)

    def _lower_sum(self, node: Node, forms: Sequence[AffineForm]) -> AffineForm:
        return self._preserve_atoms(node, "sum", forms, sum(forms, ZERO))

    def _lower_product(self, node: Node, forms: Sequence[AffineForm]) -> AffineForm:
        multiplicities = Counter(form for form in forms if not form.is_constant)
        factors = [
            form if exponent == 1 else self._intern_atom(node, "power", form, ONE * exponent)
            for form, exponent in multiplicities.items()
        ]
        if len(factors) > 1:
            result = self._intern_atom(node, "product", *factors)
        else:
            result = factors[0] if factors else ONE
        for constant in [form for form in forms if form.is_constant]:
            scaled = result * constant.get_coefficient(0)
            result = self._preserve_atoms(node, "product", [result, constant], scaled)
        return result

    def _lower_power(self, node: Node, base: AffineForm, exponent: AffineForm) -> AffineForm:
        value, degree = base.get_coefficient(0), exponent.get_coefficient(0)
        is_rational = base.is_constant and exponent.is_constant and value != 0 and degree.denominator == 1
        if is_rational and count_bits(value) * abs(degree) <= _MAX_EXACT_POWER_BITS:
            return ONE * value**degree.numerator
        return self._intern_atom(node, "power", base, exponent)

    def _lower_name(self, node: Name | Subscript) -> AffineForm:
        name = format_node(node)
        if name in self.names:
            return AffineForm({self.names[name]: 1})
        if name in ("pi", "Pi", "PI"):
            return self._intern_atom(node, "pi")
        if name == "E":
            return self._intern_atom(node, "exp", ONE)
        hint = "for Euler's number, write E" if name == "e" else suggest_name(name, [*self.names, "pi"])
        raise self.make_error(node, f"is not a variable; {hint}")

    def _lower_call(self, call: Call) -> AffineForm:
        if call.function == "piecewise":
            values, tests = zip(*map(self.split_branch, call.arguments), strict=True)
            conditions = [(self.lower_condition(t, True), self.lower_condition(t, False)) for t in tests]
            return self._intern_atom(call, "piecewise", *map(self.lower_form, values), conditions=conditions)
        if expansion := expand_definition(call):
            return self.lower_form(expansion)
        if call.function not in _PRIMITIVE_FUNCTIONS:
            functions = [*dict.fromkeys([*_PRIMITIVE_FUNCTIONS, *DEFINED_FUNCTIONS])]
            raise self.make_error(call, describe_unknown_function(call, self.names, functions))
        arguments = [self.get_only_argument(call)] if call.function in FUNCTIONS else call.arguments
        return self._intern_atom(call, call.function, *map(self.lower_form, arguments))

    def _lower_uncached(self, node: Node) -> AffineForm:
        match node:
            case Number(value):
                return ONE * value
            case Name() | Subscript():
                return self._lower_name(node)
            case Call():
                return self._lower_call(node)
            case Sum(operands):
                return self._lower_sum(node, [self.lower_form(operand) for operand in operands])
            case Product(operands):
                return self._lower_product(node, [self.lower_form(operand) for operand in operands])
            case Negation(operand):
                return -self.lower_form(operand)
            case Reciprocal(operand):
                return self._lower_power(node, self.lower_form(operand), -ONE)
            case Power(Name("e"), exponent) if "e" not in self.names:
                return self._intern_atom(node, "exp", self.lower_form(exponent))
            case Power(base, exponent):
                return self._lower_power(node, self.lower_form(base), self.lower_form(exponent))
            case Boolean() | Comparison() | And() | Or() | Not() | Tuple():
                raise self.make_error(node, "stands where a number is expected")
            case Implication() | ForAll() | ForAllReal() | Reduction():
                raise self.make_error(node, "is allowed only in a family")
            case _:
                assert_never(node)

    def lower_form(self, node: Node) -> AffineForm:
        """Return the form of the term `node`."""
        if id(node) not in self._form_cache:
            self._form_cache[id(node)] = node, self._lower_uncached(node)
        return self._form_cache[id(node)][1]

    def lower_condition(self, node: Node, truth: bool) -> BranchCondition:
        """Return a condition that holds exactly where the formula `node` has the value `truth`."""
        match node := eliminate_infinity(normalize_connective(node), self.names):
            case Not(operand):
                return self.lower_condition(operand, not truth)
            case And(operands) | Or(operands):
                parts = tuple(self.lower_condition(operand, truth) for operand in operands)
                return BranchCondition("all" if isinstance(node, And) == truth else "any", parts=parts)
            case Boolean(value):
                return BranchCondition("all" if value == truth else "any")
            case Comparison():
                return self._lower_comparison(node, truth)
        raise self.make_error(node, "stands where a comparison is expected")

    def _lower_comparison(self, node: Comparison, truth: bool) -> BranchCondition:
        operator = node.operator if truth else NEGATED_OPERATORS[node.operator]
        difference = self._lower_sum(node, [self.lower_form(node.left), -self.lower_form(node.right)])
        both_signs = difference, -difference
        if operator == "=":
            return BranchCondition("all", parts=tuple(BranchCondition(">=", form) for form in both_signs))
        if operator == "!=":
            return BranchCondition("any", parts=tuple(BranchCondition(">", form) for form in both_signs))
        return BranchCondition(
            ">=" if "=" in operator else ">", difference if ">" in operator else -difference
        )
