"""`solve_condition`: every refutation replays from its core, and every model satisfies the premises."""

import gc
from collections import Counter
from fractions import Fraction
from functools import reduce
from random import Random

import pytest

from exactnets import nets, prove
from exactnets.prover.driver import solve_condition
from exactnets.prover.nra.clauses import PolynomialLiteral
from exactnets.prover.nra.conditions import ConditionModel, ConditionRefutation
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.tactics.statistics import collect_statistics
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import FALSE, ONE, AffineForm, between
from exactnets.trusted.kernel.replay import check_facts, read_sequents
from exactnets.trusted.kernel.rules import Sequent

TINY = Fraction(1, 10**30)


class Condition:
    """Builds the premises of a verification condition."""

    def __init__(self):
        self.circuit, self.premises = Circuit(), []

    def add_reals(self, count):
        return [self.circuit.add_input() for _ in range(count)]

    def add_integers(self, count):
        return [self.circuit.add_input(True) for _ in range(count)]

    def multiply_forms(self, *factors):
        return reduce(self.circuit.add_product, factors)

    def divide_integers(self, dividend, divisor):
        """Return the quotient and the remainder, for a positive divisor."""
        (quotient,) = self.add_integers(1)
        remainder = dividend - self.multiply_forms(quotient, divisor)
        self.assume_all(remainder >= 0, remainder < divisor)
        return quotient, remainder

    def assume_all(self, *constraints):
        self.premises += constraints

    def assume_any(self, *inequalities):
        steps = [
            1 - self.circuit.add_step(-AffineForm(row))
            if relation == ">"
            else self.circuit.add_step(AffineForm(row))
            for row, relation in inequalities
        ]
        self.premises.append(sum(steps) >= 1)

    def replay_refutation(self, refutation):
        """Replay with each premise outside the core replaced by a true one."""
        circuit = self.circuit
        premises = [p if index in refutation.core else ONE >= 0 for index, p in enumerate(self.premises)]
        for monomial in refutation.missing_integer_products:
            premises.append(circuit.add_input(True).equals(circuit.add_monomial(monomial)))
        builder = ProofBuilder.for_circuit(circuit)
        builder.add_lemma("condition", Sequent(premises, [FALSE]), refutation.write_steps(builder, premises))
        proof = builder.serialize_proof()
        check_facts(circuit, read_sequents(circuit, [], proof), proof, range(len(proof)))

    def solve_and_check(self, effort=1, **options):
        """Return "unsat", "sat" or "unknown", after checking the evidence with the kernel."""
        size = len(self.circuit)
        outcome = solve_condition(self.circuit, self.premises, effort, **options)
        assert len(self.circuit) == size
        if isinstance(outcome, ConditionRefutation):
            self.replay_refutation(outcome)
            return "unsat"
        if isinstance(outcome, ConditionModel):
            values = self.circuit.evaluate_variables(
                [outcome.values.get(v, Fraction(0)) for v in self.circuit.inputs]
            )
            assert all(premise.is_satisfied(values) for premise in self.premises)
            assert all(outcome.evaluate_form(AffineForm({v: 1})) == value for v, value in enumerate(values))
            return "sat"
        return "unknown"


def draw_condition(random):
    condition = Condition()
    circuit, forms = condition.circuit, [ONE, ONE, *condition.add_integers(2), *condition.add_reals(2)]

    def draw_form():
        products = [
            condition.multiply_forms(*random.choices(forms, k=random.choice([1, 1, 2]))) for _ in range(3)
        ]
        return sum(
            product * Fraction(random.randint(-3, 3), random.choice([1, 1, 2])) for product in products
        )

    def draw_inequality():
        return random.choice([(form := draw_form()) >= 0, form > 0])

    for add_gate in random.choices(
        [circuit.add_relu, circuit.add_step, circuit.add_floor, circuit.add_linear], k=2
    ):
        forms.append(add_gate(draw_form()))
    for _ in range(random.randint(3, 8)):
        match random.randrange(5):
            case 0:
                condition.assume_all(draw_form().equals(0))
            case 1 | 2:
                condition.assume_any(draw_inequality(), draw_inequality())
            case _:
                condition.assume_all(draw_inequality())
    return condition


def test_random_conditions_over_every_gate_kind():
    outcomes = Counter(
        draw_condition(Random(seed)).solve_and_check(
            0, prefer_small=seed % 3 == 0, assume_integer_products=seed % 2 == 0
        )
        for seed in range(150)
    )
    assert outcomes["unsat"] >= 30 and outcomes["sat"] >= 30 and outcomes["unknown"] <= 15


