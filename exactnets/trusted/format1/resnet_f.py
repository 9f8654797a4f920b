"""Section F for all ResNets on R^d: the induction on the blocks, on the cube."""

from collections.abc import Sequence
from functools import partial

from exactnets.trusted.base.validators import expect_integer
from exactnets.trusted.kernel.forms import AffineForm, compute_dot_product, constrain_to_box, equate_all
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement

from .parts import INDUCTION, GuardedClause, ProofCoverage, ProofPart, SymbolicCase, encode_parts
from .ratios import SymbolicNumber

MAX_DIMENSION = 16


def build_invariant(dense: Sequence[AffineForm], residual: Sequence[AffineForm]) -> GuardedClause:
    return GuardedClause("the same state", [], equate_all(dense, residual))


def _make_names(letter: str, d: int) -> list[str]:
    return [f"{letter}{i + 1}" for i in range(d)]


def _get_symbol_vector(case: SymbolicCase, letter: str, d: int) -> list[SymbolicNumber]:
    return [case[name] for name in _make_names(letter, d)]


def _encode_base(d: int, case: SymbolicCase) -> None:
    x = list(map(case.get_input, _make_names("x", d)))
    state = case.run_dense_network(x, " ".join(_make_names("y", d)), width=d + 1)
    case.add_implications(
        [GuardedClause("the cube", [], constrain_to_box(x, [(-case["N"], case["N"])] * d))],
        [build_invariant(state, x)],
    )


def _encode_step(d: int, case: SymbolicCase) -> None:
    dense, residual = (list(map(case.get_input, _make_names(letter, d))) for letter in "xr")
    neuron = case.problem.circuit.add_relu(
        compute_dot_product(_get_symbol_vector(case, "u", d), residual) + case["b"]
    )
    after = [r + neuron * v for r, v in zip(residual, _get_symbol_vector(case, "v", d), strict=True)]
    bounded = GuardedClause(
        "the bounds",
        [],
        [r >= low for r, low in zip(residual, _get_symbol_vector(case, "low", d), strict=True)],
    )
    state = case.run_dense_network(dense, " ".join(_make_names("y", d)), width=d + 1, depth=1)
    case.add_implications([bounded, build_invariant(dense, residual)], [build_invariant(state, after)])


def _encode_conclusion(d: int, case: SymbolicCase) -> None:
    dense, residual = (list(map(case.get_input, _make_names(letter, d))) for letter in "xr")
    (y,) = case.run_dense_network(dense, "y", width=d + 1)
    equal = GuardedClause(
        "equal on the cube",
        [],
        [y.equals(compute_dot_product(_get_symbol_vector(case, "w", d), residual) + case["c"])],
    )
    case.add_implications([build_invariant(dense, residual)], [equal])


def build_parts(d: int) -> list[ProofPart]:
    return [
        ProofPart("base", ["N > 0"], partial(_encode_base, d)),
        ProofPart(
            "step",
            [*_make_names("u", d), "b", *_make_names("v", d), *_make_names("low", d)],
            partial(_encode_step, d),
        ),
        ProofPart("conclusion", [*_make_names("w", d), "c"], partial(_encode_conclusion, d)),
    ]


def encode_claims(problem: Problem, d: int) -> None:
    legend = "a block is x <- x + v*relu(u.x + b), and an output is w.x + c"
    premise = "the input lies in [-N, N]^d, where low bounds the state before the block from below"
    encode_parts(problem, build_parts(d), ProofCoverage(INDUCTION, legend, premise, {"d": d}))


STATEMENT = Statement(
    "From a ResNet to a dense network",
    "The induction of Section F, with width d + 1, on the cube [-N, N]^d. The dense network holds the "
    "ResNet's state. The base gives this before the first block, and the step gives it after one more block, "
    "for any lower bounds on the state. After the last block each output is the ResNet's.",
    [Parameter("d", expect_integer(1, MAX_DIMENSION), 2, "the dimension, which stays fixed")],
    encode_claims,
)
