"""Resolved terms as affine forms of a circuit, and resolved formulas as premises over it.

Every term has a value: 1/0 and 0^-1 are 0, an exponent is rounded down, `div` and `ceil_log2` are 0 unless
their last argument is positive, and an empty `max` or `min` is 0.

What no gate computes is an *atom*: an input of the circuit, shared by all terms with the same normal form. So
for any meaning of the symbols, there is a point of the circuit at which each form has the value of its term.
What else is true of atoms is in `laws.py`.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import count
from math import floor

from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.base.rationals import MAX_BITS, compute_power
from exactnets.trusted.kernel.circuit import MAX_DEGREE, Circuit, GateKind
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm, Constraint, make_primitive
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node

from .affine_terms import list_branches
from .evaluation import compute_ceil_log2
from .program import reject_node
from .symbols import SymbolTable, apply_lambda

MAX_TERM_PRODUCTS = 100_000  # in multiplying out two sums

_SMALL_PRIMES = (2, 3, 5, 7, 11, 13)


@dataclass(frozen=True)
class SignLiteral:
    """`form relation 0`, where the relation is =, >= or >."""

    form: AffineForm
    relation: str


@dataclass(frozen=True)
class Junction:
    """A conjunction or a disjunction. With no operand it is true or false."""

    is_conjunction: bool
    operands: tuple[Proposition, ...] = ()


type Proposition = SignLiteral | Junction


@dataclass(frozen=True)
class EncodedAtom:
    """`head` applied to `arguments`. An atom with a binder or with conditions also has a `structure`.

    The head is the name of a symbol if `is_symbol`, and otherwise that of an operation.
    """

    head: str
    arguments: tuple[AffineForm, ...] = ()
    structure: Hashable = None
    is_symbol: bool = False


def _make_junction(is_conjunction: bool, operands: Iterable[Proposition]) -> Proposition:
    flattened: dict[Proposition, None] = {}
    for operand in operands:
        if operand == Junction(not is_conjunction):
            return operand
        if isinstance(operand, Junction) and operand.is_conjunction == is_conjunction:
            flattened |= dict.fromkeys(operand.operands)
        else:
            flattened[operand] = None
    return next(iter(flattened)) if len(flattened) == 1 else Junction(is_conjunction, tuple(flattened))


def _make_literal(form: AffineForm, relation: str) -> Proposition:
    if form.is_constant:
        return Junction(Constraint(form.row, relation).is_satisfied([Fraction(1)]))
    return SignLiteral(AffineForm(make_primitive(form.row)), relation)


def list_forms(proposition: Proposition) -> list[AffineForm]:
    if isinstance(proposition, SignLiteral):
        return [proposition.form]
    return [form for operand in proposition.operands for form in list_forms(operand)]


class ConditionEncoder:
    """Encodes the conditions of one family.

    The body of a binder is encoded at a *placeholder*, an input that stands for its index, to find the normal
    form of its atom. No premise reads a variable that depends on a placeholder.
    """

    def __init__(self, circuit: Circuit, symbols: SymbolTable) -> None:
        self.circuit, self.symbols = circuit, symbols
        self.atoms: dict[EncodedAtom, AffineForm] = {}
        self._gates: dict[tuple[GateKind, AffineForm], AffineForm] = {}
        self._terms: dict[Node, AffineForm] = {}
        self._defined_entries: dict[EncodedAtom, AffineForm] = {}
        self._reciprocal_arguments: dict[AffineForm, AffineForm] = {}
        self._integer_variables: set[int] = set()
        self._placeholders: dict[int, frozenset[str]] = {}  # that each variable depends on

    # Variables

    def is_integer(self, form: AffineForm) -> bool:
        factors = (factor for variable in form.row for factor in self.circuit.get_factors(variable))
        return form.denominator == 1 and self._integer_variables.issuperset(factors)

    def collect_placeholders(self, *forms: AffineForm) -> frozenset[str]:
        factors = (f for form in forms for variable in form.row for f in self.circuit.get_factors(variable))
        return frozenset().union(*(self._placeholders.get(factor, ()) for factor in factors))

    def _record_variable(
        self, form: AffineForm, is_integer: bool, placeholders: frozenset[str]
    ) -> AffineForm:
        (variable,) = form.row
        if is_integer:
            self._integer_variables.add(variable)
        if placeholders:
            self._placeholders[variable] = placeholders
        return form

    def add_atom(
        self,
        atom: EncodedAtom,
        is_integer: bool = False,
        placeholders: frozenset[str] = frozenset(),
        node: Node | None = None,
    ) -> AffineForm:
        """Return the input for `atom`. `placeholders` are those that its structure depends on.

        `node` is a term or a formula that an atom with a structure stands for. A subclass may record it.
        """
        if atom not in self.atoms:
            placeholders |= self.collect_placeholders(*atom.arguments)
            self.atoms[atom] = self._record_variable(
                self.circuit.add_input(is_integer), is_integer, placeholders
            )
        return self.atoms[atom]

    def _add_gate(self, kind: GateKind, z: AffineForm) -> AffineForm:
        if (kind, z) not in self._gates:
            add = {
                GateKind.RELU: self.circuit.add_relu,
                GateKind.STEP: self.circuit.add_step,
                GateKind.FLOOR: self.circuit.add_floor,
            }[kind]
            is_integer = kind is not GateKind.RELU or self.is_integer(z)
            self._gates[kind, z] = self._record_variable(add(z), is_integer, self.collect_placeholders(z))
        return self._gates[kind, z]

    # Arithmetic

    def multiply_forms(self, a: AffineForm, b: AffineForm) -> AffineForm:
        check_limit(len(a.row) * len(b.row), MAX_TERM_PRODUCTS, "products of terms")
        if a.is_constant or b.is_constant:
            form = b * a.get_coefficient(0) if a.is_constant else a * b.get_coefficient(0)
        else:
            form = self.circuit.add_product(a, b)
        check_limit(
            max(map(int.bit_length, [form.denominator, *form.row.values()])), MAX_BITS, "bits in a number"
        )
        return form

    def _encode_relu(self, z: AffineForm) -> AffineForm:
        if z.is_constant:
            return z if z.get_coefficient(0) > 0 else ZERO
        return self._add_gate(GateKind.RELU, z)

    def _encode_floor(self, z: AffineForm) -> AffineForm:
        if z.is_constant:
            return ONE * floor(z.get_coefficient(0))
        return z if self.is_integer(z) else self._add_gate(GateKind.FLOOR, z)

    def _encode_reciprocal(self, z: AffineForm) -> AffineForm:
        """Return the form of 1/`z`. Since 1/0 is 0, 1/(a*b) = (1/a)*(1/b) and 1/(1/a) = a hold everywhere."""
        if z.is_constant:
            return ONE / z.get_coefficient(0) if z.row else ZERO
        scale, factors = z.get_coefficient(max(z.row)), self.circuit.get_factors(max(z.row))
        z /= scale
        if len(z.row) == 1 and len(factors) > 1:
            reciprocals = [self._encode_reciprocal(AffineForm({factor: 1})) for factor in factors]
            return reduce(self.multiply_forms, reciprocals) / scale
        if z in self._reciprocal_arguments:
            return self._reciprocal_arguments[z] / scale
        reciprocal = self.add_atom(EncodedAtom("reciprocal", (z,)))
        self._reciprocal_arguments[reciprocal] = z
        return reciprocal / scale

    def _raise_form(self, base: AffineForm, exponent: int) -> AffineForm:
        if not base.row and exponent < 0:
            return ZERO
        if base.is_constant:
            return ONE * compute_power(base.get_coefficient(0), exponent)
        check_limit(abs(exponent), MAX_DEGREE, "the degree of a product")
        factor = base if exponent >= 0 else self._encode_reciprocal(base)
        return reduce(self.multiply_forms, [factor] * abs(exponent), ONE)

    def _encode_power(self, base: AffineForm, exponent: AffineForm) -> AffineForm:
        """Return the form of `base^exponent`.

        A non-zero constant base is factored, and an integer exponent is multiplied out: 4^(m+1) = 4*(2^m)^2.
        """
        if exponent.is_constant:
            return self._raise_form(base, floor(exponent.get_coefficient(0)))
        if not base.is_constant or not base.row or not self.is_integer(exponent):
            return self.add_atom(EncodedAtom("power", (base, exponent)))
        result = self._raise_form(base, exponent.row.get(0, 0))
        for factor, multiplicity in _factor_rational(base.get_coefficient(0)):
            for variable, coefficient in sorted(exponent.row.items()):
                if variable:
                    power = self.add_atom(EncodedAtom("power", (ONE * factor, AffineForm({variable: 1}))))
                    degree = coefficient % 2 if factor == -1 else coefficient * multiplicity
                    result = self.multiply_forms(result, self._raise_form(power, degree))
        return result

    def _encode_quotient(self, a: AffineForm, b: AffineForm) -> AffineForm:
        if b.is_constant:
            return self._encode_floor(a / b.get_coefficient(0)) if b.get_coefficient(0) > 0 else ZERO
        return self.add_atom(EncodedAtom("div", (a, b)), is_integer=True)

    def _encode_call(self, node: tree.Call) -> AffineForm:
        match node.name, [self.encode_term(argument) for argument in node.arguments]:
            case "relu", [z]:
                return self._encode_relu(z)
            case "leaky_relu", [z, slope]:
                return self._encode_relu(z) + self.multiply_forms(slope, z - self._encode_relu(z))
            case "abs", [z]:
                return self._encode_relu(z) * 2 - z
            case "max", forms:
                return reduce(lambda a, b: b + self._encode_relu(a - b), forms)
            case "min", forms:
                return reduce(lambda a, b: a - self._encode_relu(a - b), forms)
            case "step", [z] if z.is_constant:
                return ONE * int(z.get_coefficient(0) >= 0)
            case "step", [z]:
                return self._add_gate(GateKind.STEP, z)
            case "floor", [z]:
                return self._encode_floor(z)
            case "ceil", [z]:
                return -self._encode_floor(-z)
            case "div", [a, b]:
                return self._encode_quotient(a, b)
            case "mod", [a, b]:
                return a - self.multiply_forms(b, self._encode_quotient(a, b))
            case "ceil_log2", [z] if z.is_constant:
                return ONE * compute_ceil_log2(z.get_coefficient(0)) if z.get_coefficient(0) > 0 else ZERO
            case "ceil_log2" | "integer_part", [z]:  # the second is floor(z), as an input; only laws have it
                return self.add_atom(EncodedAtom(node.name, (z,)), is_integer=True)
        return reject_node(node, "is no built-in function, or has the wrong number of arguments")

    def _encode_piecewise(self, node: tree.Call) -> AffineForm:
        branches: list[tuple[AffineForm, Proposition]] = []
        for value, condition in [*list_branches(node), (tree.Number(Fraction(0)), tree.Boolean(True))]:
            if (proposition := self.encode_formula(condition)) != Junction(False):
                branches.append((self.encode_term(value), proposition))
            if proposition == Junction(True):
                break
        values = [value for value, _ in branches]
        if len(set(values)) == 1:
            return values[0]
        placeholders = self.collect_placeholders(*values, *(f for _, p in branches for f in list_forms(p)))
        return self.add_atom(
            EncodedAtom("piecewise", (), tuple(branches)),
            all(map(self.is_integer, values)),
            placeholders,
            node,
        )

    def encode_symbol(self, node: tree.Name | tree.Subscript) -> AffineForm:
        indices = tree.get_children(node)
        atom = EncodedAtom(node.name, tuple(map(self.encode_term, indices)), is_symbol=True)
        if node.name.startswith("#"):  # the parser gives no such name
            return self.add_atom(atom, node.name.endswith("integer"), frozenset([node.name]))
        symbol = self.symbols.get(node.name)
        if symbol is None or symbol.arity != len(indices):
            reject_node(node, "is no symbol of the verification condition, or has other indices")
        if symbol.definition is None:
            return self.add_atom(atom, symbol.is_integer)
        if atom not in self._defined_entries:
            self._defined_entries[atom] = self.encode_term(apply_lambda(symbol.definition, indices))
        return self._defined_entries[atom]

    # Binders

    def open_binder(self, node: tree.ForAll | tree.ForAllReal | tree.Reduction) -> tuple[str, Node]:
        """Return the first placeholder that the body of `node` does not read, and the body at it."""
        name, kind = (node.name, "real") if isinstance(node, tree.ForAllReal) else (node.index, "integer")
        used_names = tree.collect_free_names(node.body)
        placeholder = next(candidate for k in count() if (candidate := f"#{k}{kind}") not in used_names)
        return placeholder, tree.substitute_names(node.body, {name: tree.Name(placeholder)})

    def encode_reduction(self, node: tree.Reduction) -> AffineForm:
        """Return the form of `node`. A sum is split by monomials, and index-free factors are moved out."""
        low, high = self.encode_term(node.low), self.encode_term(node.high)
        placeholder, body_node = self.open_binder(node)

        def add_reduction(body: AffineForm) -> AffineForm:
            atom = EncodedAtom(node.operator, (low, high), (placeholder, body))
            return self.add_atom(atom, self.is_integer(body), self.collect_placeholders(body) - {placeholder})

        body, total = self.encode_term(body_node), ZERO
        if node.operator != "sum":
            return add_reduction(body)
        for variable in sorted(body.row):
            factors = self.circuit.get_factors(variable)
            inside = tuple(v for v in factors if placeholder in self._placeholders.get(v, ()))
            outside = self.circuit.add_monomial(tuple(v for v in factors if v not in inside))
            if inside:
                summed = add_reduction(self.circuit.add_monomial(inside))
            else:  # the number of integers in the range
                summed = self._encode_relu(self._encode_floor(high) + self._encode_floor(-low) + 1)
            total += self.multiply_forms(outside, summed) * body.get_coefficient(variable)
        return total

    def encode_quantifier(self, node: tree.ForAll | tree.ForAllReal, truth: bool) -> Proposition:
        """Return a proposition that holds exactly where `node` has the value `truth`.

        The atom of `node` is 1 where the formula holds, and 0 elsewhere.
        """
        ends = tuple(map(self.encode_term, (node.low, node.high) if isinstance(node, tree.ForAll) else ()))
        placeholder, body_node = self.open_binder(node)
        if (body := self.encode_formula(body_node)) == Junction(True):
            return Junction(truth)
        placeholders = self.collect_placeholders(*list_forms(body)) - {placeholder}
        atom = self.add_atom(EncodedAtom("for", ends, (placeholder, body)), False, placeholders, node)
        return SignLiteral(atom, ">") if truth else SignLiteral(-atom, ">=")

    # Terms and formulas

    def encode_term(self, node: Node) -> AffineForm:
        if (form := self._terms.get(node)) is None:
            form = self._terms[node] = self._encode_new_term(node)
        return form

    def _encode_new_term(self, node: Node) -> AffineForm:
        match node:
            case tree.Number(value):
                return ONE * value
            case tree.Name() | tree.Subscript():
                return self.encode_symbol(node)
            case tree.Sum(operands):
                return sum(map(self.encode_term, operands), ZERO)
            case tree.Product(operands):
                return reduce(self.multiply_forms, map(self.encode_term, operands), ONE)
            case tree.Negation(operand):
                return -self.encode_term(operand)
            case tree.Reciprocal(operand):
                return self._encode_reciprocal(self.encode_term(operand))
            case tree.Power(base, exponent):
                return self._encode_power(self.encode_term(base), self.encode_term(exponent))
            case tree.Call("piecewise"):
                return self._encode_piecewise(node)
            case tree.Call():
                return self._encode_call(node)
            case tree.Reduction():
                return self.encode_reduction(node)
        return reject_node(node, "stands where a number is expected")

    def encode_formula(self, node: Node, truth: bool = True) -> Proposition:
        """Return a proposition that holds exactly where `node` has the value `truth`."""
        match node:
            case tree.Boolean(value):
                return Junction(value == truth)
            case tree.Not(operand):
                return self.encode_formula(operand, not truth)
            case tree.And(operands) | tree.Or(operands):
                is_conjunction = isinstance(node, tree.And) == truth
                return _make_junction(
                    is_conjunction, (self.encode_formula(operand, truth) for operand in operands)
                )
            case tree.Implication(condition, consequence):
                return self.encode_formula(tree.Or((tree.Not(condition), consequence)), truth)
            case tree.ForAll() | tree.ForAllReal():
                return self.encode_quantifier(node, truth)
            case tree.Comparison(operator, left, right):
                operator = operator if truth else tree.NEGATED_OPERATORS[operator]
                difference = self.encode_term(left) - self.encode_term(right)
                if operator == "!=":
                    return _make_junction(
                        False, [_make_literal(difference, ">"), _make_literal(-difference, ">")]
                    )
                return _make_literal(
                    -difference if "<" in operator else difference, operator.replace("<", ">")
                )
        return reject_node(node, "stands where a comparison is expected")

    def make_premises(
        self, proposition: Proposition, escapes: Sequence[SignLiteral] = ()
    ) -> list[Constraint]:
        """Return premises that some point satisfies wherever `proposition` or one of the `escapes` holds."""
        if isinstance(proposition, SignLiteral):
            if not escapes:
                return [Constraint(proposition.form.row, proposition.relation)]
            if proposition.relation == "=":
                sides = SignLiteral(proposition.form, ">="), SignLiteral(-proposition.form, ">=")
                return [self._make_clause([*escapes, side]) for side in sides]
            return [self._make_clause([*escapes, proposition])]
        if proposition.is_conjunction:
            return [
                premise
                for operand in proposition.operands
                for premise in self.make_premises(operand, escapes)
            ]
        literals = [p for p in proposition.operands if isinstance(p, SignLiteral) and p.relation != "="]
        others, premises = [p for p in proposition.operands if p not in literals], []
        for other in others[:-1]:
            flag = self.circuit.add_input()  # its value is 1 where `other` holds, and 0 elsewhere
            premises += self.make_premises(other, [SignLiteral(-flag, ">=")])
            literals.append(SignLiteral(flag, ">"))
        if not others:
            return [self._make_clause([*escapes, *literals])]
        return premises + self.make_premises(others[-1], [*escapes, *literals])

    def _make_clause(self, inequalities: Sequence[SignLiteral]) -> Constraint:
        """Return a premise which says that one of the `inequalities` holds."""
        truths = [
            1 - self._add_gate(GateKind.STEP, -literal.form)
            if literal.relation == ">"
            else self._add_gate(GateKind.STEP, literal.form)
            for literal in dict.fromkeys(inequalities)
        ]
        return sum(truths, ZERO) >= 1


def _factor_rational(value: Fraction) -> Iterable[tuple[int, int]]:
    """Yield pairs (factor, multiplicity) whose product is the non-zero `value`. A factor is -1 or > 1."""
    if value < 0:
        yield -1, 1
    for number, sign in ((abs(value.numerator), 1), (value.denominator, -1)):
        for prime in _SMALL_PRIMES:
            multiplicity = 0
            while number % prime == 0 and multiplicity <= MAX_DEGREE:
                number, multiplicity = number // prime, multiplicity + 1
            if multiplicity:
                yield prime, sign * multiplicity
        if number > 1:
            yield number, sign
