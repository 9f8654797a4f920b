"""Lemma 16 for all M and delta: the induction on the stairs. N is 2^M, and n is any integer."""

from exactnets.trusted.kernel.forms import AffineForm, Constraint, between, constrain_to_box
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Statement

from .parts import INDUCTION, GuardedClause, ProofCoverage, ProofPart, SymbolicCase, encode_parts
from .ratios import SymbolicNumber
from .symbols import Trichotomy


def _constrain_to_cell(case: SymbolicCase, z: AffineForm, n: AffineForm) -> list[Constraint]:
    return [n >= 0, *between(n * case["h"], z, (n + 1) * case["h"] - case["delta"])]


def build_clauses(
    case: SymbolicCase, x: AffineForm, n: AffineForm, y1: AffineForm, y2: AffineForm
) -> list[GuardedClause]:
    """Return the clauses of Lemma 16, with clause (3) for cell `n`."""
    N, h = case["N"], case["h"]
    return [
        GuardedClause(
            "(3)", [n <= N - 1, *_constrain_to_cell(case, x, n)], [y1.equals(n * h), y2.equals(x * N - n)]
        ),
        GuardedClause(
            "(3) on the last cell", between(1 - h, x, 1), [y1.equals(1 - h), y2.equals((x - 1) * N + 1)]
        ),
        GuardedClause("the range (4)", [], constrain_to_box([y1, y2], [(0, 1 - h), (0, 1)])),
    ]


def build_invariant(
    case: SymbolicCase, x: AffineForm, n: AffineForm, z: AffineForm, g: AffineForm, i: SymbolicNumber
) -> list[GuardedClause]:
    """Return the invariant of the state (z, g) after `i` iterations."""
    top = i * case["h"]
    return [
        GuardedClause("bounds", [], [z <= 1, g <= z, *between(0, g, top)]),
        GuardedClause("clipped", between(0, x, 1), [z.equals(x)]),
        GuardedClause("on top", [z >= top], [g.equals(top)]),
        GuardedClause("near", [z < top], [z - g <= case["h"]]),
        GuardedClause("on a stair", [n <= i - 1, *_constrain_to_cell(case, z, n)], [g.equals(n * case["h"])]),
    ]


def _encode_base(case: SymbolicCase) -> None:
    x, n = case.get_input("x"), case.get_input("d", integer=True)
    z, g = case.run_dense_network([x], "z g", width=2)
    case.add_implications([], build_invariant(case, x, n, z, g, 0))


def _encode_step(case: SymbolicCase) -> None:
    (x, z, g), i = case.get_inputs("x z0 g0"), case["i"]
    n = case.get_input("d", integer=True) + i
    z2, g2 = case.run_dense_network([z, g], "z g", width=2)
    case.add_implications(build_invariant(case, x, n, z, g, i), build_invariant(case, x, n, z2, g2, i + 1))


def _encode_conclusion(case: SymbolicCase) -> None:
    (x, z, g), i = case.get_inputs("x z0 g0"), case["N"] - 1
    n = case.get_input("d", integer=True) + i
    y1, y2 = case.run_dense_network([z, g], "y1 y2", width=2)
    case.add_implications(build_invariant(case, x, n, z, g, i), build_clauses(case, x, n, y1, y2))


_ENDS = ["N >= 2", "h = 1/N", "delta > 0"]
PARTS = [
    ProofPart("base", _ENDS, _encode_base, power_of_two_symbols=["N"]),
    ProofPart(
        "step",
        ["i >= 0", "N >= i + 2", "h = 1/N", Trichotomy("delta", "h", low="0")],
        _encode_step,
        ["i"],
        ["N"],
    ),
    ProofPart("conclusion", _ENDS, _encode_conclusion, power_of_two_symbols=["N"]),
]


def encode_claims(problem: Problem) -> None:
    encode_parts(problem, PARTS, ProofCoverage(INDUCTION, "N = 2^M, and i counts the stairs"))


STATEMENT = Statement(
    "The quantiser",
    "The induction of Lemma 16, with width 2, N = 2^M and h = 2^-M. After i stairs the state (z, g) has 0 "
    "<= g <= z <= 1 and g <= i*h; z = x on [0, 1]; g = i*h where z >= i*h, and z - g <= h elsewhere; and g "
    "= n*h on [n*h, (n + 1)*h - delta] for each integer 0 <= n < i. The base gives this for i = 0, and the "
    "step takes i to i + 1. At i = N - 1 it gives the lemma's clauses (3) and (4).",
    [],
    encode_claims,
)
