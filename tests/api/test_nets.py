"""Compiling and composing networks, compared with independent evaluators and with z3."""

import math
from fractions import Fraction

import pytest
import sympy
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, ExactnetsError, Network, nets
from exactnets.api import compiling
from tests.support import mixed
from tests.support.dense import HAT, TINY
from tests.support.residual import create_residual_evaluator, resnets


def generate_expressions(names):
    """Return a strategy for Python expressions in `names`, with each number wrapped in `N`."""
    numbers = mixed.numbers.map("N({})".format)
    return st.recursive(
        st.one_of(st.sampled_from(names), st.sampled_from(names), numbers),
        lambda e: st.one_of(
            st.builds("({} + {}*{})".format, e, numbers, e),
            st.builds("{}({} - {})".format, st.sampled_from(["relu", "abs", "step", "floor"]), e, numbers),
            st.builds(
                "{}({})".format,
                st.sampled_from(["max", "min"]),
                st.lists(e, min_size=2, max_size=4).map(", ".join),
            ),
        ),
        max_leaves=6,
    )


def evaluate_expression(text, x, number, choose, floor):
    def fold(better):
        return lambda first, *rest: (
            choose(better(first, other := fold(better)(*rest)), first, other) if rest else first
        )

    functions = {
        "N": lambda n: number(str(Fraction(n))),
        "relu": lambda z: choose(z >= 0, z, number(0)),
        "abs": lambda z: choose(z >= 0, z, -z),
        "step": lambda z: choose(z >= 0, number(1), number(0)),
        "floor": floor,
        "max": fold(lambda a, b: a >= b),
        "min": fold(lambda a, b: a <= b),
    }
    return eval(text, functions | {f"x{i}": value for i, value in enumerate(x, 1)})


@settings(max_examples=60)
@given(
    st.lists(generate_expressions(["x1", "x2"]), min_size=1, max_size=2),
    st.lists(mixed.points(2), min_size=3),
)
def test_a_compiled_expression_agrees_with_python_and_z3(texts, points):
    network = nets.from_expression([text.replace("N(", "(") for text in texts], 2)
    for x in points:
        expected = [
            evaluate_expression(text, x, Fraction, lambda c, a, b: a if c else b, math.floor)
            for text in texts
        ]
        assert list(network(x)) == expected
    x, solver = z3.Reals("x1 x2"), z3.Solver()
    expected_terms = [
        evaluate_expression(text, x, z3.RealVal, z3.If, lambda z: z3.ToReal(z3.ToInt(z))) for text in texts
    ]
    solver.add(*[z3.And(v >= -4, v <= 4) for v in x])
    solver.add(
        z3.Or([a != b for a, b in zip(mixed.encode_in_z3(network.to_json(), x), expected_terms, strict=True)])
    )
    assert solver.check() == z3.unsat


@pytest.mark.parametrize(
    ("text", "width", "depth"),
    [
        ("2*x - 1", 0, 0),
        ("2*relu(x) - 4*relu(x - 1/2)", 2, 1),
        ("abs(x - 1/2)", 2, 1),
        ("max(x1, x2)", 3, 1),
        ("x1 + x2 + x3 + relu(x4)", 3, 1),
        ("relu(x) + relu(relu(x) - 1)", 2, 2),
        ("step(x - 1/2) + floor(4*x)", 2, 1),
        ("floor(relu(x1) + floor(x2)/2) + mod(x1, 3)", 4, 2),
    ],
)
def test_widths_and_depths(text, width, depth):
    network = nets.from_expression(text)
    assert (network.width, network.depth) == (width, depth)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 8, 9])
def test_a_maximum_has_logarithmic_depth(n):
    network = nets.from_expression(sympy.Max(*sympy.symbols(f"x1:{n + 1}")))
    assert network.depth == math.ceil(math.log2(n))
    assert all(network([-9 + (i == j) for i in range(n)]) == (-8,) for j in range(n))


@given(st.lists(st.integers(-50, 50), min_size=1, max_size=4, unique=True), st.data())
def test_continuous_piecewise_compiles_exactly_on_the_real_line(knots, data):
    x, knots = sympy.Symbol("x"), sorted(knots)
    lines = [data.draw(st.integers(-2, 2)) * x]
    for knot in knots:
        lines.append(lines[-1] + data.draw(st.integers(-2, 2)) * (x - knot))
    f = sympy.Piecewise(*zip(lines, [*[x < knot for knot in knots], True], strict=True))
    network = nets.from_expression(f)
    assert network.depth <= 1
    assert all(network(t) == (f.subs(x, t),) for t in [-(10**9), *knots, Fraction(1, 3), 10**9])


def test_sympy_s_jumps_become_steps():
    x = sympy.Symbol("x")
    jumps = [sympy.Heaviside(x, 1), sympy.Heaviside(x - 1), sympy.sign(x), sympy.ceiling(x)]
    network = nets.from_expression(jumps)
    assert all(network(t) == tuple(f.subs(x, t) for f in jumps) for t in (-TINY, 0, TINY, 1, 2))
    assert nets.from_expression(jumps[0]).width == 1