@pytest.mark.parametrize(
    ("premises", "expected"), [([], "sat"), ([FALSE], "unsat"), ([ONE > 0], "sat"), ([ONE > 1], "unsat")]
)
def test_constant_premises(premises, expected):
    condition = Condition()
    condition.assume_all(*premises)
    assert condition.solve_and_check() == expected


@pytest.mark.parametrize(("threshold", "expected"), [(1, "sat"), (2, "unsat")])
def test_a_sum_of_steps_is_a_disjunction_only_at_the_threshold_one(threshold, expected):
    condition = Condition()
    x, y = condition.add_reals(2)
    condition.assume_all(
        condition.circuit.add_step(x) + condition.circuit.add_step(y) >= threshold, x + y < 0
    )
    assert condition.solve_and_check() == expected


@pytest.mark.parametrize(("gap", "expected"), [(TINY, "sat"), (0, "unsat")])
def test_strict_bounds_that_leave_a_tiny_gap(gap, expected):
    condition = Condition()
    x, y, z = condition.add_reals(3)
    condition.assume_all(x < y, y < z, z < x + gap, x > 0, x < TINY)
    assert condition.solve_and_check() == expected


def test_the_core_omits_hundreds_of_irrelevant_premises():
    condition = Condition()
    chain = condition.add_reals(200)
    for a, b, c in zip(chain, chain[1:], chain[2:], strict=False):
        condition.assume_any(condition.multiply_forms(a, b) >= c, a + b < c - 1)
    x, y = chain[70], chain[71]
    condition.assume_all(x >= 0, x <= 1, y >= 0, condition.multiply_forms(x, y) > y)
    assert condition.solve_and_check() == "unsat"
    assert solve_condition(condition.circuit, condition.premises).core == (199, 200, 201)


@pytest.mark.parametrize(("slack", "expected"), [(0, "unsat"), (TINY, "sat")])
def test_a_polynomial_bound_that_is_attained_at_an_irrational_point(slack, expected):
    condition = Condition()
    (x,) = condition.add_reals(1)
    square = condition.multiply_forms(x, x)
    condition.assume_all(*between(0, x, 2), condition.multiply_forms(square, 4 - square) > 4 - slack)
    assert condition.solve_and_check(2) == expected


@pytest.mark.parametrize(("constant", "expected"), [(1, "unsat"), (2, "sat")])
def test_integer_equations_without_a_unit_coefficient(constant, expected):
    condition = Condition()
    a, b, c, d = condition.add_integers(4)
    condition.assume_all((3 * a + 5 * b + 2 * c).equals(0), (3 * a + 7 * b + 4 * d).equals(constant))
    assert condition.solve_and_check() == expected


def build_nested_remainder():
    condition = Condition()
    a, b, c = condition.add_integers(3)
    condition.assume_all(b >= 1, c >= 1)
    _, wide = condition.divide_integers(a, condition.multiply_forms(b, c))
    (_, nested), (_, direct) = condition.divide_integers(wide, b), condition.divide_integers(a, b)
    condition.assume_any(nested < direct, nested > direct)
    return condition


def test_a_product_of_integers_is_an_integer_only_by_a_premise():
    condition = build_nested_remainder()
    assert condition.solve_and_check(0) == "unknown"
    refutation = solve_condition(condition.circuit, condition.premises, assume_integer_products=True)
    assert refutation.missing_integer_products
    assert condition.solve_and_check(assume_integer_products=True) == "unsat"
    for monomial in refutation.missing_integer_products:
        condition.assume_all(condition.circuit.add_monomial(monomial).equals(*condition.add_integers(1)))
    assert condition.solve_and_check() == "unsat"


@pytest.mark.parametrize(("offset", "expected"), [(0, "unsat"), (1, "sat")])
def test_a_digit_in_a_mixed_radix_is_read_back(offset, expected):
    condition = Condition()
    high, digit, low, radix, weight = condition.add_integers(5)
    condition.assume_all(*between(0, digit, radix - 1 + offset), *between(0, low, weight - 1))
    condition.assume_all(radix >= 2, weight >= 1)
    number = condition.multiply_forms(condition.multiply_forms(high, radix) + digit, weight) + low
    _, read = condition.divide_integers(condition.divide_integers(number, weight)[0], radix)
    condition.assume_any(read < digit, read > digit)
    assert condition.solve_and_check(0, assume_integer_products=True) == expected


