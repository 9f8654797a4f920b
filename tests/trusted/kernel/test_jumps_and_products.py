"""The rules for steps, floors and products: valid proofs and near misses, in both checkers."""

from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, InvalidCertificate
from exactnets.prover.lra.region_enumeration import decide_by_regions
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.steps import serialize_steps
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import FALSE, AffineForm
from exactnets.trusted.kernel.replay import append_gates
from exactnets.trusted.kernel.rules import Sequent, check_fact
from tests.second import checker


def build_circuit():
    c = Circuit()
    x, u = c.add_input(), c.add_input()  # variables 1 and 2
    return (
        c,
        x,
        u,
        c.add_step(x / 2),
        c.add_floor((x + 1) / 2),
        c.add_product(x, x),
        c.add_product(u, x),
    )  # 3 to 6


circuit, x, u, s, n, xx, xu = build_circuit()
PLAIN = [["real"], ["real"], ["step", 2, 1, 1], ["floor", 2, 1, 1, 0, 1], ["product", 1, 1, 2]]
PLAIN.append(["product", 1, 1, 1, 2, 1])


def close_by(position):
    return ["close", [[1, position, 1]]]


GAP = [["absurd", [1, 0, 1, 2, 1]], ["absurd", [1, 1, 1, 2, 1]]]
ACCEPTED = {
    "one": ([x >= 0], [s.equals(1)], [["one", 3, [1, 0, 1]], close_by(1)]),
    "zero": ([x < 0], [s.equals(0)], [["zero", 3, [1, 0, 1]], close_by(1)]),
    "a floor is below": ([], [n * 2 <= x + 1], [["floor", 4], close_by(0)]),
    "a floor keeps what is known": ([u >= 1], [u >= 1], [["floor", 4], ["close", [[1, 0, 1, 1, 0]]]]),
    "a floor is near": ([], [n * 2 > x - 1], [["floor", 4], close_by(1)]),
    "a floor is an integer": ([n > 0, n < 1], [FALSE], [["cut", [4, 1], 0], *GAP]),
    "a step is an integer": ([s > 0, s < 1], [FALSE], [["cut", [3, 1], 0], *GAP]),
    "product": ([x >= 0, x <= 1], [xx <= x], [["product", 0, 1], close_by(2)]),
    "a strict product": ([x > 0, u > 0], [xu > 0], [["product", 0, 1], close_by(2)]),
    "a product with zero": ([x > 0, u.equals(0)], [xu.equals(0)], [["product", 0, 1], close_by(2)]),
    "times": ([u.equals(1)], [xu.equals(x)], [["times", 0, [1, 1]], close_by(1)]),
    "square": ([], [xx + 1 >= x * 2], [["square", [1, 1, 0, -1]], close_by(0)]),
}
REJECTED = {
    "one, below the jump": ([x >= -1], [s.equals(1)], [["one", 3, [1, 0, 1]], close_by(1)]),
    "zero, at the jump": ([x <= 0], [s.equals(0)], [["zero", 3, [1, 0, 1]], close_by(1)]),
    "one, of a floor": ([x >= 0], [n.equals(1)], [["one", 4, [1, 0, 1]], close_by(1)]),
    "a step as a ReLU": ([x <= 0], [s.equals(0)], [["off", 3, [1, 0, 1]], close_by(1)]),
    "a floor is strictly below": ([], [n * 2 < x + 1], [["floor", 4], close_by(0)]),
    "a floor is nearer": ([], [n * 2 > x], [["floor", 4], close_by(1)]),
    "floor, of a step": ([], [s * 2 <= x], [["floor", 3], close_by(0)]),
    "a product is an integer": ([xx > 0, xx < 1], [FALSE], [["cut", [5, 1], 0], *GAP]),
    "a product as a linear gate": ([], [(x * 2).equals(xx)], [["linear", 5], close_by(0)]),
    "strict from one side": ([x > 0, u >= 0], [xu > 0], [["product", 0, 1], close_by(2)]),
    "strict from the other": ([x >= 0, u > 0], [xu > 0], [["product", 0, 1], close_by(2)]),
    "zero from inequalities": ([x >= 0, u >= 0], [xu.equals(0)], [["product", 0, 1], close_by(2)]),
    "a negative position": ([x >= 0, u >= 0], [xu >= 0], [["product", 0, -1], close_by(2)]),
    "an inequality times a row": ([u >= 0], [xu >= 0], [["times", 0, [1, 1]], close_by(1)]),
    "a strict square": ([], [xx > 0], [["square", [1, 1]], close_by(0)]),
    "a square is zero": ([], [xx.equals(0)], [["square", [1, 1]], close_by(0)]),
    "a monomial with no gate": ([], [xx + xu * 2 >= 0], [["square", [1, 1, 2, 1]], close_by(0)]),
}


