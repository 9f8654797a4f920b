"""Lemma 7 for all a, b, c and boxes, in one dimension dx."""

from functools import partial

from exactnets.trusted.base.validators import expect_integer
from exactnets.trusted.kernel.forms import compute_dot_product, constrain_to_box, equate_all
from exactnets.trusted.specification.problem import Problem, make_indexed_names
from exactnets.trusted.specification.statement import Parameter, Statement

from .parts import WHOLE_LEMMA, GuardedClause, ProofCoverage, ProofPart, SymbolicCase, encode_parts
from .symbols import SymbolHypothesis, Trichotomy

MAX_DIMENSION = 4  # there are 2 * dx * 3^(dx - 1) cases


def _encode_projection(dx: int, case: SymbolicCase) -> None:
    a, c, low, high = ([case[f"{name}{i + 1}"] for i in range(dx)] for name in ("a", "c", "low", "high"))
    x = [case.get_input(name) for name in make_indexed_names("x", dx)]
    y = case.run_dense_network(x, " ".join(make_indexed_names("y", dx)), width=dx, depth=1)
    box, height = constrain_to_box(x, zip(low, high, strict=True)), compute_dot_product(a, x) + case["b"]
    projected = [x_i - height / case["ac"] * c_i for x_i, c_i in zip(x, c, strict=True)]
    fixed = GuardedClause("the half-space stays fixed", [*box, height >= 0], equate_all(y, x))
    case.add_implications(
        [],
        [fixed, GuardedClause("the rest is projected along c", [*box, height < 0], equate_all(y, projected))],
    )


def build_parts(dx: int) -> list[ProofPart]:
    """Return one part per axis j. Since a.c > 0, some c_j is nonzero, and ac = a.c determines a_j."""
    parts = []
    for j in range(1, dx + 1):
        others = [i for i in range(1, dx + 1) if i != j]
        hypotheses: list[SymbolHypothesis] = [f"c{j} != 0", *[Trichotomy(f"c{i}") for i in others]]
        hypotheses += [*[f"a{i}" for i in others], "ac > 0"]
        hypotheses += [f"a{j} = (ac{''.join(f' - a{i}*c{i}' for i in others)})/c{j}", "b"]
        hypotheses += [end for i in range(1, dx + 1) for end in (f"low{i}", f"high{i} >= low{i}")]
        parts.append(ProofPart(f"along axis {j}", hypotheses, partial(_encode_projection, dx)))
    return parts


def encode_claims(problem: Problem, dx: int) -> None:
    encode_parts(
        problem,
        build_parts(dx),
        ProofCoverage(WHOLE_LEMMA, "ac = a.c, and [low, high] are the sides of the box", fixed={"dx": dx}),
    )


STATEMENT = Statement(
    "Projection onto a half-space",
    "For all a, b and c with ac = a.c > 0, and every box, a ReLU network of width dx with one hidden layer "
    "has, for every x in the box, f(x) = x if a.x + b >= 0, and f(x) = x - (a.x + b)/(a.c) * c otherwise. "
    "Some c_j is not zero, and there is a part for each j.",
    [Parameter("dx", expect_integer(1, MAX_DIMENSION), 2, "the dimension, which stays fixed")],
    encode_claims,
)
