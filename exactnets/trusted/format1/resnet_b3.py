"""The adjustment of any grid indicator function, in any dimension: the induction on its sorted levels.

g is the indicator's value at a point. The point lies in the delta-interior of the cell whose level is the
j-th lowest, and whose value is v; j is 0 if it lies in none.
"""

from exactnets.trusted.kernel.forms import AffineForm, between
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Statement

from .parts import INDUCTION, GuardedClause, ProofCoverage, ProofPart, SymbolicCase, encode_parts
from .ratios import SymbolicNumber
from .symbols import Trichotomy


def build_invariant(
    case: SymbolicCase, R: AffineForm, j: AffineForm, k: SymbolicNumber, top: SymbolicNumber
) -> list[GuardedClause]:
    """Return the invariant when the `k` lowest levels remain, of which the highest is `top`."""
    g, v = case.get_inputs("g v")
    return [
        GuardedClause("(a)", [g.equals(0)], [R.equals(0)]),
        GuardedClause("(b)", [j >= k + 1], [R.equals(v)]),
        GuardedClause("(c)", between(1, j, k), [R.equals(g)]),
        GuardedClause("(d)", [], between(-case["H"], R, top)),
    ]


def _encode_base(case: SymbolicCase) -> None:
    g, j = case.get_input("g"), case.get_input("d", integer=True) + case["K"]
    given = GuardedClause("the indicator", [], [j <= case["K"], *between(-case["H"], g, case["level"])])
    case.add_implications([given], build_invariant(case, g, j, case["K"], case["level"]))


def _encode_step(case: SymbolicCase) -> None:
    (g, v, R), k = case.get_inputs("g v R0"), case["k"]
    j = case.get_input("d", integer=True) + k
    given = [
        GuardedClause("the values", [], [v <= case["H"]]),
        GuardedClause("the cell", [j.equals(k)], [g.equals(case["level"]), v.equals(case["h"])]),
        GuardedClause("lower cells", between(1, j, k - 1), [g <= case["below"]]),
    ]
    after = build_invariant(case, case.run_residual_blocks(R, "R", depth=1), j, k - 1, case["below"])
    case.add_implications([*given, *build_invariant(case, R, j, k, case["level"])], after)


def _encode_conclusion(case: SymbolicCase) -> None:
    (g, v, R), j = case.get_inputs("g v R0"), case.get_input("d", integer=True)
    clauses = [
        GuardedClause("zero outside", [g.equals(0)], [R.equals(0)]),
        GuardedClause("the cell's value", [j >= 1], [R.equals(v)]),
        GuardedClause("the bound", [], between(-case["H"], R, case["H"])),
    ]
    case.add_implications(build_invariant(case, R, j, 0, case["H"]), clauses)


PARTS = [
    ProofPart("base", ["K >= 1", "H >= 0", "level > H"], _encode_base, ["K"]),
    ProofPart(
        "step",
        ["k >= 1", Trichotomy("h"), "H >= max(h, -h)", "below >= H", "level > below"],
        _encode_step,
        ["k"],
    ),
    ProofPart("conclusion", ["H >= 0"], _encode_conclusion),
]


def encode_claims(problem: Problem) -> None:
    legend = "level = g_k, below = g_(k-1), h = h_k, and H = max |h_k|"
    premise = "g is a grid indicator function with levels above H, and lies from -H to its top level"
    encode_parts(problem, PARTS, ProofCoverage(INDUCTION, legend, premise))


STATEMENT = Statement(
    "The adjustment of a grid indicator function",
    "The induction that adjusts a grid indicator function g, in any dimension; it does not build g. The "
    "levels are H = g_0 < g_1 < ... < g_K, where H = max |h_k|, and -H <= g <= g_K. With k levels left, R "
    "is 0 where g is, is h_j on each higher cell and g on each other cell, and lies from -H to g_k. The "
    "base gives this for k = K. One block takes k to k - 1, where level is g_k, below is g_(k-1) and h is "
    "h_k. At k = 0, R is 0 outside the cells, is h_j on each interior, and has -H <= R <= H.",
    [],
    encode_claims,
)