@pytest.mark.parametrize(("numerator", "expected"), [(3, "unsat"), (2, "sat")])
def test_reciprocals_of_equal_terms_are_equal(numerator, expected):
    condition = Condition()
    a, b, c, r, s = condition.add_reals(5)
    multiply = condition.multiply_forms
    condition.assume_all(multiply(r, a - b).equals(3), multiply(s, a - c).equals(numerator), b.equals(c))
    condition.assume_all(multiply(r, r, r, a) > multiply(s, s, s, a))
    assert condition.solve_and_check(0) == expected


@pytest.mark.parametrize(("offset", "expected"), [(0, "unsat"), (1, "sat")])
def test_a_quotient_that_is_written_with_reciprocals(offset, expected):
    """With c = a*b, floor(z*a/c) is the quotient of z by b, as floor(z*2^i/2^n) is that by 2^(n - i)."""
    condition = Condition()
    (z, a, b, c), (reciprocal,) = condition.add_integers(4), condition.add_reals(1)
    multiply = condition.multiply_forms
    condition.assume_all(a >= 1, b >= 1, c >= 1, multiply(reciprocal, c).equals(1), multiply(a, b).equals(c))
    scaled = condition.circuit.add_floor(multiply(z + Fraction(1, 2), a, reciprocal) + offset)
    quotient, _ = condition.divide_integers(z, b)
    condition.assume_any(scaled < quotient, scaled > quotient)
    assert condition.solve_and_check(0, assume_integer_products=True) == expected


def test_a_substitution_beyond_the_degree_limit_is_not_made():
    condition = Condition()
    x, y = condition.add_reals(2)
    condition.assume_all(
        y.equals(condition.multiply_forms(*[x] * 10)), condition.multiply_forms(*[y] * 8) < 0
    )
    assert condition.solve_and_check(0) == "unsat"


def test_the_same_condition_gives_the_same_proof():
    def write_proof():
        condition = Condition()
        a, b, c = condition.add_integers(3)
        condition.assume_all(b >= 1, a <= c)
        condition.assume_all(condition.divide_integers(a, b)[0] > condition.divide_integers(c, b)[0])
        builder = ProofBuilder.for_circuit(condition.circuit)
        return solve_condition(condition.circuit, condition.premises).write_steps(builder), builder.entries

    assert write_proof() == write_proof()


def test_repeated_calls_do_not_accumulate_garbage():
    """The API disables the garbage collector, and inference makes thousands of calls."""
    condition, literal_counts = build_nested_remainder(), []
    gc.collect()
    gc.disable()
    try:
        for _ in range(3):
            solve_condition(condition.circuit, condition.premises, assume_integer_products=True)
            literal_counts.append(sum(type(item) is PolynomialLiteral for item in gc.get_objects()))
    finally:
        gc.enable()
    assert literal_counts[0] == literal_counts[-1]


def test_a_small_model_is_preferred():
    condition = Condition()
    (n,), (x,) = condition.add_integers(1), condition.add_reals(1)
    condition.assume_all(n >= 3, x > 0, condition.multiply_forms(n, x) > 2)
    model = solve_condition(condition.circuit, condition.premises, prefer_small=True)
    assert [model.evaluate_form(n), model.evaluate_form(x)] == [3, 1]


@pytest.mark.parametrize(("slack", "expected"), [(0, "unsat"), (TINY, "sat")])
def test_a_deep_network_goes_to_the_tactics_for_circuits(slack, expected):
    condition = Condition()
    add_relu, (x,) = condition.circuit.add_relu, condition.add_reals(1)
    condition.assume_all(*between(0, x, 1))
    left = right = x
    for _ in range(24):
        left = 2 * add_relu(left) - 4 * add_relu(left - Fraction(1, 2))
        right = 2 * add_relu(right) - 2 * add_relu(2 * right - 1)
    condition.assume_all(left > right - slack)
    with collect_statistics() as statistics:
        assert condition.solve_and_check() == expected
    assert expected == "sat" or statistics["symbolic execution"].attempted_count


@pytest.mark.parametrize(
    ("assume", "show", "expected"),
    [
        ("x == 2*a", "y != 2*b + 1", "proved"),
        ("x == 6*a + 9*b", "y != 2, 3*floor(y/3) == y", "proved"),
        ("x == 3*a", "y - 3*b < 1 or y - 3*b > 2", "proved"),
        ("x == 6*a + 9*b", "y != 3", "refuted"),
    ],
)
def test_claims_on_unbounded_integers_are_decided_by_divisibility(assume, show, expected):
    assert prove(nets.from_expression("x"), assume, show, integers=["a", "b"], timeout=60).verdict == expected
