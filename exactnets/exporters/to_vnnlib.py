"""Export a claim as a VNN-LIB 1 property: its unsafe set, as exact linear constraints."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from exactnets.builders.lowering import LoweredNetwork
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, make_primitive, scale_row
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.specification.problem import EncodedClaim, Problem
from exactnets.trusted.syntax.cases import Case, simplify_case

from .restatement import restate_as_claims
from .source import (
    ExportedFile,
    ExportSource,
    assign_variable_names,
    find_initial_run,
    format_comment,
    format_name_list,
)

MAX_SPLITS = 20_000  # case splits that eliminate the gates of a max, a min or a second network


def _split_equality(constraint: Constraint) -> list[Constraint]:
    row, relation = constraint
    return [Constraint(row, ">="), Constraint(scale_row(row, -1), ">=")] if relation == "=" else [constraint]


def _eliminate_gate(problem: Problem, run: LoweredNetwork, constraint: Constraint, gate: int) -> list[Case]:
    """Return cases equivalent to `constraint` that do not reference the gate `gate`.

    The term r + c*relu(z) is the maximum of r and r + c*z if c > 0, and their minimum otherwise.
    """
    (row, relation), kind = constraint, problem.circuit.kinds[gate]
    if gate in run.gates or kind in (GateKind.REAL, GateKind.INTEGER):
        name = assign_variable_names(problem)[gate]
        raise BadInput(
            f"vnnlib has only a network's inputs and outputs, but the claim uses {name}; use --to smt2"
        )
    if kind not in (GateKind.LINEAR, GateKind.RELU):
        raise BadInput(f"vnnlib is linear, but the claim has a {kind} gate; use --to smt2")
    remainder = AffineForm({u: c for u, c in row.items() if u != gate})
    active, inactive = (
        Constraint(form.row, relation)
        for form in (remainder + problem.circuit.arguments[gate] * row[gate], remainder)
    )
    if kind is GateKind.LINEAR:
        return [[active]]
    return [[inactive], [active]] if row[gate] > 0 else [[active, inactive]]


def _enumerate_unsafe_cases(
    problem: Problem, run: LoweredNetwork, claims: Sequence[EncodedClaim]
) -> Iterator[Case]:
    """Yield the cases in which one of `claims` fails, over the inputs and outputs of `run` only."""
    interface, split_count = {0, *run.inputs, *run.outputs}, 0
    for _, (premises, conclusions), _ in claims:
        assumptions = [side for premise in premises for side in _split_equality(premise)]
        stack: list[tuple[Case, Case]] = [
            ([], [*assumptions, negation])
            for conclusion in conclusions[::-1]
            for negation in conclusion.list_negations()
        ]
        while stack:
            finished, pending = stack.pop()
            while pending:
                constraint = pending.pop()
                if not (gate := max(constraint.row.keys() - interface, default=0)):
                    finished.append(constraint)
                    continue
                *others, case = _eliminate_gate(problem, run, constraint, gate)
                stack += [([*finished], pending + other) for other in others]
                pending += case
                split_count += problem.circuit.kinds[gate] is GateKind.RELU
                if split_count > MAX_SPLITS:
                    raise BadInput(
                        f"vnnlib has no max or min, and this claim takes over {MAX_SPLITS:,} cases"
                    )
            if (simplified := simplify_case(reversed(finished))) is not None:
                yield simplified


def _format_decimal(value: Fraction) -> str | None:
    """Return the exact decimal expansion of `value`, or None if it does not terminate."""
    twos = (value.denominator & -value.denominator).bit_length() - 1
    decimal_places = max(twos, (value.denominator >> twos).bit_length() // 2, 1)
    if (scaled_value := abs(value) * 10**decimal_places).denominator != 1:
        return None
    digits = format_rational(scaled_value).rjust(decimal_places + 1, "0")
    return f"{'-' * (value < 0)}{digits[:-decimal_places]}.{digits[-decimal_places:].rstrip('0') or '0'}"


def _format_comparison(constraint: Constraint, names: dict[int, str]) -> str:
    """Format `constraint` as a plain bound where possible, and otherwise with integer coefficients."""
    row, relation = make_primitive(constraint.row), constraint.relation
    terms = sorted((v, c) for v, c in row.items() if v)
    if len(terms) == 2 and not row.get(0) and terms[0][1] == -terms[1][1]:
        high, low = sorted(terms, key=lambda term: -term[1])
        return f"({relation} {names[high[0]]} {names[low[0]]})"
    leading = terms[-1][1]
    scale = (
        leading
        if len(terms) == 1 and _format_decimal(Fraction(row.get(0, 0), leading))
        else 1
        if leading > 0
        else -1
    )
    parts = [
        names[v] if c == scale else f"(* {_format_decimal(Fraction(c, scale))} {names[v]})" for v, c in terms
    ]
    left = parts[0] if len(parts) == 1 else f"(+ {' '.join(parts)})"
    relation = relation if scale > 0 else relation.replace(">", "<")
    return f"({relation} {left} {_format_decimal(Fraction(-row.get(0, 0), scale))})"


def export_vnnlib(source: ExportSource) -> ExportedFile:
    source = restate_as_claims(source)
    query, network = source.query, source.network
    if query is None or network is None:
        raise BadInput(
            "vnnlib export requires a certificate with exactly one network, "
            f"found {'no certificate' if query is None else 'one with none or several'}"
        )
    if isinstance(network, RecurrentNetwork):
        raise BadInput("vnnlib export does not support a claim about a recurrent network; use --to smt2")
    problem, claims = query.problem, source.select_claims(query.problem)
    for condition in source.select_conditions(problem):
        if not condition.holds:
            raise BadInput(f"vnnlib cannot state the side condition that fails: {condition.name}")
    if not claims or (run := find_initial_run(problem, network)) is None:
        raise BadInput(
            f"vnnlib export does not support {quote_value(query.id)}: "
            "it makes no linear claim about one run of its network"
        )
    names = {v: f"X_{i}" for i, v in enumerate(run.inputs)} | {v: f"Y_{i}" for i, v in enumerate(run.outputs)}
    cases = [
        [_format_comparison(c, names) for c in case] for case in _enumerate_unsafe_cases(problem, run, claims)
    ]
    common = set(cases[0]).intersection(*cases[1:]) if cases else set()
    shared = [part for part in cases[0] if part in common] if cases else ["(< X_0 X_0)"]
    disjuncts = list(dict.fromkeys(" ".join(part for part in case if part not in common) for case in cases))
    body = [f"(assert {part})" for part in shared]
    if cases and all(disjuncts):
        body += ["(assert (or", *[f"    (and {disjunct})" for disjunct in disjuncts], "))"]
    remarks = ["The file describes the unsafe case, where a linear claim fails: unsat confirms the claims."]
    if problem.conditions:
        remarks.append(
            f"Not in the file: {format_name_list(condition.name for condition in problem.conditions)}."
        )
    lines = [format_comment(";", line) for line in (*source.build_header(), *remarks)]
    lines += [f"(declare-const {name} Real)" for name in names.values()]
    return ExportedFile("\n".join([*lines, *(body or ["(assert (<= X_0 X_0))"]), ""]).encode(), remarks)
