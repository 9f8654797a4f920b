"""Lemma 15 for all functions: the induction on the pieces. Throughout, F is the function's value at x."""

from exactnets.trusted.kernel.forms import AffineForm, between
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Statement

from .parts import INDUCTION, GuardedClause, ProofCoverage, ProofPart, SymbolicCase, encode_parts
from .ratios import SymbolicNumber
from .symbols import Trichotomy


def build_invariant(
    x: AffineForm,
    F: AffineForm,
    u: AffineForm,
    g: AffineForm,
    t: SymbolicNumber,
    v: SymbolicNumber,
    a: SymbolicNumber,
) -> list[GuardedClause]:
    """Return the invariant of the state (u, g) after the piece that starts at (t, v) with slope `a`."""
    return [
        GuardedClause("before the knot", [x < t], [u.equals(0), g.equals(F)]),
        GuardedClause("from the knot on", [x >= t], [u.equals(x - t), g.equals((x - t) * a + v)]),
    ]


def _build_piece_clause(
    case: SymbolicCase, x: AffineForm, F: AffineForm, end: SymbolicNumber
) -> GuardedClause:
    return GuardedClause(
        "the piece", between(case["t"], x, end), [F.equals((x - case["t"]) * case["a"] + case["v"])]
    )


def _encode_base(case: SymbolicCase) -> None:
    x, F = case.get_inputs("x F")
    u, g = case.run_dense_network([x], "u g", width=2)
    case.add_implications(
        [GuardedClause("the interval", [], [x >= case["t"]])],
        build_invariant(x, F, u, g, case["t"], case["v"], case["a"]),
    )


def _encode_step(case: SymbolicCase) -> None:
    x, F, u, g = case.get_inputs("x F u0 g0")
    t, v, a, t2 = case["t"], case["v"], case["a"], case["t2"]
    given = [
        GuardedClause("the interval", [], [x <= case["T"], F >= case["K"]]),
        _build_piece_clause(case, x, F, t2),
    ]
    u2, g2 = case.run_dense_network([u, g], "u g", width=2)
    after = build_invariant(x, F, u2, g2, t2, v + a * (t2 - t), case["a2"])
    case.add_implications([*given, *build_invariant(x, F, u, g, t, v, a)], after)


def _encode_conclusion(case: SymbolicCase) -> None:
    x, F, u, g = case.get_inputs("x F u0 g0")
    (y,) = case.run_dense_network([u, g], "y", width=2)
    given = [
        _build_piece_clause(case, x, F, case["T"]),
        *build_invariant(x, F, u, g, case["t"], case["v"], case["a"]),
    ]
    case.add_implications(given, [GuardedClause("f is the function", [x <= case["T"]], [y.equals(F)])])


PARTS = [
    ProofPart("base", ["t", "v", "a"], _encode_base),
    ProofPart(
        "step",
        ["t", "t2 > t", "T > t2", "v", Trichotomy("a"), "a2", "K <= v + min(0, a)*(T - t)"],
        _encode_step,
    ),
    ProofPart("conclusion", ["t", "T > t", "v", "a"], _encode_conclusion),
]


def encode_claims(problem: Problem) -> None:
    legend = "a piece runs from (t, v) to t2 with the slope a, a2 is the next slope, and T is the last knot"
    encode_parts(problem, PARTS, ProofCoverage(INDUCTION, legend))


STATEMENT = Statement(
    "Piecewise-linear functions",
    "The induction of Lemma 15, with width 2, on an interval that ends at T. After the piece that starts at "
    "(t, v) with the slope a, the state (u, g) is (0, the function) for x < t, and (x - t, v + a*(x - t)) "
    "from t on. The base gives this for the first piece. The step gives it for the next, which starts at t2 "
    "with the slope a2, for any K that is at most the function everywhere, and at most the piece's line "
    "from t to T. At the last piece the output is the function.",
    [],
    encode_claims,
)
