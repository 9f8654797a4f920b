"""Claims that call networks by name, and claims with further variables."""

import copy
import re
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings

from exactnets import BadInput, Certificate, InvalidCertificate, check_lemma, nets, prove, verify
from exactnets.importers import from_sympy
from exactnets.testing import assert_proved
from exactnets.trusted.specification.prove import STATEMENT
from exactnets.trusted.syntax.definitions import DEFINITIONS
from exactnets.trusted.syntax.lowering import RESERVED
from tests.support.dense import HAT, TINY, build_dense, create_evaluator, rationals

MAX = build_dense(([[1, -1], [0, 1], [0, -1]], [0, 0, 0]), ([[1, 1, -1]], [0]))
OTHER_MAX = build_dense(([[-1, 1], [1, 0], [-1, 0]], [0, 0, 0]), ([[1, 1, -1]], [0]))
SPLIT, JOIN = build_dense(([[1], [-1]], [0, 0]), ([[1, 0], [0, 1]], [0, 0])), build_dense(([[1, -1]], [0]))
SWAP = build_dense(([[0, 1], [1, 0]], [0, 0]))
ALL = {"hat": HAT, "f": MAX, "F": OTHER_MAX, "split": SPLIT, "join": JOIN, "swap": SWAP}


@pytest.mark.parametrize(
    "claim",
    [
        "f(x1, x2) == F(x1, x2)",
        "f(x) == F(swap(x)) == max(x1, x2)",
        "join(split(x)) == x",
        "split(x) == (relu(x), relu(-x))",
        "split2(x) >= 0 and split1(x) - split2(x) == x",
        "swap(swap(x)) == x",
        "swap(x) != x or x1 == x2",
        "hat(hat(1/4)) == 1",
        "f(hat(x3), 1) == 1",
    ],
)
def test_a_call_means_what_it_says(claim):
    result = prove(ALL, show=claim)
    assert result and not result.notes and verify(result.certificate)
    assert result.certificate.data["format"].endswith("/2")
    assert prove(ALL, show=f"not ({claim})").verdict == "refuted"


@settings(max_examples=10)
@given(rationals(-2, 2), rationals(-2, 2))
def test_calls_have_the_networks_values(a, b):
    (value,) = create_evaluator(HAT)(create_evaluator(MAX)(a, b)[0])
    for shift, verdict in (0, "proved"), (TINY, "refuted"):
        result = prove(ALL, f"x == ({a}, {b})", f"hat(f(x)) == {value + shift}")
        assert result.verdict == verdict
    assert result.counterexample == (a, b)


def test_monotone_where_it_is():
    assert prove({"f": HAT}, "u <= v <= 1/2", "f(u) <= f(v)", reals="u, v")
    result = prove({"f": HAT}, "u <= v", "f(u) <= f(v)", reals=["u", "v"])
    u, v = result.counterexample
    assert u <= v and HAT([u]) > HAT([v]) and "f(u)" in result.reasons[0]


def test_calls_that_are_alike_share_a_run_that_knows_its_network():
    runs = prove(ALL, "f(x) >= 0", "f(x1, x2) == F(x)").query.problem.runs
    assert [(run.name, run.network) for run in runs] == [("f", MAX), ("F", OTHER_MAX)]


def test_deep_calls_cost_no_more_than_their_runs():
    result = prove({"s": SWAP}, show="s(" * 40 + "x" + ")" * 40 + " == x")
    assert result and len(result.query.problem.runs) == 40


def test_sympy_calls():
    f, split1, x = sympy.Function("f"), sympy.Function("split1"), sympy.Symbol("x")
    assert prove(ALL, show=sympy.Eq(f(x, 0), split1(x)))


def test_the_sawtooth_at_its_knots():
    claim = "0 <= j <= 16, 16*x == j", "y == mod(j, 2)"
    assert prove(nets.repeat(HAT, 4), *claim, integers=["j"])
    assert prove(nets.repeat(HAT, 4), *claim, reals=["j"]).verdict == "refuted"


@pytest.mark.parametrize(
    ("networks", "claim", "cause"),
    [
        (ALL, "f(x1) > 0", "passes 1 number.*takes 2"),
        (ALL, "swap(x) == hat(x1)", "2 number.* on its left, but 1"),
        (ALL, "swap(x) >= 0", "write swap1"),
        (ALL, "HAT(x) >= 0", "did you mean hat"),
        (ALL, "y >= 0", "not a variable"),
        (ALL, "hat(sign(x)) >= 0", "cannot hold a Piecewise"),
        (ALL, "hat(x9999999) >= 0", "past the limit"),
        ({"Max": HAT}, "true", "another name"),
        ({"x1": HAT}, "true", "cannot be the name"),
        ({"g": SWAP, "g1": HAT}, "true", "both a network and an output"),
        ({"g": 3}, "true", "the network g"),
    ],
)
def test_what_does_not_fit_is_rejected(networks, claim, cause):
    with pytest.raises(BadInput, match=cause):
        prove(networks, show=claim)


def test_a_recurrent_network_cannot_be_called():
    with pytest.raises(BadInput, match="dense and residual"):
        prove({"f": check_lemma("lemma28", codewords=[0], T=1).network}, show="f(x) >= 0")


