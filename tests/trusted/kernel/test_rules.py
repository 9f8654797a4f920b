"""For each rule, proofs that it accepts and near misses that it rejects."""

from fractions import Fraction

import pytest

from exactnets import InvalidCertificate
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import FALSE, ZERO
from exactnets.trusted.kernel.replay import append_gates
from exactnets.trusted.kernel.rules import Sequent, check_fact

circuit = Circuit()
x = circuit.add_input()  # variable 1
n = circuit.add_input(integer=True)  # 2
r = circuit.add_relu(x / 2)  # 3
s = circuit.add_linear((x + 1) / 3)  # 4

EARLIER = Sequent([x >= 1], [r > 0, r <= x])
LATER = Sequent([], [FALSE])


def close_by(*reasons):
    return ["close", list(reasons)]


SPLIT = [
    ["split", [1, 1]],
    ["on", 3, [1, 0, 1]],
    close_by([2, 0, 1, 1, -1]),
    ["off", 3, [1, 0, 1]],
    close_by([1, 1, 1]),
]
GAP = [n > 0, n < 1]
CUT_CASES = [["absurd", [1, 0, 1, 2, 1]], ["absurd", [1, 1, 1, 2, 1]]]
CHORD_DOMAIN = [x >= -2, x <= 4]
CHORD_REASONS = [[1, 0, 1], [1, 1, 1]]

ACCEPTED = {
    "close": ([x >= 1], [x >= 1], [close_by([1, 0, 1])]),
    "close with slack": ([x >= 1], [x > 0], [close_by([1, 0, 1])]),
    "close with a scale": ([x * 2 >= 1], [x >= 0], [close_by([2, 0, 1])]),
    "close strictly": ([x > 0, n >= 0], [x + n > 0], [close_by([1, 0, 1, 1, 1])]),
    "close on a constant": ([], [ZERO + 1 > 0], [close_by([1])]),
    "close with a zero multiplier": ([x >= 0, n > 0], [x >= 0], [close_by([1, 0, 1, 1, 0])]),
    "an equality, negated": ([x.equals(1)], [(-x).equals(-1), x <= 1], [close_by([1, 0, -1], [1, 0, -1])]),
    "an equality from two sides": ([x >= 1, x <= 1], [x.equals(1)], [close_by([[1, 0, 1], [1, 1, 1]])]),
    "a number as text": ([x >= 1], [x >= 1], [close_by(["7", 0, "7"])]),
    "linear": ([], [(s * 3).equals(x + 1)], [["linear", 4], close_by([1, 0, -1])]),
    "on": ([x >= 0], [(r * 2).equals(x)], [["on", 3, [1, 0, 1]], close_by([1, 1, -1])]),
    "off": ([x <= 0], [r.equals(0)], [["off", 3, [1, 0, 1]], close_by([1, 1, 1])]),
    "relu": ([], [r >= 0, r * 2 >= x], [["relu", 3], close_by([1, 0, 1], [1, 1, 1])]),
    "chord": (CHORD_DOMAIN, [r * 3 <= x + 2], [["chord", 3, -1, 2, 1, *CHORD_REASONS], close_by([2, 2, 1])]),
    "chord with a scale": (
        CHORD_DOMAIN,
        [r * 3 <= x + 2],
        [["chord", 3, -2, 4, 2, [1, 0, 2], [1, 1, 2]], close_by([8, 2, 1])],
    ),
    "sum": ([x > 0, n >= 0], [x + n > 0], [["sum", [0, 6, 1, 6]], close_by([1, 2, 1])]),
    "relu keeps what is known": ([x >= 1], [x >= 1], [["relu", 3], close_by([1, 0, 1])]),
    "a chord with l = u = 0": ([x.equals(0)], [], [["chord", 3, 0, 0, 1, [1, 0, 1], [1, 0, -1]], close_by()]),
    "a sum is exact": ([x * 3**50 >= 1], [x * 3**50 >= 1], [["sum", [0, 2]], close_by([1, 1, 1])]),
    "a sum of nothing": ([], [], [["sum", []], close_by()]),
    "a cut away from 0": ([n > 5, n < 6], [FALSE], [["cut", [2, 1], 5], *CUT_CASES]),
    "split": ([], [r >= 0], SPLIT),
    "the second case is strict": ([x >= 0], [], [["split", [1, 1]], close_by(), ["absurd", [1, 0, 1, 1, 1]]]),
    "cut": (GAP, [FALSE], [["cut", [2, 1], 0], *CUT_CASES]),
    "use": ([x >= 2], [r > 0], [["use", 0, [[1, 0, 1]]], close_by([1, 1, 1])]),
    "absurd": ([x >= 1, x <= 0], [FALSE], [["absurd", [1, 0, 1, 1, 1]]]),
    "absurd by an equality": ([x.equals(0), x.equals(1)], [FALSE], [["absurd", [1, 0, -1, 1, 1]]]),
}

