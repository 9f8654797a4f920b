"""Export a statement as one exact SMT-LIB 2 query, which is unsatisfiable iff all its parts hold.

Each gate is a `define-fun`, so a solver sees nested if-then-else terms over the inputs alone.
"""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import SideCondition
from exactnets.trusted.specification.statement import INSTANCE

from .circuit_printer import CircuitPrinter, OutputLanguage, Summands
from .condition_formulas import (
    SideConditionEncoder,
    SmtApplication,
    SmtFormula,
    build_implication,
    is_literal,
)
from .restatement import restate_as_claims
from .source import (
    MAX_LISTED_NAMES,
    ExportedFile,
    ExportSource,
    build_problem_with_run,
    collect_dependencies,
    copy_problem,
    format_comment,
    format_name_list,
)

_IDENTITY_ELEMENTS = {"and": "true", "or": "false", "+": "0.0", "*": "1.0"}  # SMT-LIB requires two operands
_SIGNS = {"p": ">", "w": ">="}  # by the first letter of a polynomial's variable; r is any real number
_SAFE_NAME = re.compile(r"[A-Za-z][0-9_]*(\[[0-9]+\])?")  # no solver reserves these names
_NO_CLAIM = "The file defines the outputs from the inputs, and has no claim or (check-sat): append your own."


def _format_symbol(name: str) -> str:
    """Return the symbol for `name`. A longer name gets a prefix, as quotes do not escape reserved words."""
    name = name if _SAFE_NAME.fullmatch(name) else "$" + re.sub(r"[^\w\[\]]", "?", name, flags=re.ASCII)
    return f"|{name}|" if "[" in name else name


def _format_application(operator: str, operands: Sequence[str]) -> str:
    if operator in _IDENTITY_ELEMENTS and len(operands) < 2:
        return operands[0] if operands else _IDENTITY_ELEMENTS[operator]
    return f"({operator} {' '.join(operands)})"


def _format_rational(value: Fraction | int, has_integers: bool = False) -> str:
    """Return `value` as a constant of sort Real.

    A real logic requires a coefficient (/ m n) to have numerals. In a logic that `has_integers`, a numeral
    has the sort Int, so the operands are decimals there.
    """
    suffix = ".0" if has_integers or value.denominator == 1 else ""
    magnitude = format_rational(abs(value.numerator)) + suffix
    numerator = f"(- {magnitude})" if value < 0 else magnitude
    return (
        numerator
        if value.denominator == 1
        else f"(/ {numerator} {format_rational(value.denominator)}{suffix})"
    )


def _format_sum(terms: Summands, has_integers: bool = False) -> str:
    products = []
    for coefficient, factors in terms:
        constant = [] if coefficient == 1 else [_format_rational(coefficient, has_integers)]
        products.append(_format_application("*", [*constant, *factors]))
    return _format_application("+", products)


SMT = OutputLanguage(
    name=_format_symbol,
    # A linear logic only multiplies a coefficient by a symbol, so each integer gets a Real alias.
    use=lambda name, v, kind: f"real.{v}" if kind is GateKind.INTEGER else name,
    symbol="${}".format,
    sum=_format_sum,
    quotient="(/ {} {})",
    comparisons={},  # unused: `format_formula` prints each constraint against 0
    definitions={
        GateKind.REAL: "(declare-const {name} Real)",
        GateKind.INTEGER: "(declare-const {name} Int)\n(define-fun {use} () Real (to_real {name}))",
        GateKind.LINEAR: "(define-fun {name} () Real {z})",
        GateKind.PRODUCT: "(define-fun {name} () Real {z})",
        GateKind.RELU: "(define-fun {name} () Real (let ((z. {z})) (ite (> z. 0.0) z. 0.0)))",
        GateKind.STEP: "(define-fun {name} () Real (ite (>= {z} 0.0) 1.0 0.0))",
        GateKind.FLOOR: "(define-fun {name} () Real (to_real (to_int {z})))",
    },
)


class _SmtPrinter(CircuitPrinter):
    """Prints formulas and declarations. The circuit must be complete, since it determines the sorts."""

    def __init__(self, problem: Problem) -> None:
        self.has_integers = not {GateKind.INTEGER, GateKind.FLOOR}.isdisjoint(problem.circuit.kinds)
        self.has_product = False  # which makes the logic nonlinear
        super().__init__(problem, SMT._replace(sum=partial(_format_sum, has_integers=self.has_integers)))

    def format_formula(self, formula: SmtFormula) -> str:
        if isinstance(formula, Constraint):
            return f"({formula.relation} {self.format_form(AffineForm(formula.row))} 0.0)"
        if isinstance(formula, SmtApplication):
            self.has_product |= formula.operator == "*" and len(formula.operands) > 1
            return _format_application(
                formula.operator, [self.format_formula(operand) for operand in formula.operands]
            )
        if isinstance(formula, AffineForm):
            return self.format_form(formula)
        return _format_rational(formula, self.has_integers)

    def format_declarations(self) -> list[str]:
        """Return the logic, and the declarations of every variable and symbol printed so far."""
        variables = collect_dependencies(self.problem.circuit, self.used)
        lines = list(map(self.format_definition, variables))
        kinds, symbols = {self.problem.circuit.kinds[v] for v in variables}, sorted(self.symbols)
        degree = "N" if self.has_product or symbols or GateKind.PRODUCT in kinds else "L"
        sorts = "IR" if self.has_integers else "R"
        return [
            f"(set-logic QF_{degree}{sorts}A)",
            *[f"(declare-const ${name} Real)" for name in symbols],
            *[f"(assert ({_SIGNS[name[0]]} ${name} 0.0))" for name in symbols if name[0] in _SIGNS],
            *lines,
        ]


