"""Lemma 14 for all dy and M: the induction on the stages, each of which is a network of Lemma 16.

`code` is any codeword. Its tail c, from some digit n on, is n*h + h*c2, and c2 is a multiple of e below 1.
"""

from collections.abc import Sequence

from exactnets.trusted.kernel.forms import AffineForm, between, constrain_to_box, equate_all
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Statement

from .minwidth_lemma16 import build_clauses as lemma16
from .parts import INDUCTION, GuardedClause, ProofCoverage, ProofPart, SymbolicCase, encode_parts


def build_invariant(
    case: SymbolicCase, values: Sequence[AffineForm], expected: Sequence[AffineForm]
) -> list[GuardedClause]:
    """Return the invariant of `values`: the digits decoded so far and the remainder equal `expected`."""
    x, code = case.get_inputs("x code")
    return [
        GuardedClause("decodes", [x.equals(code)], equate_all(values, expected)),
        GuardedClause("the range", [], constrain_to_box(values, [(0, 1)] * len(values))),
    ]


def _declare_tail(case: SymbolicCase, c: AffineForm) -> tuple[AffineForm, AffineForm, GuardedClause]:
    n, c2, h = case.get_input("n", integer=True), case.get_input("c2"), case["h"]
    shape = [c.equals((n + c2) * h), *between(0, n, case["N"] - 1), *between(0, c2, 1 - case["e"])]
    return n, c2, GuardedClause("the tail", [], shape)


def _declare_stage(
    case: SymbolicCase, remainder: AffineForm, c: AffineForm
) -> tuple[list[GuardedClause], list[AffineForm], list[AffineForm]]:
    """Return the clauses assumed of a stage, its two outputs, and their expected values."""
    (n, c2, tail), outputs = _declare_tail(case, c), case.get_inputs("digit remainder")
    return [tail, *lemma16(case, remainder, n, *outputs)], outputs, [n * case["h"], c2]


def _encode_tails(case: SymbolicCase) -> None:
    c = case.get_input("c")
    case.add_implications(
        [_declare_tail(case, c)[2]],
        [GuardedClause("a longer tail", [], between(0, c, 1 - case["h"] * case["e"]))],
    )


def _encode_base(case: SymbolicCase) -> None:
    known, outputs, expected = _declare_stage(case, *case.get_inputs("x code"))
    case.add_implications(known, build_invariant(case, outputs, expected))


def _encode_step(case: SymbolicCase) -> None:
    kept, b, remainder, c = case.get_inputs(
        "kept b rest c"
    )  # kept is any one of the digits that have been read
    known, outputs, expected = _declare_stage(case, remainder, c)
    case.add_implications(
        [*known, *build_invariant(case, [kept, remainder], [b, c])],
        build_invariant(case, [kept, *outputs], [b, *expected]),
    )


def _encode_carry(case: SymbolicCase) -> None:
    kept = case.get_input("kept")
    carried, _ = case.run_single_neuron([kept], "carried")
    case.add_implications([], [GuardedClause("unchanged", between(0, kept, 1), [carried.equals(kept)])])


def _build_clauses(
    case: SymbolicCase, y: Sequence[AffineForm], b: Sequence[AffineForm]
) -> list[GuardedClause]:
    x, code = case.get_inputs("x code")
    in_range = GuardedClause("the range", [], constrain_to_box(y, [(0, 1)] * len(y)))
    return [GuardedClause("every codeword decodes", [x.equals(code)], equate_all(y, b)), in_range]


def _encode_conclusion(case: SymbolicCase) -> None:
    kept, b, remainder = case.get_inputs("kept b rest")
    last = case.get_input("n", integer=True) * case["h"]  # the last tail is the last digit
    case.add_implications(
        build_invariant(case, [kept, remainder], [b, last]),
        _build_clauses(case, [kept, remainder], [b, last]),
    )


def _encode_single_output(case: SymbolicCase) -> None:
    (x, code), n = case.get_inputs("x code"), case.get_input("n", integer=True)
    given = GuardedClause("the codeword", [], [code.equals(n * case["h"]), *between(0, n, case["N"] - 1)])
    case.add_implications(
        [given], _build_clauses(case, case.run_dense_network([x], "y", width=1), [n * case["h"]])
    )


_BITS = ["N >= 2", "h = 1/N"]
_STAGE = [*_BITS, "0 < e <= h", "0 < delta <= h*e"]
PARTS = [
    ProofPart("tails", [*_BITS, "e > 0"], _encode_tails, power_of_two_symbols=["N"]),
    ProofPart("base", _STAGE, _encode_base, power_of_two_symbols=["N"]),
    ProofPart("step", _STAGE, _encode_step, power_of_two_symbols=["N"]),
    ProofPart("carry", [], _encode_carry),
    ProofPart("conclusion", _BITS, _encode_conclusion, power_of_two_symbols=["N"]),
    ProofPart("dy = 1", _BITS, _encode_single_output, power_of_two_symbols=["N"]),
]


def encode_claims(problem: Problem) -> None:
    legend = "N = 2^M, and e is the last place of the digits that remain"
    encode_parts(problem, PARTS, ProofCoverage(INDUCTION, legend, "each stage meets Lemma 16"))


STATEMENT = Statement(
    "The bit decoder",
    "The induction of Lemma 14, with N = 2^M and h = 2^-M, taking Lemma 16's conclusion as the premise of "
    "each stage. After a stage, the digits that have been read and the rest lie in [0, 1]; at a codeword "
    "they are its digits and its tail. Here e is the last place of that tail, which is at most 1 - e. The "
    "base gives this for the first stage, and the step for the next, while one neuron a layer carries each "
    "digit. After dy - 1 stages it gives the lemma's clauses. For dy = 1 a network of width 1 gives them.",
    [],
    encode_claims,
)
