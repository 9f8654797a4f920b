"""Our polynomial arithmetic against sympy's, and the slacks that stand for hypotheses."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from exactnets import BadInput, InvalidCertificate
from exactnets.trusted.format1.polynomials import (
    SlackPolynomial,
    compute_gcd,
    find_quotient,
    parse_polynomial,
)
from exactnets.trusted.format1.ratios import make_ratio
from exactnets.trusted.format1.symbols import (
    SlackParametrization,
    Trichotomy,
    enumerate_cases,
    list_alternatives,
)
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import ONE, AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent, check_fact

NAMES = ["p_a", "p_b", "w_c", "r_d"]
RING = sympy.ring(NAMES, sympy.ZZ)[0]


def draw_polynomial(names=NAMES, low=-9):
    term = st.tuples(st.integers(low, 9), st.lists(st.sampled_from(names), max_size=3))
    return st.lists(term, min_size=1, max_size=4).map(
        lambda terms: parse_polynomial("".join("*".join([f"{c:+}", *factors]) for c, factors in terms))
    )


positives = draw_polynomial(NAMES[:3], 0).map(lambda p: p + parse_polynomial("1*p_a"))
small = st.fractions(0, 5, max_denominator=9)
points = st.fixed_dictionaries(
    {"p_a": small.filter(bool), "p_b": small.filter(bool), "w_c": small, "r_d": small.map(lambda v: v - 2)}
)


def to_sympy(p):
    return RING(eval(str(p), dict(zip(NAMES, RING.gens, strict=True))))


def evaluate_polynomial(p, point):
    return Fraction(eval(str(p), dict(point)))


@given(draw_polynomial(), draw_polynomial(), points)
def test_the_ring_operations_agree_with_sympy(a, b, point):
    A, B = to_sympy(a), to_sympy(b)
    for ours, expected in ((a + b, A + B), (a - b, A - B), (a * b, A * B), (-a, -A), (3 - a, 3 - A)):
        assert to_sympy(ours) == expected
        assert (type(ours) is int) == expected.is_ground
        assert parse_polynomial(str(ours)) == ours
    assert (a == b) == (A == B)
    assert type(a) is int or a.evaluate_at(point) == evaluate_polynomial(a, point)


@given(draw_polynomial(), draw_polynomial().filter(bool), draw_polynomial().filter(bool))
def test_division_and_common_factors_agree_with_sympy(a, b, c):
    assert (a * b) // b == a
    exact = not to_sympy(a).rem(to_sympy(b))
    assert (find_quotient(a, b) is not None) == exact
    assume(a)
    assert to_sympy(compute_gcd(a * c, b * c)) in [
        sign * to_sympy(a * c).gcd(to_sympy(b * c)) for sign in (1, -1)
    ]
    shared = SlackPolynomial.compute_common_factor([a * c, 0, b * c])
    assert (
        shared > 0 and find_quotient(a * c, shared) is not None and find_quotient(b * c, shared) is not None
    )


@settings(max_examples=100)
@given(st.one_of(draw_polynomial(), draw_polynomial(NAMES[:3], 0), positives.map(lambda p: -p)), points)
def test_a_known_sign_is_the_sign_at_every_point(p, point):
    for value in (evaluate_polynomial(p, point), evaluate_polynomial(p, point | {"w_c": 0})):
        for known, holds in (
            (p >= 0, value >= 0),
            (p > 0, value > 0),
            (p <= 0, value <= 0),
            (p < 0, value < 0),
        ):
            assert holds or not known


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("1*p_a", (True, True, False, False)),
        ("1*w_c", (True, False, False, False)),
        ("1*p_a*w_c", (True, False, False, False)),
        ("-1*w_c-1*p_a", (False, False, True, True)),
        ("1+1*r_d", (False, False, False, False)),
        ("1*p_a-1*p_b", (False, False, False, False)),
    ],
)
def test_signs_are_partial(text, known):
    p = parse_polynomial(text)
    assert (p >= 0, p > 0, p <= 0, p < 0) == known


@given(draw_polynomial(), positives, draw_polynomial(), positives, points)
def test_ratios_agree_with_numbers(a, b, c, d, point):
    def evaluate_ratio(r):
        assert evaluate_polynomial(r.denominator, point) > 0
        return evaluate_polynomial(r.numerator, point) / evaluate_polynomial(r.denominator, point)

    r, s, t = make_ratio(a, b), make_ratio(c, -d), make_ratio(d, b)
    assert evaluate_ratio(r) == evaluate_polynomial(a, point) / evaluate_polynomial(b, point)
    assert [evaluate_ratio(r + s), evaluate_ratio(r - s), evaluate_ratio(r * s)] == [
        evaluate_ratio(r) + evaluate_ratio(s),
        evaluate_ratio(r) - evaluate_ratio(s),
        evaluate_ratio(r) * evaluate_ratio(s),
    ]
    assert [evaluate_ratio(r / t), evaluate_ratio(2 / t)] == [
        evaluate_ratio(r) / evaluate_ratio(t),
        2 / evaluate_ratio(t),
    ]


@pytest.mark.parametrize("divisor", ["1*w_c", "1*r_d", "1*p_a-1*p_b", "0"])
def test_nothing_divides_by_what_may_be_zero(divisor):
    with pytest.raises(BadInput, match="may be zero"):
        make_ratio(1, parse_polynomial(divisor))
    with pytest.raises(ZeroDivisionError):
        ONE / make_ratio(parse_polynomial(divisor), 1)


@pytest.mark.parametrize(
    "text",
    ["", "p_a", "1*x", "1*p_a1*", "1*p_a 2", "1.5", "1*p_a^2", "--1", 1.5, None, ["1"], "1" + "*p_a" * 201],
)
def test_other_text_is_not_a_polynomial(text):
    with pytest.raises(BadInput):
        parse_polynomial(text)


@pytest.mark.parametrize(
    ("factor", "premise", "conclusion", "reason", "accepted"),
    [
        ("1*w_c", ">=", ">=", [1, 0, "1*w_c"], True),
        ("1*r_d", ">=", ">=", [1, 0, "1*r_d"], False),
        ("1*r_d", "=", "=", [1, 0, "1*r_d"], True),
        ("1*p_a", ">", ">", [1, 0, "1*p_a"], True),
        ("1*w_c", ">", ">", [1, 0, "1*w_c"], False),
        ("1", ">=", ">=", ["1*p_a", 0, "1*p_a"], True),
        ("1", ">=", ">=", ["1*w_c", 0, "1*w_c"], False),
    ],
)
def test_the_kernel_requires_known_signs(factor, premise, conclusion, reason, accepted):
    circuit = Circuit(parse_polynomial)
    circuit.add_input()
    fact = Sequent([Constraint({1: 1}, premise)], [Constraint({1: parse_polynomial(factor)}, conclusion)])
    if accepted:
        assert check_fact(circuit, [fact], 0, [["close", [reason]]]) is None
    else:
        with pytest.raises(InvalidCertificate):
            check_fact(circuit, [fact], 0, [["close", [reason]]])


def test_the_kernel_never_cuts_at_a_symbol():
    circuit = Circuit(parse_polynomial)
    circuit.add_input(integer=True)
    for step in (["cut", [1, 1], "1*w_c"], ["cut", [1, "1*p_a"], 0]):
        with pytest.raises(InvalidCertificate, match="integer literals"):
            check_fact(circuit, [Sequent([], [AffineForm({1: 1}) >= 0])], 0, [step])


@pytest.mark.parametrize(
    ("hypothesis", "meets"),
    [
        ("v", lambda v: True),
        ("v > 1", lambda v: v > 1),
        ("v >= 1", lambda v: v >= 1),
        ("v <= -1", lambda v: v <= -1),
        ("v != 1", lambda v: v != 1),
        ("0 < v <= 2", lambda v: 0 < v <= 2),
        ("-1 <= v <= 2", lambda v: -1 <= v <= 2),
        (Trichotomy("v"), lambda v: True),
        (Trichotomy("v", "2", low="0"), lambda v: v > 0),
    ],
    ids=lambda value: "" if callable(value) else str(value),
)
def test_the_cases_of_a_hypothesis_cover_exactly_its_solutions(hypothesis, meets):
    def is_reachable(simple, number):
        symbols = SlackParametrization([simple])
        if not symbols.slacks:
            return symbols["v"] == number
        (slack,) = symbols.slacks
        for root in sympy.solve(sympy.sympify(str(symbols["v"])) - number):
            if slack[0] == "r" or root > 0 or (root == 0 and slack[0] == "w"):
                return SlackParametrization([simple], {slack: str(root)})["v"] == number
        return False

    for number in [Fraction(n, 2) for n in (-3, -2, 0, 1, 2, 4, 5)]:
        assert sum(is_reachable(simple, number) for simple in list_alternatives(hypothesis)) == meets(number)


def test_an_interval_that_may_be_empty_is_rejected():
    with pytest.raises(BadInput):
        SlackParametrization(["H >= 0", "-H <= h < H"])


def test_polynomials_are_compared_by_their_difference():
    a, w = parse_polynomial("1*p_a"), parse_polynomial("1*w_c")
    assert a + w >= a and a <= a + w and a + a > a and a < a + a and a - w == parse_polynomial("1*p_a-1*w_c")
    assert not (a + w > a or a < a + w or a >= a + a or -a <= -a - a)
    assert -w <= 0 and not -w < 0


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("2*p_a*p_a-2", "6*p_a+6", "2*p_a+2"),
        ("1*p_a*p_a-1*p_b*p_b", "1*p_a*p_a-2*p_a*p_b+1*p_b*p_b", "1*p_a-1*p_b"),
        ("100*p_a*p_a-99*p_a", "100*p_a*p_b-99*p_b", "100*p_a-99"),
        ("4*p_a", "6", "2"),
        ("1*p_a", "1*p_a+31", "1"),
        ("1*p_a+1", "1*p_a+33", "1"),
        ("1*p_a+1", "1*p_a*p_a+33", "1"),
    ],
)
def test_some_common_factors(a, b, expected):
    for pair in ((a, b), (b, a)):
        assert str(compute_gcd(*map(parse_polynomial, pair))) in (
            str(parse_polynomial(expected)),
            str(-parse_polynomial(expected)),
        )


def test_a_guessed_factor_must_divide_both():
    a = parse_polynomial("1*p_a+1")
    b = sum(parse_polynomial("1" + "*p_a" * 2 * n) for n in range(32))  # at -1 it is 32, and a(31) is 32
    assert compute_gcd(a, b) == compute_gcd(b, a) == 1


def test_a_common_factor_is_known_to_be_positive():
    a, w = parse_polynomial("1*p_a"), parse_polynomial("1*w_c")
    assert SlackPolynomial.compute_common_factor([2 * w, 4 * a * w]) == 2
    assert SlackPolynomial.compute_common_factor([2 * a, 4 * w, 3 * a * w + 3]) == 1
    assert SlackPolynomial.compute_common_factor([-a]) == a


def test_a_division_that_is_not_exact_is_rejected():
    a = parse_polynomial("1*p_a")
    assert (4 * a) // 2 == 2 * a and find_quotient(3 * a, 2) is None and find_quotient(a, a * a) is None
    assert str(find_quotient(10**30 * a * a + a, a)) == f"1+{10**30}*p_a"
    with pytest.raises(ValueError):
        (a + 1) // a


def test_huge_polynomials_are_rejected_or_left_unfactored():
    long = parse_polynomial("+".join(f"1*p_{n}" for n in range(1001)))
    with pytest.raises(BadInput, match="terms"):
        long * long
    high = parse_polynomial("1" + "*p_a" * 101)
    with pytest.raises(BadInput, match="degree"):
        high * high
    assert compute_gcd(long, 2 * long) == compute_gcd(high * 2**2000 + 1, high * 2**2001 + 2) == 1


def test_ratios_are_ordered_only_where_all_values_agree():
    a, w = (make_ratio(parse_polynomial(text), 1) for text in ("1*p_a", "1*w_c"))
    assert a > 0 and -a < 0 and not -w > 0 and not a > a and not a < a
    for undecided in (w, a - 1, 1 - a):
        with pytest.raises(BadInput, match="not known"):
            undecided > 0  # noqa: B015
    assert (a > ONE).relation == (a < ONE).relation == ">"
    assert (a / a, a - a, str(a / 2), str(a)) == (1, 0, "(1*p_a)/(2)", "1*p_a")


@pytest.mark.parametrize(
    ("hypothesis", "slack", "value"),
    [("v > 1", "p_v", "1/2"), ("v >= 1", "w_v", 0), ("v", "r_v", -1), ("0 <= v < 1", "w_v", 0)],
)
def test_a_number_for_a_slack_must_lie_in_its_range(hypothesis, slack, value):
    assert SlackParametrization([hypothesis], {slack: value}).slacks == {slack: Fraction(value)}
    if slack != "r_v":
        with pytest.raises(BadInput, match="range"):
            SlackParametrization([hypothesis], {slack: Fraction(value) - Fraction(1, 2)})


@pytest.mark.parametrize("hypothesis", ["1 < v < 1", "0 > v < 1", "0 < v > 1", "0 < v <= 1"])
def test_only_a_true_interval_is_solved(hypothesis):
    with pytest.raises(BadInput, match="not an interval"):
        SlackParametrization([hypothesis])


def test_a_weight_at_numbers():
    symbols = SlackParametrization(["a > 0"], {"p_a": 3})
    assert [symbols.parse_weight(text, "w") for text in ("(1)/(1+1*p_a)", "2*p_a", "5")] == [
        Fraction(1, 4),
        6,
        5,
    ]


def test_cases_are_named_by_their_distinguishing_hypotheses():
    assert list_alternatives("0 < v < 1") == ["0 < v < 1"]
    assert [names for _, names in enumerate_cases(["a > 0", "c != 0", "0 < v <= a"])] == [
        [c, v] for c in ("c < 0", "c > 0") for v in ("0 < v < a", "v = a")
    ]
