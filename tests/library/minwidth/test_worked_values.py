"""Small cases whose exact figures can be worked out on paper."""

from fractions import Fraction

import pytest

from exactnets import BadInput, Network, check_lemma
from exactnets.library.minwidth.definitions.narrow_networks import format_vector
from exactnets.library.minwidth.lemma8.statement import bound_slope_sensitivity
from exactnets.library.minwidth.theorem1.statement import certify_lower_bound
from exactnets.library.resnet.D.statement import STATEMENT, compute_edge_forms, compute_squared_norm
from exactnets.trusted.networks.activation import parse_activation
from exactnets.trusted.specification.problem import Problem
from tests.library.minwidth.networks import build_chain
from tests.support.dense import HAT, build_dense
from tests.support.narrow import describe_leaky_relu, get_layers

HALF = Fraction(1, 2)


@pytest.mark.parametrize(
    ("network", "distance"),
    [
        (build_chain((1, 0), (1, 0)), "1/2"),
        (build_chain((-3, 1), (1, 0)), "1/2"),
        (build_chain((1, 0), (2, 0)), "13/18"),
        (build_chain((-2, 1), (1, 0), (1, 0)), "19/36"),
        (build_chain((-2, 1), (-1, "1/2"), (1, 0)), "53/144"),
        (build_chain((-2, 1), (-1, "3/4"), (-4, 2), (1, 0)), "59/72"),
        (build_chain((0, 0), (1, 0)), "1/3"),
        (build_chain((-2, 1), (-1, "-1/2"), (1, 0)), "1/3"),
        (build_chain((-2, 1), (1, "1/2"), (1, 0)), "25/36"),
        (build_chain((-2, 1), (-4, 1), (1, 0)), "7/16"),
        (build_chain((-2, 1), (-4, 0), (1, 0)), "1/3"),
    ],
)
def test_the_distance_of_lemma22(network, distance):
    assert check_lemma("lemma22", network=network).figures["distance"] == Fraction(distance)


@pytest.mark.parametrize(
    ("w", "expected_verdicts"), [(0, [True, True]), (HALF, [True, False]), (-HALF, [False, True])]
)
def test_only_a_constant_network_is_monotone_in_both_directions(w, expected_verdicts):
    witnesses = [{"monotone": direction} for direction in ("increasing", "decreasing")]
    assert [
        bool(check_lemma("lemma22", network=build_chain((w, 0), (1, 0)), witness=v)) for v in witnesses
    ] == expected_verdicts


@pytest.mark.parametrize("normal", [[0, 0], [1, 1]])
def test_a_wrong_normal_shows_nothing(normal):
    assert not check_lemma(
        "lemma21", network=build_dense(([[1]], [0]), ([[1], [2]], [0, 0])), witness={"normal": normal}
    )


def test_theorem3_measures_from_the_target():
    network = build_dense(([[0]], [0]), ([[0], [0]], [0, 3]))
    result = check_lemma("theorem3", network=network, witness={"point": [1]})
    assert result.figures["error"] == 2 and "in D2" in result.notes[0]


@pytest.mark.parametrize(
    ("network", "alpha", "expected"),
    [
        (build_chain((-1, 0), (3, 0)), HALF, 3),
        (build_chain((-1, 0), (3, 0), (1, 0)), HALF, 3),
        (build_chain((-1, 0), (3, 0), (1, 0)), Fraction(2), 6),
        (build_chain((HALF, 0), (-1, 0), (1, 0)), HALF, HALF),
        (build_chain((-1, 0), (1, 0), (1, 0), activation=describe_leaky_relu(HALF)), HALF, Fraction(3, 2)),
    ],
)
def test_slope_sensitivity_of_lemma8(network, alpha, expected):
    assert bound_slope_sensitivity(network, alpha) == expected


@pytest.mark.parametrize("w", [Fraction(1, 3**60), Fraction(3**60, 7), Fraction(3**60, 5**40)])
def test_large_rationals_are_rounded_up_tightly(w):
    assert w < bound_slope_sensitivity(build_chain((-w, 0), (1, 0)), HALF) < w * (1 + Fraction(1, 2**60))


