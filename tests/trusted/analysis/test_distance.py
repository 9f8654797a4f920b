"""Taylor models enclose their functions at every point, and bound their integrals."""

from fractions import Fraction as F

import pytest
import sympy
from flint import ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets.trusted.analysis.distance import Distance
from exactnets.trusted.analysis.intervals import get_endpoints, make_point_interval
from exactnets.trusted.analysis.subdomains import (
    Subdomain,
    TaylorModel,
    combine_models,
    make_box_subdomain,
    make_exact_model,
)
from exactnets.trusted.analysis.taylor_models import SECOND_DERIVATIVES, enclose_second_derivative
from exactnets.trusted.networks.activation import RELU_LIKE
from tests.second.error_bounds import compile_formula, compile_network, make_constant, to_ball
from tests.support.dense import build_dense, rationals

SMOOTH = [name for name in RELU_LIKE if name != "leaky_relu"] + ["tanh", "sigmoid"]
TARGETS = [
    "sin(5*x1)*x2",
    "exp(x1*x2)",
    "cos(x1 - x2)^3",
    "sqrt(abs(x1))",
    "log(3 + x1)/(3 - x2)",
    "erf(x1*x1)",
]
TARGETS += ["min(x1, x2^2)", "max(tanh(x1), x2)", "(3 + x1)^x2", "(2 + x1)^pi", "floor(3*x1) + step(x2)"]
TARGETS += ["step(x1*x2)*x1", "relu(x1*x2 - 1/9)", "pi*x1*x1*x2", "0*exp(x1) + x2"]
SIZES = st.sampled_from([F(1), F(1, 8), F(1, 1000), F(1, 10**25), F(0)])
ZERO = build_dense(([[0, 0]], [0]))
x = sympy.Symbol("x", real=True)


@pytest.fixture(autouse=True)
def set_reference_precision(monkeypatch):
    monkeypatch.setattr(ctx, "prec", 600)


@st.composite
def draw_subdomains(draw, triangles=True):
    """Draw a box or a triangle in [-2, 2]^2, with the local coordinates of some of its points."""
    centre, size = [draw(rationals(-1, 1)) for _ in "12"], draw(SIZES)
    if not (triangles and draw(st.booleans())):
        subdomain = make_box_subdomain(tuple((c - size, c + size / 3) for c in centre), False)
        return subdomain, [(s, t) if size else () for s in (-1, 0, F(1, 3), 1) for t in (-1, F(1, 5), 1)]
    known = [make_exact_model(F(0), [c + size * draw(rationals(-1, 1)) for _ in "123"]) for c in centre]
    weights = [(F(i, 4), F(j, 4), F(4 - i - j, 4)) for i in range(5) for j in range(5 - i)]
    return Subdomain([*known, TaylorModel(0, 0, 1, [0, 0, 0])], F(1), False, [0, 0, 0]), weights


def evaluate_model(model, t):
    shift = sum(slope * u for slope, u in zip(model.slopes, t, strict=False))
    return F(model.low + shift) / model.denominator, F(model.high + shift) / model.denominator


def assert_encloses(model, subdomain, coordinates, expected):
    for t in coordinates:
        value = expected([make_constant(evaluate_model(z, t)[0]) for z in subdomain.models[:2]]).value
        low, high = map(to_ball, evaluate_model(model, t))
        assert value.is_finite() and not (value < low or value > high), t


@pytest.mark.parametrize("text", TARGETS)
@settings(max_examples=12)
@given(draw_subdomains())
def test_model_encloses_its_target(text, sample):
    (error,), f = (
        Distance(ZERO, [text], ((F(-2), F(2)),) * 2, 1, None).model_errors(sample[0]),
        compile_formula(text),
    )
    assert_encloses(error, *sample, lambda x: -f({"x1": x[0], "x2": x[1]}))


@settings(max_examples=30)
@given(draw_subdomains())
def test_model_encloses_each_branch(sample):
    text = "Piecewise((x1*x2, x1 < 0 and x2 != 0), (x2 + 1, x1 <= x2 or x1 == 1), (-x1, True))"
    (error,) = Distance(ZERO, [text], ((F(-2), F(2)),) * 2, None, None).model_errors(sample[0])
    for t in sample[1]:
        u, v = (evaluate_model(z, t)[0] for z in sample[0].models[:2])
        value = u * v if u < 0 and v != 0 else v + 1 if u <= v or u == 1 else -u
        assert evaluate_model(error, t)[0] <= -value <= evaluate_model(error, t)[1]


@pytest.mark.parametrize("name", [*SMOOTH, "relu", "leaky_relu", "step", "floor"])
@settings(max_examples=10)
@given(
    st.lists(rationals(-3, 3), min_size=12, max_size=12),
    st.sampled_from([1, 1, 40]),
    draw_subdomains(triangles=False),
    st.booleans(),
)
def test_model_encloses_its_network(name, w, scale, sample, has_custom_alpha):
    phi = (
        {"name": name, "alpha": "5/2"}
        if has_custom_alpha and name in ("softplus", "elu", "celu", "leaky_relu")
        else name
    )
    first = [[scale * c for c in row] for row in (w[0:2], w[2:4])]
    network = build_dense((first, w[4:6]), ([w[6:8]], w[8:9]), ([w[9:10]], w[10:11]), activation=phi)
    (y,) = Distance(network, ["0"], ((F(-2), F(2)),) * 2, 1, None).model_outputs(sample[0])
    run = compile_network(network.to_json())
    assert_encloses(y, *sample, lambda x: run(x)[0])


