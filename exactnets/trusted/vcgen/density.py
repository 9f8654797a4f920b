"""The specification that `proves density` stands for. docs/family-format.md says why it implies density."""

from exactnets.trusted.syntax.tree import collect_free_names

from .program import Family, SizeKind

DIMENSION_NAMES = frozenset(("dx", "dy"))

DENSITY_SPECIFICATION = """\
integer dx, dy, n
real gap, eps, B, V[0 .. n^dx - 1, 1 .. dy]
assume dx >= 1, dy >= 1, n >= 1, 0 < gap < 1/n, 0 < eps <= B
assume for c in 0 .. n^dx - 1: for l in 1 .. dy: abs(V[c, l]) <= B
variable integer k[1 .. dx]
input x[1 .. dx]
suppose for j in 1 .. dx: 0 <= x[j] <= 1, 0 <= k[j] < n
let cell = sum(k[j]*n^(dx - j) for j in 1 .. dx)
let in_cell = min(min(x[j] - k[j]/n, (k[j] + 1)/n - gap - x[j]) for j in 1 .. dx) >= 0
claim "each cell has its value": in_cell => for l in 1 .. dy: abs(y[l] - V[cell, l]) <= eps
claim "the outputs are bounded": for l in 1 .. dy: abs(y[l]) <= 2*B"""

# A step of every proof, which is shown like any other: it puts `cell` in the range of V.
CELL_RANGE_LEMMA = "for j_ in 0 .. dx: 0 <= sum(k[j]*n^(dx - j) for j in 1 .. j_) <= n^dx - n^(dx - j_)"

SPECIFICATION_HYPOTHESIS_COUNT = DENSITY_SPECIFICATION.count("\nassume ")

# Each of these would narrow the specification, or change what its names mean.
FORBIDDEN_KEYWORDS = ("integer", "real", "function", "suppose", "input", "runs", "tokens", "memory")


def list_uniform_sizes(family: Family) -> list[SizeKind]:
    """Return the sizes whose bounds read the dimensions alone, and so hold for the entire dense class."""
    return [kind for kind, bound in family.sizes.items() if collect_free_names(bound) <= DIMENSION_NAMES]
