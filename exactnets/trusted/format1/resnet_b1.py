"""Proposition B.1 for all step functions: its two inductions.

x lies in the delta-interior of cell j, whose value is v; j is 0 if it lies in none. The trapezoids rise in
steps of U, which is H, or 1 where H = 0.
"""

from exactnets.trusted.kernel.forms import AffineForm, FormOrScalar, as_form, between
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Statement

from .parts import INDUCTION, GuardedClause, ProofCoverage, ProofPart, SymbolicCase, encode_parts
from .ratios import SymbolicNumber


def build_trapezoid_invariant(
    case: SymbolicCase, R: AffineForm, j: AffineForm, a0: FormOrScalar, m: SymbolicNumber, a: SymbolicNumber
) -> list[GuardedClause]:
    """Return the invariant of R_m, whose last knot is `a`."""
    x, U = case.get_input("x"), case["U"]
    return [
        GuardedClause("the knots", [], [as_form(a0) <= a]),
        GuardedClause("C1", [x <= a0], [R.equals(0)]),
        GuardedClause("C3", between(1, j, m), [R.equals((j + 1) * U), x <= a]),
        GuardedClause("C4", [x <= a], between(0, R, (m + 1) * U)),
        GuardedClause("C5", [x >= a], [R.equals((x - a) * (-(m + 1) * U / case["delta"]))]),
    ]


def build_adjustment_invariant(
    case: SymbolicCase,
    R: AffineForm,
    j: AffineForm,
    end: FormOrScalar,
    k: SymbolicNumber,
    top: SymbolicNumber,
) -> list[GuardedClause]:
    """Return the invariant of R*_k, whose highest level is `top`."""
    x, a0, v = case.get_inputs("x a0 v")
    return [
        GuardedClause("(a) on the left", [x <= a0], [R.equals(0)]),
        GuardedClause("(a) on the right", [x >= end], [R.equals(0)]),
        GuardedClause("(b)", [j >= k + 1], [R.equals(v)]),
        GuardedClause("(c)", between(1, j, k), [R.equals((j + 1) * case["U"])]),
        GuardedClause("(d)", [], between(-case["H"], R, top)),
    ]


def _encode_base(case: SymbolicCase) -> None:
    j = case.get_input("d", integer=True)
    case.add_implications(
        [],
        build_trapezoid_invariant(
            case, case.run_residual_blocks(case.get_input("x"), "R"), j, case["a"], 0, case["a"]
        ),
    )


def _encode_step(case: SymbolicCase) -> None:
    (x, a0, R), m, a, a2 = case.get_inputs("x a0 R0"), case["m"], case["a"], case["a2"]
    j = case.get_input("d", integer=True) + m
    cell = GuardedClause("the cell", [j.equals(m + 1)], between(a + case["delta"], x, a2 - case["delta"]))
    case.add_implications(
        [cell, *build_trapezoid_invariant(case, R, j, a0, m, a)],
        build_trapezoid_invariant(case, case.run_residual_blocks(R, "R"), j, a0, m + 1, a2),
    )


def _encode_tail(case: SymbolicCase) -> None:
    (a0, R), M, a = case.get_inputs("a0 R0"), case["M"], case["a"]
    j = case.get_input("d", integer=True) + M
    given = [GuardedClause("the cells", [], [j <= M]), *build_trapezoid_invariant(case, R, j, a0, M, a)]
    case.add_implications(
        given,
        build_adjustment_invariant(case, case.run_residual_blocks(R, "R"), j, a, M, (M + 1) * case["U"]),
    )


def _encode_adjustment(case: SymbolicCase) -> None:
    (end, v, R), k = case.get_inputs("aM v R0"), case["k"]
    j = case.get_input("d", integer=True) + k
    given = [
        GuardedClause("the values", [], [v <= case["H"]]),
        GuardedClause("the cell", [j.equals(k)], [v.equals(case["h"])]),
    ]
    given += build_adjustment_invariant(case, R, j, end, k, (k + 1) * case["U"])
    case.add_implications(
        given,
        build_adjustment_invariant(case, case.run_residual_blocks(R, "R"), j, end, k - 1, case["below"]),
    )


def _encode_conclusion(case: SymbolicCase) -> None:
    (x, a0, end, v, R), j = case.get_inputs("x a0 aM v R0"), case.get_input("d", integer=True)
    clauses = [
        GuardedClause("zero on the left", [x < a0], [R.equals(0)]),
        GuardedClause("zero on the right", [x >= end], [R.equals(0)]),
        GuardedClause("the cell's value", [j >= 1], [R.equals(v)]),
        GuardedClause("the bound", [], between(-case["H"], R, case["H"])),
    ]
    case.add_implications(build_adjustment_invariant(case, R, j, end, 0, case["H"]), clauses)


_SHARED, _ZERO = ["U > 0", "delta > 0", "a"], ["H = 0", "U = 1", "h = 0"]
PARTS = [
    ProofPart("base", _SHARED, _encode_base),
    ProofPart("step", [*_SHARED, "a2 > a + 2*delta", "m >= 0"], _encode_step, ["m"]),
    ProofPart("tail", [*_SHARED, "M >= 1", "H >= 0"], _encode_tail, ["M"]),
    ProofPart(
        "adjustment", ["H > 0", "U = H", "-H <= h <= H", "k >= 1", "below = k*H"], _encode_adjustment, ["k"]
    ),
    ProofPart("adjustment to zero", [*_ZERO, "k >= 2", "below = k"], _encode_adjustment, ["k"]),
    ProofPart("last adjustment to zero", [*_ZERO, "k = 1", "below = 0"], _encode_adjustment),
    ProofPart("conclusion", ["H >= 0", "U > 0"], _encode_conclusion),
]


def encode_claims(problem: Problem) -> None:
    legend = "H = max |h_k|, U is H or 1 if H = 0, a and a2 are the knots a_m and a_(m+1), and h = h_k"
    encode_parts(problem, PARTS, ProofCoverage(INDUCTION, legend))


STATEMENT = Statement(
    "Step functions on the line",
    "The two inductions of Proposition B.1, with one neuron a block. H is max |h_k|, and U is H, or 1 if H "
    "= 0. The base gives C1, C3, C4 and C5 for m = 0, and the step takes m and its knot a to m + 1 and a2. "
    "Cutting off the tail gives (a) to (d) for k = M, and an adjustment takes k to k - 1, where h is h_k. "
    "At k = 0 they give the proposition's three clauses. C2 is not needed, and is not stated.",
    [],
    encode_claims,
)
