"""Cases small enough to compute by hand, one for each rule and each limit."""

from fractions import Fraction as F

import pytest

from exactnets import BadInput, Network
from exactnets.library.minwidth.definitions import substitution, width_one
from exactnets.library.minwidth.definitions.substitution import (
    bound_uniform_error,
    read_relu_like_activation,
    substitute_activation,
)
from exactnets.library.minwidth.lemma23 import statement as lemma23
from exactnets.library.minwidth.theorem2 import statement as theorem2
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.analysis import elementary, intervals, targets
from exactnets.trusted.analysis.targets import Target
from exactnets.trusted.networks.activation import RELU, parse_activation
from exactnets.trusted.syntax.tree import Name

NAMES, CUBE = ["x1", "x2"], [(F(0), F(1))] * 2
SELU = parse_activation({"name": "selu", "alpha": 5, "lam": 3}, "phi")
LEAKY = parse_activation({"name": "leaky_relu", "alpha": "1/2"}, "phi")


def build_scalar_chain(phi, *maps):
    return Network.from_arrays([[[w]] for w, _ in maps], [[b] for _, b in maps], phi)


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("x1*x2*2", 0, 2),
        ("(2*x1 - 1)*(2*x1 - 1)", 0, 1),
        ("(x1 + 1)*(x1 + 1)*(x2 + 2)", 2, 12),
        ("x1 - x1 + x2 - x2", 0, 0),
        ("abs(x1) - abs(x1) + 2", 1, 3),
        ("0*abs(x1 + 1) + 1", 1, 1),
        ("Piecewise((1, x1 >= 1/2 and x1 <= 1/2), (0, True))", 0, 1),
        ("Piecewise((1, x1 >= 1), (2, x1 < 1))", 1, 2),
        ("2^-2 + 3^2*x1 - 0^0", F(-3, 4), F(33, 4)),
        ("4^(1/2) + x1^x2 + (x2 + 1)^-1", F(5, 2), 4),
        ("min(x1, 1/2, 3) + max(x2, 1/4) - relu(x1 - 2)", F(1, 4), F(3, 2)),
        ("Piecewise((3*x1 - 3*x2 + 7, 2*x1 - 2*x2 > 1), (9, True))", F(17, 2), 10),
        ("Piecewise((x1 + x2, x1 > 1/2), (1, True))", F(1, 2), 2),
        ("Piecewise((1, x1 > 1), (2, x1 >= 1), (3, False), (4, True))", 2, 4),
        ("Piecewise((1, x1 < 0), (2, x1 <= 0), (4, true))", 2, 4),
        ("Piecewise((1, x1 = 1), (4, x1 != 1))", 1, 4),
        ("Piecewise((1, x1 = 2), (4, x1 != 2), (9, True))", 4, 4),
        ("Piecewise((1, x1 < 2 and x2 > 2), (2, not (x1 < 2 or x2 > 2)), (3, True))", 3, 3),
        ("Piecewise((1, 0 > 0), (2, 0 >= 0))", 2, 2),
        ("Piecewise((1, x1 <= 1/3), (2, x1 > 1/3))", 1, 2),
    ],
)
def test_exact_ranges(text, low, high):
    assert Target(text, NAMES).compute_bounds(CUBE) == (low, high)


@pytest.mark.parametrize(
    ("condition", "low", "high"),
    [
        ("x1 > 0", 1, 1),
        ("x2 >= 1", 0, 0),
        ("x1 = 1/2", 0, 0),
        ("0 >= 0", 1, 1),
        ("2*x1 > 1", 0, 1),
        ("x1 > -1", 1, 1),
        ("relu(x1 - 1/2) > 0", 0, 1),
        ("relu(x1 - 2) >= 0", 1, 1),
    ],
)
def test_null_sets(condition, low, high):
    assert Target(f"Piecewise((1, {condition}), (0, True))", NAMES).compute_bounds(
        CUBE, almost_everywhere=True
    ) == (
        low,
        high,
    )


def test_constants_and_names():
    for text, digits in (("pi", 31415), ("E", 27182)):
        low, high = Target(text, NAMES).compute_bounds(CUBE)
        assert digits <= low * 10**4 < high * 10**4 < digits + 2
    assert Target("x[2] + relu(x1[ 3 ])", ["x1[1]", "x1[2]", "x1[3]"]).reads == (1, 2)
    assert Target("Piecewise((1, x2 > 0 or False), (pi, True))", NAMES).reads == (1,)


def test_bisection_covers_the_box():
    assert Target("1/(x1^2 - x1 + 1) + x2", NAMES).compute_bounds(CUBE) == (F(2, 3), 5)
    assert Target("1/(x1^2 - x1 + 1/2 + x3)", [*NAMES, "x3"]).compute_bounds(CUBE + CUBE[:1])[0] > 0
    near = Target("Piecewise((1/x1, x1 > x2 + 1/2), (0, True))", NAMES)
    assert near.compute_bounds(CUBE)[1] >= 2


