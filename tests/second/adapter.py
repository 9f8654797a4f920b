"""Runs the kernel or the second checker on a certificate. The latter gets the claims as plain data."""

from typing import NamedTuple

from exactnets import BadInput, Certificate, InvalidCertificate
from exactnets.api.execution import replay_certificate
from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.format1.parts import SymbolicCircuit
from tests.second import checker


class PlainProblem(NamedTuple):
    """`circuit` and `claims` are in the second checker's notation. A condition is (holds, is necessary)."""

    circuit: list
    claims: list
    conditions: list
    symbolic: bool


class Verdict(NamedTuple):
    verdict: str  # "proved", "refuted" or "invalid"
    reason: str = ""


def _serialize_number(coefficient):
    if type(coefficient) is int:
        return coefficient
    return "".join("*".join([f"{c:+}", *symbols]) for symbols, c in coefficient.terms.items())


def _serialize_row(row):
    return [
        entry for variable, coefficient in row.items() for entry in (variable, _serialize_number(coefficient))
    ]


def _serialize_constraints(constraints):
    return [[relation, *_serialize_row(row)] for row, relation in constraints]


def to_plain_problem(query):
    problem = query.problem
    circuit = [
        [kind.value]
        if kind in ("real", "integer")
        else [kind.value, _serialize_number(z.denominator), *_serialize_row(z.row)]
        for kind, z in zip(problem.circuit.kinds[1:], problem.circuit.arguments[1:], strict=True)
    ]
    claims = [
        {
            "if": _serialize_constraints(premises),
            "then": _serialize_constraints(conclusions),
            "is a clause": role == "claim",
        }
        for _, (premises, conclusions), role in problem.claims
    ]
    conditions = [(condition.holds, condition.is_necessary) for condition in problem.conditions]
    return PlainProblem(circuit, claims, conditions, isinstance(problem.circuit, SymbolicCircuit))


def _check_refutation(plain, evidence):
    if type(evidence) is dict and evidence.keys() == {"condition"}:
        holds, is_necessary = plain.conditions[
            checker.read_index(evidence["condition"], len(plain.conditions))
        ]
        checker.check_that(is_necessary and not holds, "the side condition refutes nothing")
    else:
        checker.check_counterexample(plain.circuit, plain.claims, evidence)
        checker.check_that(plain.claims[evidence["claim"]]["is a clause"], "the claim is not a clause")


def run_second_checker(data, plain=None):
    """Return the second checker's verdict on `data`. Pass `plain` to reuse an already built problem."""
    try:
        plain = plain or to_plain_problem(build_query(data))
        verdict, gates, evidence = (
            data.get("verdict", "proved"),
            data.get("gates", []),
            data.get("counterexample"),
        )
        checker.check_that(
            type(verdict) is str and verdict.strip().lower() in ("proved", "refuted"), "no such verdict"
        )
        if verdict.strip().lower() == "refuted":
            checker.check_that(gates == data["proof"] == [], "a refutation has no gates and no proof")
            _check_refutation(plain, evidence)
            return Verdict("refuted")
        checker.check_that(evidence is None, "a proof has no counterexample")
        checker.check_that(all(holds for holds, _ in plain.conditions), "a side condition fails")
        checker.check_proof(plain.circuit, plain.claims, gates, data["proof"], plain.symbolic)
        return Verdict("proved")
    except (BadInput, InvalidCertificate, checker.Rejected) as error:
        return Verdict("invalid", str(error))


def run_kernel(data):
    try:
        return Verdict("proved" if replay_certificate(Certificate(data)).refutation is None else "refuted")
    except InvalidCertificate as error:
        return Verdict("invalid", str(error))