@pytest.mark.parametrize("name", SECOND_DERIVATIVES)
def test_second_derivatives_agree_with_sympy(name):
    a, s, exp = sympy.Rational(3, 2), sympy.Rational(5, 4), sympy.exp
    f = {
        "sigmoid": 1 / (1 + exp(-x)),
        "softplus": sympy.log(1 + exp(a * x)) / a,
        "gelu": x * (1 + sympy.erf(x / sympy.sqrt(2))) / 2,
        "silu": x / (1 + exp(-x)),
        "mish": x * sympy.tanh(sympy.log(1 + exp(x))),
        "celu": sympy.Piecewise((a * (exp(x / a) - 1), x < 0), (x, True)),
        **dict.fromkeys(["elu", "selu"], s * sympy.Piecewise((a * (exp(x) - 1), x < 0), (x, True))),
    }.get(name) or getattr(sympy, name)(x)
    for z in (F(-9, 4), F(-1, 2), F(3, 4), F(2)):
        low, high = get_endpoints(
            enclose_second_derivative(
                name, make_point_interval(z), make_point_interval(F(a)), make_point_interval(F(s))
            )
        )
        expected = F(str(f.diff(x, 2).subs(x, sympy.Rational(z)).evalf(50)))
        assert low - F(1, 10**45) <= expected <= high + F(1, 10**45) and high - low < F(1, 10**15)


@pytest.mark.parametrize("name", SMOOTH)
def test_remainder_is_of_second_order(name):
    network = build_dense(([[1], [-2]], ["1/5", 0]), ([[1, 1]], [-2]), ([[3]], [0]), activation=name)
    distance = Distance(network, ["sin(3*x)*x"], ((F(0), F(1)),), 1, None)
    errors = [
        distance.model_errors(make_box_subdomain(((F(1, 3) - h, F(1, 3) + h),), True))[0]
        for h in (F(1, 500), F(1, 1000))
    ]
    wide, narrow = (F(error.high - error.low, error.denominator) for error in errors)
    assert 3.8 < wide / narrow < 4.3


@given(
    st.lists(st.integers(-(10**60), 10**60), min_size=4, max_size=4),
    st.integers(1, 10**60),
    st.integers(-9, 9),
)
def test_model_rounding_is_outward(numbers, d, factor):
    model = TaylorModel(*sorted(numbers[:2]), d, numbers[2:])
    actual = combine_models([(factor, model)], 7, (1, 2, 3))
    for t in [(1, 1), (1, -1), (-1, 1), (-1, -1)]:
        low, high = sorted(end * factor / 7 for end in evaluate_model(model, t))
        assert (
            evaluate_model(actual, t)[0] <= low + F(1, 3) and high + F(2, 3) <= evaluate_model(actual, t)[1]
        )


@pytest.mark.parametrize("p", [1, 2, 3])
@given(rationals(), rationals(), rationals(0, 1), st.sampled_from([-1, 0, 1]), st.booleans())
def test_integral_bounds_cover_each_function_in_the_model(p, a, b, r, side, is_box):
    """The model runs from a to b on a segment, with remainder [-r, r]. `side` selects a function in it."""

    def compute_mean(u, v):  # of relu(z)^p, from u to v
        return (
            max(u, 0) ** p if u == v else (max(v, 0) ** (p + 1) - max(u, 0) ** (p + 1)) / F(v - u) / (p + 1)
        )

    subdomain = Subdomain([], F(3), True, () if is_box else (0, 0))
    line = make_exact_model((a + b) / 2, [(b - a) / 2]) if is_box else make_exact_model(F(0), [a, b])
    error = combine_models([(1, line)], 1, (-r.numerator, r.numerator, r.denominator))
    low, high = Distance(ZERO, ["0"], ((F(0), F(1)),) * 2, p, None).bound_error(subdomain, [error])
    share = abs(a) / abs(b - a) if a * b < 0 else F(1)
    pieces = [(share, abs(a), 0 if a * b < 0 else abs(b)), (1 - share, 0, abs(b))]
    expected = 3 * sum(length * compute_mean(u + side * r, v + side * r) for length, u, v in pieces)
    assert low <= expected <= high
    assert r or p != 2 or high - low <= expected / 10**11


@pytest.mark.parametrize("name", SMOOTH)
@pytest.mark.parametrize("side", [(F(-1, 100), F(1, 100)), (F(0), F(3)), (F(-50), F(70)), (F(20), F(90))])
def test_neuron_model_near_zero_and_in_the_tails(name, side):
    network, subdomain = (
        build_dense(([[1]], [0]), ([[1]], [0]), activation=name),
        make_box_subdomain((side,), False),
    )
    (y,) = Distance(network, ["0"], (side,), 1, None).model_outputs(subdomain)
    run = compile_network(network.to_json())
    assert_encloses(y, subdomain, [(F(k, 6),) for k in range(-6, 7)], lambda x: run(x)[0])


def test_upper_bound_is_unattained_only_on_an_open_facet_or_a_null_set():
    rising, level = TaylorModel(0, 0, 1, [0, 1]), TaylorModel(0, 0, 1, [1, 1])
    segment = Subdomain([rising], F(1), False, [0, 1])  # [0, 1)
    assert [half.is_below_upper_bound(rising) for half in (segment, *segment.bisect_edge(0, 1))] == [
        True,
        False,
        True,
    ]
    closed = segment._replace(open_facets=[0, 0])
    assert not closed.is_below_upper_bound(rising) and closed._replace(
        almost_everywhere=True
    ).is_below_upper_bound(rising)
    assert not segment._replace(almost_everywhere=True).is_below_upper_bound(level)
    for almost in (False, True):
        box = make_box_subdomain(((F(0), F(1)),), almost)
        assert box.is_below_upper_bound(box.models[0]) == almost and not box.is_below_upper_bound(
            TaylorModel(0, 1, 1, [0])
        )