def run_second_checker(premises, conclusions, steps):
    given, shown = ([[c.relation, *sum(c.row.items(), ())] for c in side] for side in (premises, conclusions))
    checker.check_proof(PLAIN, [{"if": given, "then": shown}], [], [{"claim": 0, "steps": steps}])


@pytest.mark.parametrize("name", ACCEPTED)
def test_a_proof_is_accepted_and_needs_its_first_step(name):
    premises, conclusions, steps = ACCEPTED[name]
    check_fact(circuit, [Sequent(premises, conclusions)], 0, steps)
    run_second_checker(premises, conclusions, steps)
    with pytest.raises(InvalidCertificate):
        check_fact(circuit, [Sequent(premises, conclusions)], 0, steps[1:])


@pytest.mark.parametrize("name", REJECTED)
def test_a_near_miss_is_rejected(name):
    premises, conclusions, steps = REJECTED[name]
    with pytest.raises(InvalidCertificate):
        check_fact(circuit, [Sequent(premises, conclusions)], 0, steps)
    with pytest.raises(checker.Rejected):
        run_second_checker(premises, conclusions, steps)


@given(st.fractions(-4, 4, max_denominator=2), st.fractions(-4, 4, max_denominator=9))
def test_values_are_exact_at_the_jumps(a, b):
    expected = [1, a, b, int(a >= 0), (a + 1) // 2, a * a, a * b]
    assert (
        circuit.evaluate_variables([a, b])
        == checker.Evaluation(checker.Checker(PLAIN, False), [a, b]).values
        == expected
    )


def test_one_monomial_is_one_gate():
    c = build_circuit()[0]
    cube = c.add_product(xx, u)
    assert c.add_product(x, xu) == cube == AffineForm({7: 1})
    form = c.add_product((x + u) / 2, (x - u) / 3)
    assert len(c) == 9 and form.evaluate_at(c.evaluate_variables([F(5), F(2)])) == F(21, 6)
    with pytest.raises(BadInput, match="the degree of a product: 65"):
        c.add_product(c.add_monomial((1,) * 64), x)


def test_a_proof_adds_gates_of_each_kind():
    c = build_circuit()[0]
    append_gates(c, [["product", 1, 2, 2, 1, 62], ["floor", 2, 1, 1], ["step", 1, 1, -1]])
    assert c.evaluate_variables([F(-1), F(3)])[7:] == [9, -1, 1]
    assert c.find_monomial((1,) * 62 + (2, 2)) == 7


@pytest.mark.parametrize(
    "rest",
    [[1, 1, 2], [1, 2, 1], [1], [1, 5, 1, 2, 1], [1, 0, 1, 2, 2], [1, 2, 3, 1, -1], [2, 2, 4], [1, 2, 65]],
)
def test_a_product_of_the_proof_is_a_new_monomial(rest):
    with pytest.raises(InvalidCertificate):
        append_gates(build_circuit()[0], [["product", *rest]])
    with pytest.raises(checker.Rejected):
        checker.Checker(PLAIN, False).add_auxiliary_gate(["product", *rest])


def test_region_enumeration_splits_steps_and_floors():
    true = Sequent([x >= -1, x < 3], [n <= s])
    check_fact(circuit, [true], 0, serialize_steps(decide_by_regions(circuit, true, 1000)))
    found = decide_by_regions(circuit, Sequent([x >= -1, x <= 3], [n <= s]), 1000)
    assert isinstance(found, Counterexample) and found.point[0] == 3