def _describe_query(
    source: ExportSource, query: Query, encoded: list[SideCondition], assumed: list[str], name_limit: int
) -> Iterator[str]:
    """Yield remarks on what the query covers, assumes and omits, given its `encoded` side conditions."""
    problem, claims = query.problem, source.select_claims(query.problem)
    yield "The query asserts that something in it fails: unsat confirms all of it, and a model breaks a part."
    if claims:
        yield f"In the query: {len(claims):,} linear claim{'s' * (len(claims) > 1)}."
    encoded_ids = set(map(id, encoded))
    omitted = [condition.name for condition in problem.conditions if id(condition) not in encoded_ids]
    for label, names in (
        ("In the query", [c.name for c in encoded if not is_literal(c)]),
        (
            "In the query, on numbers that exactnets read or counted",
            [c.name for c in encoded if is_literal(c)],
        ),
        ("Assumed by the query, and not checked by it", assumed),
        ("Not in the query, and left to `exactnets verify`", omitted),
    ):
        if names:
            yield f"{label}: {format_name_list(names, name_limit)}."
    if len(claims) < len(problem.claims):
        yield f"Not in the query: {len(problem.claims) - len(claims):,} claims whose failure refutes nothing."
    if claims and source.network is not None and not source.network.activation.is_exact:
        yield f"Not in the query: the {source.network.activation.name} network, only its ReLU original."
    if query.scope != INSTANCE and not source.refuted:
        yield "Not in the query: the argument that joins the steps, such as an induction."
    if bounds := [name.replace("_", " ") for name in problem.figures if name.endswith("_bound")]:
        yield f"Not in the query: the argument from these facts to the {' and the '.join(bounds)}."


def _export_definitions(source: ExportSource) -> ExportedFile:
    """Export a bare network: definitions of its outputs, with no assertion."""
    problem, run = build_problem_with_run(source)
    if run is None or run.smooth_gates:
        raise BadInput("smt2 cannot express a smooth activation: SMT-LIB has no exp")
    printer = _SmtPrinter(problem)
    printer.used.update(run.inputs, run.outputs)
    header = [format_comment(";", line) for line in (*source.build_header(), _NO_CLAIM)]
    return ExportedFile("\n".join([*header, *printer.format_declarations(), ""]).encode(), [_NO_CLAIM])


def export_smt2(source: ExportSource) -> ExportedFile:
    source = restate_as_claims(source)
    if (query := source.query) is None:
        return _export_definitions(source)
    problem = copy_problem(query.problem)
    encoder, encoded = SideConditionEncoder(problem.circuit), []
    parts = [(claim.name, build_implication(*claim.sequent)) for claim in source.select_claims(problem)]
    for condition in source.select_conditions(problem):
        if (formula := encoder.encode_condition(condition)) is not None:
            parts.append((condition.name, formula))
            encoded.append(condition)
        elif not condition.holds:  # unsat would mislead
            raise BadInput(f"smt2 cannot state the side condition that fails: {condition.name}")
    if not source.select_claims(problem) and all(c.holds and is_literal(c) for c in encoded):
        omitted = [condition.name for condition in problem.conditions if not is_literal(condition)]
        reason = f"it cannot state {format_name_list(omitted)}" if omitted else "the claim has no case left"
        has_network = source.network is not None and source.network.activation.is_exact
        remedy = "; for the network alone, export it to json, and that to smt2" * has_network
        raise BadInput(f"smt2 would be an empty query: {reason}{remedy}")
    printer, body = _SmtPrinter(problem), []
    for index, (name, formula) in enumerate(parts, 1):
        body += [
            format_comment(";", name),
            f"(define-fun claim.{index} () Bool {printer.format_formula(formula)})",
        ]
    body.append(f"(assert (not {_format_application('and', [f'claim.{k + 1}' for k in range(len(parts))])}))")
    remarks = partial(_describe_query, source, query, encoded, encoder.assumed)
    header = [
        format_comment(";", line) for line in (*source.build_header(), *remarks(len(problem.conditions) + 1))
    ]
    lines = [*header, *printer.format_declarations(), *body, "(check-sat)", ""]
    return ExportedFile("\n".join(lines).encode(), list(remarks(MAX_LISTED_NAMES)))


def format_query(query: Query, refuted: bool = False) -> str:
    """Return the SMT-LIB text for `query`. With `refuted`, every model is a counterexample."""
    return export_smt2(ExportSource(query.network, query, refuted)).data.decode()