REJECTED = {
    "a weak inequality as strict": ([x >= 0], [x > 0], [close_by([1, 0, 1])]),
    "strictness from a zero multiplier": ([x >= 0, n > 0], [x > 0], [close_by([1, 0, 1, 1, 0])]),
    "an equality as strict": ([x.equals(0)], [x > 0], [close_by([1, 0, 1])]),
    "a negative slack": ([x >= 0], [x >= 1], [close_by([1, 0, 1])]),
    "a negative slack under a strict sum": ([x > 0], [x > 1], [close_by([1, 0, 1])]),
    "a negative multiplier": ([x >= 0], [x <= 0], [close_by([1, 0, -1])]),
    "a negative multiplier on a strict row": ([x > 0], [x <= 0], [close_by([1, 0, -1])]),
    "a zero scale": ([], [x >= 0], [close_by([0])]),
    "a negative scale": ([x >= 0], [x <= 0], [close_by([-1, 0, 1])]),
    "a variable left over": ([x + n >= 0], [x >= 0], [close_by([1, 0, 1])]),
    "an inequality as an equality": ([x >= 0], [x.equals(0)], [close_by([1, 0, 1])]),
    "an equality with slack": ([x.equals(1)], [x.equals(0)], [close_by([1, 0, 1])]),
    "one side twice": ([x >= 1], [x.equals(1)], [close_by([[1, 0, 1], [1, 0, 1]])]),
    "the other side twice": ([x <= 1], [x.equals(1)], [close_by([[1, 0, 1], [1, 0, 1]])]),
    "two sides for a strict goal": ([x >= 0, x <= 0], [x > 0], [close_by([[1, 0, 1], [1, 1, 1]])]),
    "a conclusion without a reason": ([x >= 1], [x >= 1, x >= 2], [close_by([1, 0, 1])]),
    "a reason too many": ([x >= 1], [x >= 1], [close_by([1, 0, 1], [1, 0, 1])]),
    "a position from the end": ([x >= 1], [x >= 1], [close_by([1, -1, 1])]),
    "a position past the end": ([x >= 1], [x >= 1], [close_by([1, 1, 1])]),
    "a truth value as a position": ([x >= 1], [x >= 1], [close_by([1, False, 1])]),
    "a truth value as a number": ([x >= 1], [x >= 1], [close_by([1, 0, True])]),
    "a float as a number": ([x >= 1], [x >= 1], [close_by([1.0, 0, 1.0])]),
    "a fraction as a number": ([x >= 1], [x >= 1], [close_by(["1/2", 0, "1/2"])]),
    "half a pair": ([x >= 1], [x >= 1], [close_by([1, 0, 1, 0])]),
    "linear on a ReLU": ([], [(r * 2).equals(x)], [["linear", 3], close_by([1, 0, -1])]),
    "linear on an input": ([], [x.equals(0)], [["linear", 1], close_by([1, 0, -1])]),
    "linear on the constant": ([], [], [["linear", 0], close_by()]),
    "a gate from the end": ([], [], [["linear", -1], close_by()]),
    "on without the sign": ([x >= -1], [], [["on", 3, [1, 0, 1]], close_by()]),
    "off without the sign": ([x <= 1], [], [["off", 3, [1, 0, 1]], close_by()]),
    "off on a linear gate": ([x <= -1], [], [["off", 4, [1, 0, 1]], close_by()]),
    "relu on a linear gate": ([], [], [["relu", 4], close_by()]),
    "relu as strict": ([], [r > 0], [["relu", 3], close_by([1, 0, 1])]),
    "relu as an equality": ([], [(r * 2).equals(x)], [["relu", 3], close_by([1, 1, 1])]),
    "a chord above its lower end": (
        [x >= -3, x <= 4],
        [],
        [["chord", 3, -1, 2, 1, *CHORD_REASONS], close_by()],
    ),
    "a chord below its upper end": (
        [x >= -2, x <= 5],
        [],
        [["chord", 3, -1, 2, 1, *CHORD_REASONS], close_by()],
    ),
    "a chord with l > 0": ([x >= 2, x <= 4], [], [["chord", 3, 1, 2, 1, *CHORD_REASONS], close_by()]),
    "a chord with u < 0": ([x >= -4, x <= -2], [], [["chord", 3, -2, -1, 1, *CHORD_REASONS], close_by()]),
    "a chord with d = 0": ([], [], [["chord", 3, -1, 2, 0, [1], [1]], close_by()]),
    "a chord as strict": (
        CHORD_DOMAIN,
        [r * 3 < x + 2],
        [["chord", 3, -1, 2, 1, *CHORD_REASONS], close_by([2, 2, 1])],
    ),
    "a sum with a negative multiplier": ([x >= 0], [], [["sum", [0, -1]], close_by()]),
    "a sum as an equality": (
        [x >= 0, n.equals(0)],
        [(x + n).equals(0)],
        [["sum", [0, 1, 1, 1]], close_by([1, 2, 1])],
    ),
    "one case of a split": ([], [r >= 0], SPLIT[:3]),
    "the first case as strict": ([x <= 0], [], [["split", [1, 1]], ["absurd", [1, 0, 1, 1, 1]], close_by()]),
    "the first case's knowledge in the second": ([], [r >= 0], [*SPLIT[:3], SPLIT[2]]),
    "a split on an unknown variable": ([], [], [["split", [5, 1]], close_by(), close_by()]),
    "a split with a repeated variable": ([], [], [["split", [1, 1, 1, 2]], close_by(), close_by()]),
    "a split with a zero": ([], [], [["split", [1, 0]], close_by(), close_by()]),
    "a cut on a real": ([x > 0, x < 1], [FALSE], [["cut", [1, 1], 0], *CUT_CASES]),
    "a cut on a gate": ([r > 0, r < 1], [FALSE], [["cut", [3, 1], 0], *CUT_CASES]),
    "a cut with a constant": ([], [], [["cut", [0, 1, 2, 1], 0], close_by(), close_by()]),
    "a cut at a fraction": ([], [], [["cut", [2, 1], "1/2"], close_by(), close_by()]),
    "a cut at a float": ([], [], [["cut", [2, 1], 0.5], close_by(), close_by()]),
    "a cut that drops k": ([n >= 0, n < 1], [FALSE], [["cut", [2, 1], 0], *CUT_CASES]),
    "a cut that drops k + 1": ([n > 0, n <= 1], [FALSE], [["cut", [2, 1], 0], *CUT_CASES]),
    "use without its premise": ([x >= 0], [r > 0], [["use", 0, [[1, 0, 1]]], close_by([1, 1, 1])]),
    "use without reasons": ([], [r > 0], [["use", 0, []], close_by([1, 0, 1])]),
    "use of itself": ([], [x >= 0], [["use", 1, []], close_by([1, 0, 1])]),
    "use of a later fact": ([], [], [["use", 2, []], close_by()]),
    "use from the end": ([], [], [["use", -1, []], close_by()]),
    "absurd at a boundary": ([x >= 0, x <= 0], [FALSE], [["absurd", [1, 0, 1, 1, 1]]]),
    "absurd from nothing": ([], [FALSE], [["absurd", [1]]]),
    "a cut that drops k, away from 0": ([n >= 5, n < 6], [FALSE], [["cut", [2, 1], 5], *CUT_CASES]),
    "a row that is not a list": ([], [], [["split", (1, 1)], close_by(), close_by()]),
    "a reason that is not a list": ([], [ZERO >= 0], [close_by((1,))]),
    "a combination that is not a list": ([], [], [["sum", ()], close_by()]),
    "steps that are a tuple": ([], [], (close_by(),)),
    "an empty step": ([], [], [[]]),
    "a step that is a number": ([], [], [7]),
    "a sum that floats would round": (
        [x * 3**50 >= 1],
        [x * (3**50 + 1) >= 1],
        [["sum", [0, 2]], close_by([1, 1, 1])],
    ),
    "no steps": ([], [], []),
    "a step after the end": ([], [], [close_by(), close_by()]),
    "an unknown rule": ([], [], [["assume", [1, 1]], close_by()]),
    "steps that are not a list": ([], [], {"close": []}),
    "a step that is not a list": ([], [], [("close", [])]),
}


