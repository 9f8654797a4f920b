"""An encoder that can be read backwards: from a form to a term, and from a premise to the atoms in it."""

from collections.abc import Iterable
from fractions import Fraction
from typing import cast

from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.encoder import ConditionEncoder, EncodedAtom, Junction, Proposition, list_forms
from exactnets.trusted.vcgen.symbols import SymbolTable, make_number

REDUCTION_HEADS = ("sum", "prod", "max", "min")


class IndexedEncoder(ConditionEncoder):
    def __init__(self, symbols: SymbolTable) -> None:
        super().__init__(Circuit(), symbols)
        self.atom_by_variable: dict[int, EncodedAtom] = {}
        # The base and the exponent of each power as it was written, which the normal form multiplies out.
        self.written_powers: dict[AffineForm, tuple[AffineForm, AffineForm]] = {}
        self.records_powers = True
        self._nodes: dict[int, Node] = {}
        self._atoms_in_cone: dict[int, frozenset[int]] = {}

    def add_atom(
        self,
        atom: EncodedAtom,
        is_integer: bool = False,
        placeholders: frozenset[str] = frozenset(),
        node: Node | None = None,
    ) -> AffineForm:
        form = super().add_atom(atom, is_integer, placeholders)
        (variable,) = form.row
        self.atom_by_variable[variable] = atom
        if node is not None and variable not in self._nodes:
            self._nodes[variable] = node
        return form

    def _encode_power(self, base: AffineForm, exponent: AffineForm) -> AffineForm:
        form = super()._encode_power(base, exponent)
        if (
            self.records_powers
            and not exponent.is_constant
            and not form.is_constant
            and not self.collect_placeholders(form)
        ):
            self.written_powers.setdefault(form, (base, exponent))
        return form

    def decode_form(self, form: AffineForm) -> Node:
        """Return a resolved term whose encoding is `form`."""
        terms: list[Node] = []
        for variable in sorted(form.row, key=lambda variable: (variable == 0, variable)):
            coefficient = form.get_coefficient(variable)
            factors = [self.decode_variable(factor) for factor in self.circuit.get_factors(variable)]
            if abs(coefficient) != 1 or not factors:
                factors.insert(0, make_number(abs(coefficient)))
            term = factors[0] if len(factors) == 1 else tree.Product(tuple(factors))
            terms.append(term if coefficient > 0 else tree.Negation(term))
        return tree.Sum(tuple(terms)) if len(terms) > 1 else terms[0] if terms else make_number(0)

    def decode_proposition(self, proposition: Proposition) -> Node:
        if isinstance(proposition, Junction):
            operands = tuple(map(self.decode_proposition, proposition.operands))
            return (
                (tree.And if proposition.is_conjunction else tree.Or)(operands)
                if operands
                else tree.Boolean(proposition.is_conjunction)
            )
        atom = self.atom_by_variable.get(max(proposition.form.row))
        if atom and get_operation(atom) == "for":
            formula = self.decode_variable(max(proposition.form.row))
            return formula if proposition.relation == ">" else tree.Not(formula)
        return tree.Comparison(
            cast(tree.ComparisonOperator, proposition.relation),
            self.decode_form(proposition.form),
            make_number(0),
        )

    def decode_variable(self, variable: int) -> Node:
        if variable not in self._nodes:
            if atom := self.atom_by_variable.get(variable):
                self._nodes[variable] = self._decode_atom(atom)
            else:
                argument = self.decode_form(self.circuit.arguments[variable])
                self._nodes[variable] = tree.Call(self.circuit.kinds[variable].value, (argument,))
        return self._nodes[variable]

    def _decode_atom(self, atom: EncodedAtom) -> Node:
        arguments = tuple(map(self.decode_form, atom.arguments))
        if atom.is_symbol:
            return tree.Subscript(atom.head, arguments) if arguments else tree.Name(atom.head)
        match atom.head:
            case "reciprocal":
                return tree.Reciprocal(arguments[0])
            case "power":
                return tree.Power(*arguments)
            case "sum" | "prod" | "max" | "min":
                placeholder, body = get_reduction_body(atom)
                return self.make_reduction(atom.head, placeholder, atom.arguments, body)
        return tree.Call(atom.head, arguments)

    def make_reduction(
        self, operator: tree.ReductionOperator, placeholder: str, ends: Iterable[AffineForm], body: AffineForm
    ) -> tree.Reduction:
        """Return the reduction of `body`, in which `placeholder` stands for the index."""
        index, (low, high) = f"_{placeholder[1:]}", map(self.decode_form, ends)
        indexed_body = tree.substitute_names(self.decode_form(body), {placeholder: tree.Name(index)})
        return tree.Reduction(operator, index, low, high, indexed_body)

    def collect_atoms(self, forms: Iterable[AffineForm]) -> set[int]:
        """Return the atoms that `forms` depend on, through gates and arguments but not under binders."""
        atoms: set[int] = set()
        for form in forms:
            for variable in form.row:
                atoms |= self._collect_variable_atoms(variable)
        return atoms

    def _collect_variable_atoms(self, variable: int) -> frozenset[int]:
        if variable not in self._atoms_in_cone:
            if atom := self.atom_by_variable.get(variable):
                atoms = self.collect_atoms(atom.arguments) | {variable}
            else:
                is_gate = self.circuit.kinds[variable] is not GateKind.ONE
                atoms = self.collect_atoms([self.circuit.arguments[variable]] * is_gate)
            self._atoms_in_cone[variable] = frozenset(atoms)
        return self._atoms_in_cone[variable]

    def collect_nested_atoms(self, forms: Iterable[AffineForm]) -> set[int]:
        """As `collect_atoms`, and also under binders and in the branches of piecewise terms."""
        atoms = self.collect_atoms(forms)
        for variable in list(atoms):
            atoms |= self.collect_nested_atoms(list_structure_forms(self.atom_by_variable[variable]))
        return atoms

    def has_integer_leaves(self, variable: int) -> bool:
        """Return whether the atom `variable` is built from integers by powers and reductions alone."""
        return all(
            self.circuit.kinds[v] is GateKind.INTEGER
            or get_operation(self.atom_by_variable[v]) in ("power", *REDUCTION_HEADS)
            for v in self.collect_nested_atoms([AffineForm({variable: 1})])
        )

    def split_linear_form(self, form: AffineForm, placeholder: str) -> tuple[Fraction, AffineForm] | None:
        """Return (a, b) if `form` is a*placeholder + b, where a is not 0 and b reads no placeholder."""
        index = self.encode_term(tree.Name(placeholder))
        slope = form.get_coefficient(max(index.row))
        rest = form - index * slope
        return (slope, rest) if slope and not self.collect_placeholders(rest) else None


def get_reduction_body(atom: EncodedAtom) -> tuple[str, AffineForm]:
    return cast(tuple[str, AffineForm], atom.structure)


def get_quantifier_body(atom: EncodedAtom) -> tuple[str, Proposition]:
    return cast(tuple[str, Proposition], atom.structure)


def get_branches(atom: EncodedAtom) -> tuple[tuple[AffineForm, Proposition], ...]:
    return cast(tuple[tuple[AffineForm, Proposition], ...], atom.structure)


def get_operation(atom: EncodedAtom) -> str | None:
    """Return the operation that `atom` applies, or None if it is a symbol."""
    return None if atom.is_symbol else atom.head


def list_structure_forms(atom: EncodedAtom) -> list[AffineForm]:
    if atom.structure is None:
        return []
    if atom.head == "for":
        return list_forms(get_quantifier_body(atom)[1])
    if atom.head == "piecewise":
        return [form for value, condition in get_branches(atom) for form in (value, *list_forms(condition))]
    return [get_reduction_body(atom)[1]]