@pytest.mark.parametrize(
    "forge",
    [
        lambda d: d["parameters"]["networks"]["g"]["layers"][-1].update(bias=[str(TINY)]),
        lambda d: d.update(network=MAX.to_json()),
        lambda d: d.update(witness={"example": ["-1", "0"]}),
        lambda d: d.update(witness={"empty": True}),
    ],
)
def test_verify_rechecks_every_network(forge):
    data = copy.deepcopy(prove({"f": MAX, "g": OTHER_MAX}, "x1 >= 0", "f(x) == g(x)").certificate.data)
    forge(data)
    with pytest.raises(InvalidCertificate):
        verify(Certificate(data))


def test_the_command_line_and_suites(cli, tmp_path):
    (tmp_path / "in").mkdir()
    HAT.save(tmp_path / "in" / "hat.json")
    words = "--assume", "u <= v <= n, 2n < 2", "--show", "f(u) <= g(v)", "--reals", "u,v", "--integers", "n"
    assert cli("prove", "f=in/hat.json", "g=in/hat.json", *words, "--out", ".", "--json").code == 0
    out = cli("verify", "prove.json", "--claims").out
    assert all(part in out for part in ("g: <dense relu", "integers: n", "reals: u, v", "g(v) >= f(u)"))
    assert "needs a name too" in cli("prove", "f=in/hat.json", "in/hat.json", *words).get_error_line()
    assert "two networks" in cli("prove", "f=in/hat.json", "f=other.json", *words).get_error_line()
    (tmp_path / "in" / "s.toml").write_text(
        '[[case]]\nid = "prove"\nexpect = "refuted"\n'
        'set = {networks = {f = "hat.json"}, reals = ["u"], show = "f(u) <= f(u + 1)"}\n'
    )
    assert cli("check", "--suite", "in/s.toml").code == 0


def test_a_lemma_about_two_networks(tmp_path):
    (tmp_path / "two.py").write_text(
        "from exactnets import nets\nfrom exactnets.lemma import *\n"
        "PARAMETERS = {'width': 2}\n"
        "def state(width):\n"
        "    claims = {'undoes': Claim('x >= 0', 'f(t) == x')}\n"
        "    return Statement('', claims, define={'t': 'g(x)'}, width=width)\n"
        "def build(width):\n"
        "    def outline(o):\n"
        "        o.fact('doubles', 'x >= 0', 'g(x) == 2x', [o.problem.runs[0].layers, o['g(x)']])\n"
        "    f, g = nets.from_expression('relu(x)/2'), nets.from_expression('2*relu(x)')\n"
        "    return Construction(dict(f=f, g=g), outline)\n"
    )
    assert assert_proved(tmp_path / "two.py").parameters["networks"]["f"]([3]) == (Fraction(3, 2),)
    with pytest.raises(AssertionError, match="f's width at most 0"):
        assert_proved(tmp_path / "two.py", width=0)


@pytest.mark.parametrize(
    ("name", "claim"),
    [
        ("exp", "cosh(x) == 0"),
        ("erf", "erfc(x) == 1 - x"),
        ("exp", sympy.Eq(sympy.E * sympy.Symbol("x"), sympy.Symbol("x"))),
        ("sin", sympy.Eq(sympy.sin(sympy.Symbol("x")), sympy.Symbol("x"))),
    ],
)
def test_no_network_takes_the_place_of_a_known_function(name, claim):
    with pytest.raises(BadInput, match="another name|not allowed in a claim|not a supported function here"):
        prove({name: nets.identity()}, show=claim)


def test_whatever_a_definition_or_sympy_calls_is_reserved():
    called = {name.lower() for text in DEFINITIONS.values() for name in re.findall(r"(\w+)\(", text)}
    assert "exp" in called and called | from_sympy._SHARED_FUNCTIONS <= RESERVED


def test_a_step_is_the_neuron_of_an_earlier_call_that_has_its_argument():
    result = prove({"f": nets.from_expression("step(x - 1)")}, show="step(x) + f(x) >= step(x - 1)")
    kinds = STATEMENT.build_problem(result.parameters, None, None).circuit.kinds
    assert result and kinds.count("step") == 2


def test_vectors_are_unequal_where_one_entry_is():
    assert prove(SWAP, assume="y != (0, 0)", show="x1 != 0").verdict == "refuted"
    assert prove(SWAP, assume="x1 > 0", show="y != (0, 0)").verdict == "proved"


def test_only_x_and_y_are_vectors():
    assert prove({"hat": HAT}, reals=["a", "a1"], show="hat(a) == hat(a1)").verdict == "refuted"
    with pytest.raises(BadInput, match="'a'"):
        prove({"hat": HAT}, reals=["a1"], show="hat(a) == hat(a1)")


def test_a_lone_output_has_no_number():
    assert prove({"f": HAT, "f1": MAX}, show="f(0) == f1(0, 0)").verdict == "proved"


def test_a_counterexample_has_the_inputs_and_then_the_integers_and_the_reals():
    claim = {"assume": "x == 1, n == 2, r == 3", "show": "hat(x) < 0"}
    assert prove({"hat": HAT}, integers=["n"], reals=["r"], **claim).counterexample == (1, 2, 3)