def test_empty_region_has_an_arbitrary_enclosure(monkeypatch):
    monkeypatch.setattr(targets, "_restrict_regions", lambda *given: [])
    assert Target("Piecewise((5, x1 > 0), (6, True))", NAMES).compute_bounds(CUBE) == (0, 0)


def test_many_regions_fall_back_to_the_box(monkeypatch):
    target = Target("Piecewise((x1, x1 < 1/4 or x1 < 1/2), (0, True))", NAMES)
    for most, high in ((2, F(1, 2)), (1, 1)):
        monkeypatch.setattr(targets, "_MAX_REGIONS", most)
        assert target.compute_bounds(CUBE) == (0, high)


@pytest.mark.parametrize(("limit", "needed"), [("MAX_BISECTIONS", 3), ("MAX_BOXES", 3)])
def test_bisection_limits(monkeypatch, limit, needed):
    """The divisor's plain enclosure is positive only from x2 <= 1/8 on, where bisection starts."""
    target = Target("1/(x2 + abs(x2) - abs(x2 + 0*abs(x2)) + 1/5)", NAMES)
    monkeypatch.setattr(targets, limit, needed)
    assert target.compute_bounds(CUBE)[0] > 0
    monkeypatch.setattr(targets, limit, needed - 1)
    with pytest.raises(BadInput, match="near x2 = 0"):
        target.compute_bounds(CUBE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/0", "bounded: the divisor"),
        ("1" * 100_001, "characters in a target"),
        ("1e99999*1e99999", "past the limit"),
        ("0*log(-1)", "log"),
        ("9^9^9", "larger than the limit"),
        ("piecewize(1)", "did you mean piecewise"),
        ("log(-1) - log(-1)", "log"),
        ("exp(2^9999)", "larger than the limit"),
        ("Piecewise((1, False))", "no branch"),
        ("Piecewise((1, True, 3))", "not a branch"),
        ("Piecewise(min(1, 2))", "not a branch"),
        ("Piecewise((1, x1))", "a comparison"),
        ("sin(1, 2)", "one argument"),
        ("sine(1)", "not a known function"),
        ("x", "not a variable"),
        ("1 < 2", "a number is expected"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_target_is_rejected(text, message):
    with pytest.raises(BadInput, match=message):
        Target(text, NAMES).compute_bounds(CUBE)


def test_a_box_has_a_side_for_each_name():
    with pytest.raises(BadInput, match="one side for each"):
        Target("x1", NAMES).compute_bounds(CUBE[:1])


def test_intervals():
    assert intervals.get_endpoints((1, 2, 3)) == (F(1, 3), F(2, 3))
    assert intervals.get_endpoints(intervals.raise_to_integer((2, 4, 1), -2, 9)) == (F(1, 16), F(1, 4))
    for x in (F(2, 5), F(5, 2)):
        low, high = intervals.get_endpoints(elementary.log(intervals.make_point_interval(x), 20))
        assert F("0.91629") < min(abs(low), abs(high)) < F("0.9163")


def test_series_continues_until_its_tail_is_bounded(monkeypatch):
    """A geometric series with the ratio 99/100, whose terms soon round to 0."""
    monkeypatch.setattr(elementary, "_GUARD_BITS", 0)
    low, high = intervals.get_endpoints(
        elementary._sum_series(99, 100, lambda k: (1, 1 if k < 900 else 2), 0)
    )
    assert low <= 99 <= high


def test_activation_substitution_weights(monkeypatch):
    original = build_scalar_chain("relu", (2, 1), (5, 7), (11, 13))
    assert substitute_activation(original, SELU, 4) == build_scalar_chain(
        SELU, (8, 4), (F(5, 3), 28), (F(11, 12), 13)
    )
    assert substitute_activation(original, LEAKY, 2) == build_scalar_chain(
        LEAKY, (2, 1), (1, 0), (5, 7), (1, 0), (11, 13)
    )
    monkeypatch.setattr(substitution, "MAX_ITERATED_DEPTH", 3)
    with pytest.raises(BadInput, match="4 is past the limit"):
        substitute_activation(original, LEAKY, 2)


def test_uniform_errors():
    softplus, gelu = (
        parse_activation({"name": "softplus", "alpha": 5}, "phi"),
        parse_activation("gelu", "phi"),
    )
    assert [bound_uniform_error(phi, 2) for phi in (SELU, softplus, gelu)] == [F(5, 2), F(1, 10), F(1, 2)]
    with pytest.raises(BadInput):
        bound_uniform_error(LEAKY, 2)
    with pytest.raises(BadInput, match="error of substituting"):
        substitution.bound_substitution_error(build_scalar_chain("relu", (2**17000, 0)), SELU, 1, CUBE[:1])
    assert (
        theorem2.bound_activation_error(build_scalar_chain("relu", (1, 0), (0, 0)), SELU, 1, CUBE[:1], 2) == 0
    )


@pytest.mark.parametrize(
    "given",
    [
        RELU,
        *[{"name": "leaky_relu", "alpha": a} for a in (0, 1)],
        {"name": "elu", "alpha": 0},
        {"name": "gelu", "lam": 1},
    ],
)
def test_activation_that_is_not_relu_like_is_rejected(given):
    with pytest.raises(BadInput):
        read_relu_like_activation(given, "phi")


def test_activations_as_text_and_exactly():
    assert (str(SELU), str(RELU)) == ("selu(alpha = 5, lam = 3)", "relu")
    assert build_scalar_chain({"name": "leaky_relu", "alpha": "-1/4"}, (1, 0), (1, 0))([-8]) == (2,)
    assert [build_scalar_chain(phi, (1, 0), (1, 0))([x]) for phi in (RELU, LEAKY) for x in (-8, 8)] == [
        (0,),
        (8,),
        (-4,),
        (8,),
    ]
    with pytest.raises(BadInput, match="no exact values"):
        build_scalar_chain(SELU, (1, 0), (1, 0))([1])


def list_failed_conditions(h, witness=None, **given):
    phi = to_json_value(h.activation)
    named = {"activation": phi} if isinstance(phi, str) else {"activation": phi.pop("name"), **phi}
    problem = lemma23.STATEMENT.build_problem(lemma23.STATEMENT.parse_parameters(named | given), h, witness)
    return [(c.is_necessary, c.point, c.found) for c in problem.conditions if not c.holds], problem.figures


def test_lemma23_at_its_boundaries():
    h, given = build_scalar_chain(LEAKY, (1, 0), (1, 0)), {"interval": [-2, 3], "eps": 1}
    for x in (-2, -3, 3):
        assert list_failed_conditions(h, {"point": x}, **given) == ([], {"error_bound": 1})
    assert list_failed_conditions(h, interval=[-1, 0], eps=5)[1] == {"error_bound": F(1, 2)}
    steep = build_scalar_chain(LEAKY, (1, 0), (3, 0))
    assert list_failed_conditions(steep, {"point": 9}, interval=[0, 1], eps=2)[0] == []
    for x in (2, 3):
        message = f"at x = {x}: a distance of at least {2 * x}"
        assert list_failed_conditions(steep, {"point": x}, interval=[2, 3], eps=2)[0] == [
            (True, (x,), message)
        ]
    assert list_failed_conditions(steep, interval=[2, 3], eps=2)[0] == [
        (True, (2,), "at x = 2: a distance of at least 4")
    ]


def test_lemma23_stuck_points():
    def list_stuck_points(h, s, low=-1, eps=1):
        return [
            point
            for _, point, found in list_failed_conditions(h, {"stuck": s}, interval=[low, 0], eps=eps)[0]
            if "every n" in found
        ]

    for name in ("elu", "selu"):
        phi = parse_activation({"name": name, "alpha": 2}, "phi")
        h = lemma23.build_iterate(phi, 2)
        assert list_stuck_points(h, -1) == [(-1,)] and h.depth == 2
        assert (
            not list_stuck_points(h, -2, low=-2)
            and not list_stuck_points(h, -1, low="-1/2", eps="1/9")
            and not list_stuck_points(h, -1, eps=2)
        )
        assert not list_stuck_points(build_scalar_chain(phi, (1, 0), (2, 0)), -1)
    assert not lemma23.is_stuck(parse_activation({"name": "leaky_relu", "alpha": 2}, "phi"), F(-1), F(1), 64)


def test_lemma23_limits():
    h = build_scalar_chain("gelu", (1, 0), (1, 0))
    with pytest.raises(BadInput, match="bits in a point"):
        list_failed_conditions(h, {"point": F(1, 2**4096)})
    assert list_failed_conditions(h, {"point": F(1, 2**4095)}, interval=[0, 0])[0] == []
    with pytest.raises(BadInput, match="cannot be enclosed"):
        list_failed_conditions(build_scalar_chain("gelu", (2**17000, 0), (1, 0)))
    assert lemma23.choose_precision((F(-8), F(1)), F(1, 4)) == 71
    assert [lemma23.get_bisection_limit(lemma23.build_iterate(SELU, n)) for n in (1, 98)] == [6000, 2020]


def test_a_neuron_whose_argument_touches_0_keeps_its_slope():
    h = build_scalar_chain(LEAKY, (1, 0), (1, 0))
    assert width_one.enclose_relu_distance(h, F(0), F(3), 20) == (0, 0)
    assert width_one.enclose_relu_distance(build_scalar_chain(LEAKY, (-1, 0), (-2, 0)), F(0), F(3), 20) == (
        0,
        0,
    )
    assert substitution.bound_substitution_error(
        build_scalar_chain("relu", (1, 0), (1, 0)), LEAKY, 1, [(F(-8), F(1))]
    ).errors == (4,)
    assert RELU.is_piecewise_linear and to_json_value(RELU) == "relu"


def test_piecewise_is_bisected_along_condition_and_branch_variables():
    assert Target("Piecewise((log(x1), x1 > x2^2 - x2 + 1/2), (0, True))", NAMES).compute_bounds(CUBE)[1] == 0
    thin = [(F(1, 2), F(1, 2)), (F(1), F(3))]
    assert Target("1/(x2^2 - x2 + x1)", NAMES).compute_bounds(thin)[0] > 0


def test_the_printed_form_of_selu():
    assert lemma23.build_iterate(SELU, 2) == build_scalar_chain(SELU, (1, 0), (F(1, 3), 0), (F(1, 3), 0))
    mild = parse_activation({"name": "selu", "alpha": "1/2", "lam": 9}, "phi")
    assert not lemma23.is_stuck(mild, F(-1), F(1, 9), 64)


def test_lemma23_side_conditions(monkeypatch):
    h = build_scalar_chain("silu", (1, 0), (1, 0))
    monkeypatch.setattr(lemma23, "MAX_BISECTIONS", 0)
    assert [decisive for decisive, _, _ in list_failed_conditions(h, eps="1/3")[0]] == [False]
    assert list_failed_conditions(build_scalar_chain(LEAKY, (1, 0), (1, 1)), interval=[0, 1], eps=1)[0] == []
    assert (
        list_failed_conditions(
            build_scalar_chain(LEAKY, (1, 0), (2, 0)), {"point": 1}, interval=[0, 2], eps=1
        )[0][0][0]
        is False
    )
    assert list_failed_conditions(
        build_scalar_chain(LEAKY, (1, 0), (1, 0)), {"point": -4}, interval=[-4, 0], eps=1
    )[0][0][1] == (-4,)
    monkeypatch.setattr(lemma23, "enclose_relu_distance", lambda *given: (F(0), F(9)))
    assert list_failed_conditions(h, {"point": 0}, interval=[0, 0])[0] == []
    wide = Network.from_arrays([[[1], [0]], [[1, 0]]], [[0, 0], [0]], "silu")
    assert list_failed_conditions(wide)[0] == [(True, None, "width 2")]
    for network, given in (
        (build_scalar_chain("silu", (1, 0)), {}),
        (h, {"eps": "1e-400"}),
        (build_scalar_chain(SELU, (1, 0), (1, 0)), {"lam": 2}),
    ):
        with pytest.raises(BadInput):
            list_failed_conditions(network, **given)
    with pytest.raises(BadInput, match="gelu has no parameter lam"):
        lemma23.create_activation("gelu", None, F(1))
    assert lemma23.STATEMENT.parse_parameters({"activation": "elu"})["alpha"] == 1


def test_bisection_limit_is_per_axis_and_skips_degenerate_axes(monkeypatch):
    target = Target("1/(x1^2 - x1 + x2^2 - x2 + 1)", NAMES)
    monkeypatch.setattr(targets, "MAX_BISECTIONS", 3)
    assert target.compute_bounds(CUBE)[0] > 0
    monkeypatch.setattr(targets, "MAX_BOXES", 1)
    assert target.compute_bounds([(F(0), F(0)), (F(0), F(1))])[0] > 0


def test_theorem2_side_conditions():
    def build_theorem2_problem(original, size):
        g = Network.from_arrays([[[0]] * size, [[0] * size]], [[0] * size, [0]], "gelu")
        cells = {"cells": {"axes": [[[0, 1]]]}, "outputs": [[0]], "range": [[0, 0]], "parts": 1}
        given = theorem2.STATEMENT.parse_parameters({"targets": "0", "activation": "gelu", "narrow": None})
        return theorem2.STATEMENT.build_problem(
            given, g, {"original": original, "n": 1, "approximation": cells}
        )

    problem = build_theorem2_problem(build_scalar_chain("relu", (0, 0), (0, 0)), 3)
    assert problem.conditions[0][:3] == ("width at most 2", False, "width 3")
    assert "n = 1" in problem.notes[-1]
    with pytest.raises(BadInput, match="^witness.original must map R"):
        build_theorem2_problem(Network.from_arrays([[[1, 1]]], [[0]]), 1)
    with pytest.raises(BadInput, match="^witness.original must be"):
        build_theorem2_problem(build_scalar_chain("gelu", (0, 0), (0, 0)), 1)


def test_given_tree_overrides_the_text():
    assert Target("x[t]", NAMES, tree=Name("x2")).reads == (1,)
