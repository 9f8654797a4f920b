"""The circuit that is exported to Lean: the certificate's, with equal gates merged.

Merging lets a claim's term or a neuron look up its gate by rebuilding it.
"""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import ONE, AffineForm, Constraint, Row

RELATIONS = {"=": "eq", ">=": "ge", ">": "gt"}


def format_list_data(items: Iterable[str]) -> str:
    """Return a list in the format that checker/Data.lean parses."""
    return " ".join(["[", *items, "]"])


def format_row_data(row: Row) -> str:
    return format_list_data(
        f"{variable} {format_rational(coefficient)}" for variable, coefficient in row.items()
    )


def format_form_data(form: AffineForm) -> str:
    return f"{format_rational(form.denominator)} {format_row_data(form.row)}"


def format_constraint_data(constraint: Constraint) -> str:
    return f"{RELATIONS[constraint.relation]} {format_row_data(constraint.row)}"


def get_variable(gate: AffineForm) -> int:
    (variable,) = gate.row
    return variable


class MergedCircuit(Circuit):
    """`forms[v]` is the form that variable v of the original circuit maps to."""

    def __init__(self, original: Circuit) -> None:
        super().__init__()
        self.original, self.forms = original, [ONE]
        self._gates: dict[tuple[GateKind, AffineForm], AffineForm] = {}
        self._partners: dict[int, dict[int, int]] = defaultdict(dict)
        for variable, kind in enumerate(original.kinds[1:], 1):
            if kind in (GateKind.REAL, GateKind.INTEGER):
                self.forms.append(self.add_input(kind is GateKind.INTEGER))
            elif kind is GateKind.PRODUCT:
                self.forms.append(
                    self.add_monomial(
                        tuple(sorted(map(self.translate_variable, original.get_factors(variable))))
                    )
                )
            else:
                self.forms.append(
                    self._append_variable(kind, original.arguments[variable].substitute_forms(self.forms))
                )

    def _append_variable(self, kind: GateKind, argument: AffineForm) -> AffineForm:
        if kind in (GateKind.REAL, GateKind.INTEGER):
            return super()._append_variable(kind, argument)
        if (kind, argument) not in self._gates:
            self._gates[kind, argument] = super()._append_variable(kind, argument)
        return self._gates[kind, argument]

    def translate_variable(self, variable: int) -> int:
        return get_variable(self.forms[variable])

    def translate_row(self, row: Row) -> Row:
        return AffineForm(row).substitute_forms(self.forms).row

    def translate_constraint(self, constraint: Constraint) -> Constraint:
        return Constraint(self.translate_row(constraint.row), constraint.relation)

    def get_denominator_ratio(self, gate: int) -> Fraction:
        """Return the denominator of the merged `gate` over the original one. Merging may cancel a common
        factor.
        """
        new, old = self.arguments[self.translate_variable(gate)], self.original.arguments[gate]
        return Fraction(new.denominator, old.denominator)

    def add_product(self, f: AffineForm, g: AffineForm) -> AffineForm:
        """Lean multiplies term by term, so it needs a variable even for a monomial that cancels."""
        for u in filter(None, f.row):
            for v in filter(None, g.row):
                monomial = self.add_monomial(tuple(sorted(self.get_factors(u) + self.get_factors(v))))
                self._partners[u][v] = get_variable(monomial)
        return super().add_product(f, g)

    def _format_gate_data(self, variable: int) -> str:
        if (kind := self.kinds[variable]) is GateKind.PRODUCT:
            return f"{kind} 1 {format_list_data(f'{factor} 1' for factor in self.get_factors(variable))}"
        return f"{kind} {format_form_data(self.arguments[variable]) if variable else '1 [ ]'}"

    def format_data(self, has_floor: bool) -> str:
        """Return the `Circuit` data. An `RArray` repeats its last item, so the product table ends with an
        empty list.
        """
        gates = "\n".join(map(self._format_gate_data, range(len(self))))
        products = format_list_data(
            format_list_data(f"{v} {product}" for v, product in self._partners.get(u, {}).items())
            for u in range(max(self._partners, default=-1) + 2)
        )
        return f"{str(has_floor).lower()} [\n{gates} ]\n{products}"


class UnmergedCircuit(MergedCircuit):
    """A circuit that is built for Lean in the first place, so that it is its own original."""

    def __init__(self) -> None:
        super().__init__(Circuit())
        self.original = self

    def _append_variable(self, kind: GateKind, argument: AffineForm) -> AffineForm:
        self.forms.append(Circuit._append_variable(self, kind, argument))
        return self.forms[-1]