def test_bound_with_too_many_bits_is_rejected():
    assert (
        bound_slope_sensitivity(build_chain(("-2^150000", 0), (1, 0)), HALF).numerator.bit_length() == 150001
    )
    with pytest.raises(BadInput, match="bits in a bound on a neuron: 170,000 is past the limit of 166,666$"):
        bound_slope_sensitivity(build_chain(("-2^170000", 0), (1, 0)), HALF)


def test_lemma8_reports_its_slope():
    assert check_lemma("lemma8").figures == {"error_bound": Fraction(1, 1024), "alpha": Fraction(1, 2048)}


def test_lemma9_names_the_activations_that_it_takes():
    with pytest.raises(BadInput, match="relu or leaky_relu"):
        check_lemma("lemma9", network=build_chain((1, 0), (1, 0), activation="elu"))


def test_the_lower_half_checks_its_input_also_where_there_is_no_bound():
    gelu = parse_activation("gelu", "activation")
    with pytest.raises(BadInput, match="not narrow"):
        certify_lower_bound(
            Problem(None, None), build_dense(*get_layers(HAT), activation="gelu"), {}, 1, 1, gelu
        )
    with pytest.raises(BadInput, match="unknown key"):
        certify_lower_bound(
            Problem(None, None), build_chain((1, 0), (1, 0), activation="gelu"), {"a": 1}, 1, 1, gelu
        )


def test_the_lower_half_reports_its_bound():
    problem, network = Problem(None, None), build_chain((1, 0), (1, 0))
    certify_lower_bound(problem, network, {"monotone": "increasing"}, 1, 1, network.activation)
    assert problem.figures == {"lower_bound": Fraction(1, 3)}


def test_long_vector_is_truncated():
    assert format_vector([1] * 12).endswith(" 1)") and format_vector([1] * 13).endswith(" 1, ...)")


def test_the_geometry_of_section_d():
    assert compute_squared_norm((3, 4)) == 25
    assert compute_edge_forms([(2, 3), (7, 5), (11, 17)], [1, 9]) == [32, 88, -68]


@pytest.mark.parametrize(
    ("value", "point", "verdict"),
    [
        (0, [1, 0], "refuted"),
        (0, [1, HALF], "unknown"),
        (0, [2, 0], "unknown"),
        (HALF, [1, 0], "unknown"),
        (HALF, [2, 0], "refuted"),
        (HALF, ["3/2", 1], "unknown"),
    ],
)
def test_d_is_refuted_only_at_a_misclassified_point(value, point, verdict):
    result = check_lemma("D")
    constant = result.network.to_json() | {"output": {"weight": [[0, 0]], "bias": [value]}}
    witness = result.certificate.data["witness"] | {"point": point}
    assert check_lemma("D", network=constant, witness=witness).verdict == verdict


def build_section_d_problem(**changes):
    """Section D of the ResNet that is 0 everywhere, beside the dense network relu(x1)."""
    block, output = {"u": [0, 0], "b": 0, "v": [0, 0]}, {"weight": [[0, 0]], "bias": [0]}
    zero = {"format": "exactnets.network/1", "kind": "resnet", "blocks": [block], "output": output}
    witness = {
        "polygon": [[1, 0]],
        "point": [2, 0],
        "dense": build_dense(([[1, 0]], [0]), ([[1]], [0])),
        "positive_set": {"box": [[1, 2], [0, 1]], "ray": [1, 0]},
    }
    return STATEMENT.build_problem({}, Network.from_json(zero), witness | changes)


def test_the_parts_of_section_d():
    problem = build_section_d_problem()
    assert all(condition.holds for condition in problem.conditions)
    assert list(problem.forms) == ["x1", "x2", "y", "z1", "z2", "t", "f"]
    assert problem.figures == {"measure": "infinite", "box": ((1, 2), (0, 1)), "ray": (1, 0)}
    (everywhere,) = problem.claims[1].sequent.premises  # a path of one point winds round nothing
    assert everywhere.is_satisfied([1])
    assert [c.name for c in build_section_d_problem(polygon=[[1, HALF]]).conditions if not c.holds] == [
        "corners in the unit disc"
    ]
    with pytest.raises(BadInput, match="witness.point has 1"):
        build_section_d_problem(point=[1])


def test_normal_of_the_wrong_length_is_rejected():
    with pytest.raises(BadInput, match="one for each output$"):
        check_lemma(
            "lemma21", network=build_dense(([[1]], [0]), ([[1], [2]], [0, 0])), witness={"normal": [1]}
        )