def test_inputs_may_have_other_names():
    network = nets.from_expression("max(y, 1e1*x) + abs(e1)", inputs=["y", "x", sympy.Symbol("e1")])
    assert network([3, 1, -5]) == (15,)


def test_miscompiled_network_is_not_returned(monkeypatch):
    wrong = nets.compose(nets.affine([[1]], [TINY]), nets.from_expression("abs(x)"))
    monkeypatch.setattr(compiling, "compile_expression", lambda *_: (wrong, ["abs(x)"]))
    with pytest.raises(ExactnetsError, match="not proved equal"):
        nets.from_expression("abs(x)")


@given(
    mixed.network_files(2, 2),
    mixed.network_files(1, 2, depth=3),
    mixed.network_files(2, 1),
    mixed.points(1),
    mixed.points(2),
)
def test_composing_stacking_and_repeating(f, g, h, t, x):
    F, G, H = map(Network.from_json, (f, g, h))
    composed, stacked, repeated = nets.compose(H, F, G), nets.stack(H, F, nets.identity(2)), nets.repeat(F, 3)
    assert composed(t) == mixed.evaluate_file(h, mixed.evaluate_file(f, mixed.evaluate_file(g, t)))
    assert stacked(x) == (*mixed.evaluate_file(h, x), *mixed.evaluate_file(f, x), *x)
    assert repeated(x) == mixed.evaluate_file(f, mixed.evaluate_file(f, mixed.evaluate_file(f, x)))
    assert nets.stack(G, nets.repeat(HAT, 4))(t)[:2] == mixed.evaluate_file(g, t)
    assert (composed.depth, composed.width) == (F.depth + G.depth + H.depth, max(F.width, G.width, H.width))
    assert (stacked.depth, repeated.depth, repeated.width) == (max(F.depth, H.depth), 3 * F.depth, F.width)


def test_padding_keeps_a_leaky_network_leaky():
    leaky = Network.from_json(HAT.to_json() | {"activation": "leaky_relu"})
    stacked = nets.stack(nets.affine([[3]], [1]), leaky)
    assert (stacked.activation, stacked.width, stacked(-2)) == (leaky.activation, 4, (-5, *leaky(-2)))


def test_identities():
    assert (nets.identity(3, 2).width, nets.identity(3, 2).depth) == (6, 2)
    assert nets.identity(3, 2)([-1, 0, "1/3"]) == (-1, 0, Fraction(1, 3))
    assert nets.repeat(HAT, 0) == nets.identity() == nets.affine([[1]])


GELU = Network.from_json(HAT.to_json() | {"activation": "gelu"})
PAIR = nets.affine([[1], [2]])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda: nets.compose(HAT, PAIR),
            "network 1 has 1 inputs, but network 2, which runs before it, has 2",
        ),
        (lambda: nets.stack(HAT, nets.identity(2)), "network 1 has 1 inputs; network 2 has 2"),
        (lambda: nets.repeat(PAIR, 2), "has 1 inputs, but 2 outputs"),
        (lambda: nets.repeat(HAT, -1), "times must be an integer of at least 0"),
        (lambda: nets.repeat(HAT, 4_000_000), "neurons in a network"),
        (lambda: nets.compose(), "at least one network"),
        (lambda: nets.compose(HAT, GELU), "mixes gelu with another"),
        (lambda: nets.stack(PAIR, GELU), "gelu has no identity"),
        (lambda: nets.affine([[1, 2]], [0, 0]), "one for each row"),
        (lambda: nets.from_expression("Piecewise((0, x < 2), (1, True))"), "continuous, but jumps at x = 2"),
        (lambda: nets.from_expression("Piecewise((x, x < 2))"), "no branch of a Piecewise applies"),
        (lambda: nets.from_expression("Piecewise((x1, x2 < 0), (x1, True))"), "more than one variable"),
        (lambda: nets.from_expression("1 + x1*relu(x2)"), r"'x1\*relu\(x2\)' is not piecewise linear"),
        (lambda: nets.from_expression("max(a, b)"), "give other names as a list"),
        (lambda: nets.from_expression("2*|x|"), r"write abs\(a\)"),
        (lambda: nets.from_expression("x3", 2), "'x3' is not a variable"),
        (lambda: nets.from_expression("a + x1", ["a"]), "'x1' is not one of the inputs"),
        (lambda: nets.from_expression("x) + (1"), "expected an operator"),
        (lambda: nets.from_expression("x999999999"), "past the limit"),
        (lambda: nets.from_expression([]), "needs at least 1"),
    ],
)
def test_bad_input_names_its_cause(build, message):
    with pytest.raises(BadInput, match=message) as error:
        build()
    assert "\n" not in str(error.value)


@settings(max_examples=25, deadline=None)
@given(resnets(), st.data())
def test_a_resnet_is_combined_as_a_dense_network(network, data):
    x = data.draw(mixed.points(network.inputs))
    both = nets.stack(nets.compose(nets.identity(network.outputs), network), nets.identity(network.inputs))
    assert list(both(x)) == [*create_residual_evaluator(network)(*x), *x]
    assert (both.depth, nets.compose(network).width) == (network.depth, network.width * (2 * len(x) + 1))
