"""Format constraints, parameters, counterexamples and failed steps as text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction

from exactnets.storage.serialization import to_json_value
from exactnets.trusted.base.rationals import abbreviate_rational, format_rational
from exactnets.trusted.checker.verification import ClaimViolation
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import ZERO, AffineForm, Assignment, Constraint, scale_row
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import SideCondition

MAX_PRINTED_TERMS = 12
MAX_PRINTED_VALUES = 100
_MIRRORED_RELATIONS = {"=": "=", ">=": "<=", ">": "<"}


def isolate_variable(problem: Problem, constraint: Constraint) -> tuple[AffineForm, str, AffineForm]:
    """Solve `constraint` for one variable, preferably an output, and return (left, relation, right)."""
    row, relation = constraint
    if not any(row):
        return ZERO, _MIRRORED_RELATIONS[relation], AffineForm(row)
    if any(type(c) is not int for c in row.values()):
        return AffineForm(row), relation, ZERO
    outputs = [v for run in problem.runs for form in run.outputs for v in form.row if v in row]
    inputs = [v for form in problem.x for v in form.row if v in row and relation == "="]
    variable = (outputs or inputs or [max(row)])[-1]
    rest = AffineForm(scale_row({v: c for v, c in row.items() if v != variable}, -1)) / row[variable]
    return AffineForm({variable: 1}), relation if row[variable] > 0 else _MIRRORED_RELATIONS[relation], rest


class ProblemFormatter:
    """Formats the terms of `problem`. Neuron j of layer k is `h<k>_<j>`, and an unnamed gate is expanded.

    A deeply nested gate is printed as `v<n>`, which `format_definitions` defines. With `is_complete`, no term
    or digit is elided.
    """

    def __init__(self, problem: Problem, is_complete: bool = False) -> None:
        self.problem, self.is_complete, self.numbered_gates = problem, is_complete, set[int]()
        self.calls = {
            variable: (run.name + (str(j) if len(run.outputs) > 1 else ""), run.inputs)
            for run in problem.runs
            for j, output in enumerate(run.outputs if run.name else (), 1)
            for variable in output.row
        }
        self.names = {
            variable: f"h{k}_{j}" + "'" * run_index
            for run_index, run in enumerate(problem.runs[:3])
            for k, layer in enumerate(run.layers, 1)
            for j, neuron in enumerate(layer, 1)
            if len(neuron.row) == 1
            for variable in neuron.row
        } | {variable: name for name, form in problem.forms.items() for variable in form.row}

    def format_variable(self, variable: int, depth: int = 0) -> str:
        """Return the name or the expansion of `variable`, which is nested in `depth` expansions."""
        if variable in self.names:
            return self.names[variable]
        kind, argument = self.problem.circuit.kinds[variable], self.problem.circuit.arguments[variable]
        if kind in (GateKind.REAL, GateKind.INTEGER):
            return f"v{variable}"
        if depth > 2:
            self.numbered_gates.add(variable)
            return f"v{variable}"
        if variable in self.calls:
            name, inputs = self.calls[variable]
            return f"{name}({', '.join(self.format_form(x, depth + 1) for x in inputs)})"
        if kind is GateKind.PRODUCT:
            return "*".join(
                self.format_variable(v, depth + 1) + f"^{n}" * (n > 1) for v, n in argument.row.items()
            )
        return f"{'' if kind is GateKind.LINEAR else kind}({self.format_form(argument, depth + 1)})"

    def format_definitions(self) -> Iterator[str]:
        """Yield a definition for each gate printed as `v<n>` so far, and for its dependencies."""
        defined: set[int] = set()
        while undefined := sorted(self.numbered_gates - defined, reverse=True):
            defined.update(undefined)
            yield from [f"v{variable} is {self.format_variable(variable, 2)}" for variable in undefined]

    def format_form(self, form: AffineForm, depth: int = 0) -> str:
        term_limit = len(form.row) if self.is_complete else MAX_PRINTED_TERMS
        format_number = format_rational if self.is_complete else abbreviate_rational
        terms = []
        for variable in sorted(form.row, key=lambda v: (not v, v))[:term_limit]:  # the constant comes last
            coefficient = _format_ratio(form.row[variable], form.denominator, format_number)
            if variable:
                prefix = {"1": "", "-1": "-"}.get(coefficient, f"{coefficient}*")
                terms.append(prefix + self.format_variable(variable, depth))
            else:
                terms.append(coefficient)
        if len(form.row) > term_limit:
            terms.append("...")
        return " + ".join(terms).replace("+ -", "- ") or "0"

    def format_constraint(self, constraint: Constraint) -> str:
        left, relation, right = isolate_variable(self.problem, constraint)
        if not left.row and all(type(c) is int for c in constraint.row.values()):
            return str(constraint.is_satisfied([Fraction(1)])).lower()
        return f"{self.format_form(left)} {relation} {self.format_form(right)}"

    def format_fact(self, sequent: Sequent) -> str:
        premises, conclusions = (", ".join(map(self.format_constraint, side)) for side in sequent)
        return f"if {premises} then {conclusions}" if premises else conclusions

    def format_point(self, variables: Sequence[int], values: Assignment) -> str:
        return ", ".join(f"{self.format_variable(v)} = {abbreviate_rational(values[v])}" for v in variables)

    def _collect_claim_gates(self, form: AffineForm) -> list[int]:
        """Return the unnamed gates in the fan-in of `form`, in topological order."""
        gates, pending = set[int](), list(form.row)
        while pending:
            v = pending.pop()
            if v and not (v in gates or v in self.names or v in self.calls):
                gates.add(v)
                pending += self.problem.circuit.arguments[v].row
        return sorted(gates)

    def _select_active_branches(self, form: AffineForm, values: Assignment) -> AffineForm:
        """Return `form` with each abs, max and min of the claim replaced by its active branch at `values`."""
        circuit = self.problem.circuit
        for v in reversed(self._collect_claim_gates(form)):
            kind, argument = circuit.kinds[v], circuit.arguments[v]
            if v in form.row and kind in (GateKind.LINEAR, GateKind.RELU):
                branch = argument if kind is GateKind.LINEAR or argument.evaluate_at(values) >= 0 else ZERO
                if branch.evaluate_at(values) == values[v]:  # a failed step's model may violate the gate
                    form += (branch - AffineForm({v: 1})) * form.get_coefficient(v)
        return form

    def isolate_at_point(
        self, constraint: Constraint, values: Assignment
    ) -> tuple[AffineForm, str, AffineForm]:
        """As `isolate_variable`, on the branches active at `values`, with a right side free of the left."""
        if all(type(c) is int for c in constraint.row.values()):
            linearized = self._select_active_branches(AffineForm(constraint.row), values)
            if any(linearized.row):
                constraint = Constraint(linearized.row, constraint.relation)
        left, relation, right = isolate_variable(self.problem, constraint)
        if len(left.row) != 1:
            return left, relation, right
        dependents = {max(left.row)}
        for v in self._collect_claim_gates(right):
            if not dependents.isdisjoint(self.problem.circuit.arguments[v].row):
                dependents.add(v)
        moved = AffineForm({v: c for v, c in right.row.items() if v in dependents}, right.denominator)
        return left - moved, relation, right - moved

    def format_mismatch(self, constraint: Constraint, values: Assignment) -> str:
        """Return the expected and the found value of `constraint`, which `values` violates."""
        left, relation, right = self.isolate_at_point(constraint, values)
        if not left.row:
            return "expected no such point"
        expected = f"{self.format_form(left)} {relation} {self.format_form(right)}"
        if not right.row.keys() <= {0, *self.names, *self.calls, *self.problem.circuit.products.values()}:
            expected = f"{self.format_form(left)} {relation} {abbreviate_rational(right.evaluate_at(values))}"
        elif any(right.row):
            expected += f", which is {abbreviate_rational(right.evaluate_at(values))}"
        found = f"{self.format_form(left)} = {abbreviate_rational(left.evaluate_at(values))}"
        return f"expected {expected}; found {found}"

    def format_violation(self, violation: ClaimViolation) -> str:
        """Return the claim, the input and the mismatch of a counterexample."""
        (name, sequent, _), values = violation
        conclusion = next(c for c in sequent.conclusions if not c.is_satisfied(values))
        circuit, mentioned = self.problem.circuit, {v for side in sequent for row, _ in side for v in row}
        for variable in reversed(range(len(circuit))):
            if variable in mentioned:
                mentioned.update(circuit.arguments[variable].row)
        printed_inputs = [
            v for v in circuit.inputs if v in mentioned or circuit.kinds[v] is not GateKind.INTEGER
        ]
        point = self.format_point(printed_inputs, values)
        return f'"{name}" fails at {point}: {self.format_mismatch(conclusion, values)}'

    def format_model(self, sequent: Sequent, conclusion: Constraint, model: Mapping[int, Fraction]) -> str:
        """Return the values that `model` gives the variables of `sequent`, and the mismatch they cause."""
        values = defaultdict(Fraction, model)
        variables = sorted({v for row, _ in (*sequent.premises, conclusion) for v in row if v})
        if len(variables) <= MAX_PRINTED_TERMS:
            point = self.format_point(variables, values) or "any point"
        else:
            nonzero = [v for v in variables if values[v]]
            others = "..." if len(nonzero) > MAX_PRINTED_VALUES else "all others 0"
            point = (
                f"{self.format_point(nonzero[:MAX_PRINTED_VALUES], values)}, {others}" if nonzero else others
            )
        return f"{point}; {self.format_mismatch(conclusion, values)}"


def _format_ratio(numerator: object, denominator: object, format_number: Callable[[Fraction], str]) -> str:
    if type(numerator) is int and type(denominator) is int:
        return format_number(Fraction(numerator, denominator))
    numerator_text, denominator_text = (
        re.sub(r"(?<![\w.])1\*", "", str(part)) for part in (numerator, denominator)
    )
    return f"({numerator_text})" if denominator == 1 else f"({numerator_text})/({denominator_text})"


def format_failed_condition(condition: SideCondition) -> str:
    return f"expected {condition.name}" + (f"; found {condition.found}" if condition.found else "")


def format_value(value: object) -> str:
    """Return a parameter's `value` as text, with nothing elided. A network is represented by its shape."""
    if isinstance(value, Network):
        return repr(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {format_value(item)}" for key, item in value.items()) + "}"
    json_value = to_json_value(value)
    if isinstance(json_value, list):
        return f"[{', '.join(map(format_value, json_value))}]"
    if isinstance(json_value, dict):
        return format_value(json_value)
    return "null" if json_value is None else str(json_value)


def format_figure(value: object) -> str:
    """Return an exact figure, followed by a decimal approximation if it is not an integer."""
    if not isinstance(value, Fraction):
        return str(value)
    if value.denominator == 1 or not 1e-300 < abs(value) < 1e300:
        return abbreviate_rational(value)
    return f"{abbreviate_rational(value)} (about {float(value):.4g})"


def escape_unprintable(line: str) -> str:
    """Return `line` with control characters escaped, so that it cannot control a terminal or break a line."""
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in line)
