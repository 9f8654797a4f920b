"""Clauses for a list of premises, and for the gates that they depend on."""

from collections.abc import Iterator, Sequence

from exactnets.trusted.kernel.circuit import INTEGER_KINDS, Circuit, GateKind, Monomial
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row, scale_row

from .clauses import (
    DisjunctionClause,
    GateClause,
    LiteralTable,
    PolynomialClause,
    PolynomialLiteral,
    PremiseClause,
    normalize_clause,
)


def intern_row(circuit: Circuit, table: LiteralTable, row: Row, is_strict: bool) -> PolynomialLiteral:
    """Return the literal `row >= 0` or `row > 0`, with each product gate read as its monomial."""
    return table.intern_literal({circuit.get_factors(variable): c for variable, c in row.items()}, is_strict)


def find_integer_products(circuit: Circuit, premises: Sequence[Constraint]) -> dict[Monomial, int]:
    """Return each product that a premise equates to a sum of integers, with that premise's index."""
    products: dict[Monomial, int] = {}
    for index, (row, relation) in enumerate(premises):
        if relation == "=":
            others = [
                variable for variable in row if variable and circuit.kinds[variable] not in INTEGER_KINDS
            ]
            if len(others) == 1 and circuit.kinds[others[0]] is GateKind.PRODUCT and abs(row[others[0]]) == 1:
                products.setdefault(circuit.get_factors(others[0]), index)
    return products


def _is_disjunction(circuit: Circuit, premise: Constraint) -> bool:
    """Return whether the premise is a sum of steps that fails only where each has its worse value."""
    row, relation = premise
    weights = [c for variable, c in row.items() if circuit.kinds[variable] is GateKind.STEP]
    if relation != ">=" or not weights or len(weights) + (0 in row) < len(row):
        return False
    minimum: int = row.get(0, 0) + sum([c for c in weights if c < 0])
    return 0 < -minimum <= min(map(abs, weights))


def _encode_premise(
    circuit: Circuit, table: LiteralTable, index: int, premise: Constraint
) -> Iterator[PolynomialClause]:
    row, relation = premise
    if _is_disjunction(circuit, premise):
        gates = {}
        for gate, c in row.items():
            if gate:
                argument = circuit.arguments[gate].row
                gates[gate] = intern_row(
                    circuit, table, argument if c > 0 else scale_row(argument, -1), c < 0
                )
        yield DisjunctionClause(tuple(dict.fromkeys(gates.values())), index, gates)
        return
    literal = intern_row(circuit, table, row, relation == ">")
    yield PremiseClause((literal,), index)
    if relation == "=":
        yield PremiseClause((literal.opposite,), index)


def _list_gate_clauses(kind: GateKind, y: AffineForm, z: AffineForm) -> list[list[Constraint]]:
    """Return the definition of a gate `y` with the argument `z`. An input has none."""
    match kind:
        case GateKind.LINEAR:
            return [[y >= z], [y <= z]]
        case GateKind.FLOOR:
            return [[y <= z], [y + 1 > z]]
        case GateKind.RELU:
            return [[y >= 0], [y >= z], [y <= 0, y <= z]]
        case GateKind.STEP:
            return [[y >= 0], [y <= 1], [y >= 1, z < 0], [y <= 0, z >= 0]]
        case _:
            return []


def encode_premises(
    circuit: Circuit, table: LiteralTable, premises: Sequence[Constraint]
) -> list[PolynomialClause]:
    """Return normalized clauses whose models are the circuit's assignments that satisfy `premises`.

    The clauses of a gate precede those of the first premise that depends on it.
    """
    clauses: list[PolynomialClause] = []
    visited: set[int] = set()
    for index, premise in enumerate(premises):
        start, pending = len(clauses), list(_encode_premise(circuit, table, index, premise))
        while pending:
            clauses.append(clause := pending.pop())
            for variable in [v for literal in clause.literals for v in sorted(literal.variables - visited)]:
                if variable in visited:
                    continue
                visited.add(variable)
                if (kind := circuit.kinds[variable]) in INTEGER_KINDS:
                    table.integers.add(variable)
                for options in _list_gate_clauses(
                    kind, AffineForm({variable: 1}), circuit.arguments[variable]
                ):
                    literals = [intern_row(circuit, table, row, relation == ">") for row, relation in options]
                    pending.append(GateClause(tuple(dict.fromkeys(literals)), variable))
        clauses[start:] = reversed(clauses[start:])
    return [clause for clause in map(normalize_clause, clauses) if clause is not None]
