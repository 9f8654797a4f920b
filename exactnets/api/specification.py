"""Translate the encoded claims of a problem to sympy, so that users see exactly what was checked."""

from collections.abc import Iterable
from typing import assert_never

import sympy

from exactnets.prover.circuits.cone_of_influence import collect_fanin
from exactnets.trusted.format1.polynomials import RingElement
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.specification.problem import Problem

from .formatting import isolate_variable

MAX_MIN_ARGUMENTS = 16  # a longer running minimum continues from a new symbol, to keep the size linear
MAX_GATE_NESTING = 12  # a deeper gate gets a new symbol too, or sympy would overflow the stack
_RELATIONS = {"=": sympy.Eq, ">=": sympy.Ge, ">": sympy.Gt, "<=": sympy.Le, "<": sympy.Lt}


class SympyTranslator:
    """Translates inputs and network outputs to symbols, and expands every other gate."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.names = {max(form.row): name for name, form in problem.forms.items()}
        self.depths: dict[int, int] = {}
        self.definitions: list[sympy.Expr] = []
        outputs = {variable for run in problem.runs for form in run.outputs for variable in form.row}
        self.terms: dict[int, sympy.Expr] = {0: sympy.Integer(1)}
        for name, form in problem.forms.items():
            (variable,) = form.row
            if problem.circuit.kinds[variable] is GateKind.INTEGER:
                self.terms[variable] = sympy.Symbol(name, integer=True)
            elif problem.circuit.kinds[variable] is GateKind.REAL or variable in outputs:
                self.terms[variable] = sympy.Symbol(name)

    def _translate_gates(self, variables: Iterable[int]) -> None:
        circuit = self.problem.circuit
        for variable in collect_fanin(circuit, {v for v in variables if v not in self.terms}, self.terms):
            if (minimum := self._match_minimum(variable)) is not None:
                self.terms[variable] = minimum
                continue
            self.terms[variable], kind = self._translate_gate(variable), circuit.kinds[variable]
            argument_depths = [self.depths.get(v, 0) for v in circuit.arguments[variable].row]
            depth = max(argument_depths, default=0) + (kind is not GateKind.LINEAR)
            if depth > MAX_GATE_NESTING:
                self.terms[variable], depth = self._introduce_symbol(variable, self.terms[variable]), 0
            self.depths[variable] = depth

    def _translate_gate(self, variable: int) -> sympy.Expr:
        circuit = self.problem.circuit
        z = circuit.arguments[variable]
        match kind := circuit.kinds[variable]:
            case GateKind.REAL | GateKind.INTEGER:
                return sympy.Symbol(f"v{variable}", integer=kind is GateKind.INTEGER or None)
            case GateKind.ONE | GateKind.LINEAR:
                return self.translate_form(z)
            case GateKind.RELU:
                return sympy.Max(0, self.translate_form(z), evaluate=not any(z.row))
            case GateKind.STEP:
                return sympy.Heaviside(self.translate_form(z), 1)
            case GateKind.FLOOR:
                return sympy.floor(self.translate_form(z))
            case GateKind.PRODUCT:
                return sympy.Mul(*[self.terms[v] for v in circuit.get_factors(variable)])
            case _:
                assert_never(kind)

    def _introduce_symbol(self, variable: int, value: sympy.Expr) -> sympy.Expr:
        symbol = sympy.Symbol(self.names.get(variable, f"_v{variable}"))
        self.definitions.append(sympy.Eq(symbol, value, evaluate=False))
        return symbol

    def _match_minimum(self, variable: int) -> sympy.Expr:
        """Return Min(a, b) if `variable` is the gate a - relu(a - b), else None. Expansion would double at
        each step.
        """
        circuit = self.problem.circuit
        argument = circuit.arguments[variable]
        relu = max(argument.row, default=0)
        if circuit.kinds[variable] is not GateKind.LINEAR or circuit.kinds[relu] is not GateKind.RELU:
            return None
        a = argument + AffineForm({relu: 1})
        b = a - circuit.arguments[relu]
        if relu in a.row or len(a.row) != 1 or a.row.keys() & b.row.keys() or 0 in a.row:
            return None
        first = self.translate_form(a)
        earlier_arguments = first.args if isinstance(first, sympy.Min) else [first]
        minimum = sympy.Min(*earlier_arguments, self.translate_form(b), evaluate=False)
        return (
            minimum
            if len(earlier_arguments) < MAX_MIN_ARGUMENTS
            else self._introduce_symbol(variable, minimum)
        )

    def translate_form(self, form: AffineForm) -> sympy.Expr:
        self._translate_gates(form.row)
        denominator = _translate_coefficient(form.denominator)
        return sympy.Add(
            *[
                _translate_coefficient(c) / denominator * self.terms[variable]
                for variable, c in form.row.items()
            ]
        )

    def translate_constraint(self, constraint: Constraint) -> sympy.Expr:
        left, relation, right = isolate_variable(self.problem, constraint)
        return _RELATIONS[relation](
            self.translate_form(left), self.translate_form(right), evaluate=not left.row
        )


def _translate_coefficient(coefficient: RingElement) -> sympy.Expr:
    """Translate an integer, or a polynomial in the slack variables of a format 1 certificate."""
    if isinstance(coefficient, int):
        return sympy.Integer(coefficient)
    return sympy.Add(
        *[sympy.Mul(c, *map(_make_slack_symbol, names)) for c, names in coefficient.list_monomials()]
    )


def _make_slack_symbol(name: str) -> sympy.Expr:
    return sympy.Symbol(name, **{{"p": "positive", "w": "nonnegative", "r": "real"}[name[0]]: True})


def build_specification(problem: Problem) -> sympy.Expr:
    """Return the conjunction of one implication for each claim, under the definitions of any introduced
    symbols.
    """
    translator, implications = SympyTranslator(problem), []
    for claim in problem.claims:
        premises, conclusions = (
            sympy.And(*map(translator.translate_constraint, side)) for side in claim.sequent
        )
        implications.append(sympy.Implies(premises, conclusions))
    return sympy.Implies(sympy.And(*translator.definitions), sympy.And(*implications))
