"""Lemma 28 for all k and T: the induction on the tokens, for two words at once. N = 2^K is above k.

The words end together, and the shorter is padded in front with the digit 0. `order` compares what has been
read of them, at the latest digit in which they differ: it is 0 only while they agree.
"""

from exactnets.trusted.kernel.forms import ZERO, AffineForm, constrain_to_box
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Statement

from .parts import INDUCTION, GuardedClause, ProofCoverage, ProofPart, SymbolicCase, encode_parts


def build_invariant(first: AffineForm, second: AffineForm, order: AffineForm) -> list[GuardedClause]:
    return [
        GuardedClause("bounds", [], [first >= 0, first < 1, second >= 0, second < 1]),
        GuardedClause("above", [order > 0], [first > second]),
        GuardedClause("below", [order < 0], [first < second]),
    ]


def _encode_base(case: SymbolicCase) -> None:
    case.add_implications([], build_invariant(ZERO, ZERO, ZERO))


def _encode_step(case: SymbolicCase) -> None:
    first, second, before, order = case.get_inputs("first0 second0 order0 order")
    m, n = case.get_input("m", integer=True), case.get_input("n", integer=True)
    first2, neuron = case.run_single_neuron([first, m * case["h"]], "first")
    second2, _ = case.run_single_neuron([second, n * case["h"]], "second")
    given = [
        GuardedClause("digits", [], constrain_to_box([m, n], [(0, case["N"] - 1)] * 2)),
        GuardedClause("equal digits", [m.equals(n)], [order.equals(before)]),
        GuardedClause("a higher digit", [m > n], [order.equals(1)]),
        GuardedClause("a lower digit", [m < n], [order.equals(-1)]),
    ]
    padding = GuardedClause("padding", [first.equals(0), m.equals(0)], [first2.equals(0)])
    case.add_implications(
        [*given, *build_invariant(first, second, before)], [*build_invariant(first2, second2, order), padding]
    )
    # An RNN starts with its neuron at 0. That is the base's state only if no map follows the neuron.
    case.add_implications([], [GuardedClause("the state is the neuron", [], [first2.equals(neuron)])])


def _encode_conclusion(case: SymbolicCase) -> None:
    first, second, order = case.get_inputs("first0 second0 order")
    agree = first.equals(second)
    case.add_implications(
        build_invariant(first, second, order), [GuardedClause("distinct codes", [agree], [order.equals(0)])]
    )


PARTS = [
    ProofPart("base", [], _encode_base),
    ProofPart("step", ["N >= 2", "h = 1/N"], _encode_step, power_of_two_symbols=["N"]),
    ProofPart("conclusion", [], _encode_conclusion),
]


def encode_claims(problem: Problem) -> None:
    encode_parts(
        problem, PARTS, ProofCoverage(INDUCTION, "N = 2^K > k", "Lemma 13 sends codeword i to the digit i*h")
    )


STATEMENT = Statement(
    "A code for every word",
    "The induction of Lemma 28, with N = 2^K > k and h = 2^-K, taking as its premise that Lemma 13 sends "
    "c_i to the digit i*h. A recurrent cell of width 1 reads two words that end together; the shorter is "
    "padded in front with zeros, which leave the state 0. Both states lie in [0, 1), and they are ordered "
    "as the latest digits in which the words differ. The base gives this for no token, and the step for one "
    "more. So only equal words have equal codes.",
    [],
    encode_claims,
)