def check_proof(premises, conclusions, steps):
    check_fact(circuit, [EARLIER, Sequent(premises, conclusions), LATER], 1, steps)


@pytest.mark.parametrize("name", ACCEPTED)
def test_a_valid_proof_is_accepted(name):
    premises, conclusions, steps = ACCEPTED[name]
    check_proof(premises, conclusions, steps)
    with pytest.raises(InvalidCertificate, match="left open"):
        check_proof(premises, conclusions, steps[:-1])


@pytest.mark.parametrize("name", REJECTED)
def test_a_near_miss_is_rejected(name):
    with pytest.raises(InvalidCertificate):
        check_proof(*REJECTED[name])


@pytest.mark.parametrize(
    ("step", "cause"),
    [(["linear", 5], "a linear gate, found variable 5"), (["sum", [0, 1]], "known constraint, found 0")],
)
def test_an_out_of_range_index_is_reported(step, cause):
    with pytest.raises(InvalidCertificate, match=cause):
        check_proof([], [], [step])


def test_a_symbolic_coefficient_is_not_an_integer_literal(monkeypatch):
    monkeypatch.setattr(
        circuit, "parse_coefficient", Fraction
    )  # like a polynomial, it is a number but no int
    for row, k in (([2, "1/2"], 0), ([2, 1], "1/2")):
        with pytest.raises(InvalidCertificate, match="expected integer literals"):
            check_proof([], [], [["cut", row, k], close_by(), close_by()])
    for gate in (["relu", "2", 1, 1], ["relu", 2, 1, "1"]):
        with pytest.raises(InvalidCertificate, match="expected integer literals"):
            append_gates(circuit, [gate])
    check_proof([x >= 1], [x * 2 >= 2], [["sum", [0, "1/2"]], close_by([1, 1, 4])])


def test_an_error_names_the_step_the_rule_and_what_was_found():
    with pytest.raises(InvalidCertificate, match="step 1, 'close': expected f > 0, found f >= 0"):
        check_proof([], [r > 0], [["relu", 3], close_by([1, 0, 1])])
