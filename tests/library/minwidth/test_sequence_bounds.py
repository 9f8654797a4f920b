"""The error bounds of Theorems 24 to 26, on networks small enough to work out on paper."""

from fractions import Fraction

import pytest

from exactnets import BadInput, check_lemma
from exactnets.library.minwidth.definitions.sequence_substitution import (
    bound_recurrent_substitution_error,
    substitute_recurrent_activation,
)
from exactnets.library.minwidth.theorem24.statement import bound_activation_error, create_parameters
from exactnets.trusted.checker import registry
from exactnets.trusted.networks.activation import parse_activation
from tests.support.recurrent import (
    build_recurrent,
    create_evaluator,
    describe_bidirectional_cell,
    describe_cell,
)

ZERO_CELL = describe_cell([[0]], [0], [[1]])
WITNESS = {
    "cells": {"axes": [[[0, 1]]]},
    "drives": [[0]],
    "outputs": [[[0]], [[0]]],
    "range": [[-3, 3]],
    "parts": [1, 1],
}
ELU = parse_activation("elu", "phi")
LEAKY = parse_activation({"name": "leaky_relu", "alpha": "1/2"}, "phi")
BOX = ((Fraction(-1), Fraction(2)),)


def check_zero_network(kind="rnn", **witness):
    """Check the network 0 against the target x on [0, 2], with one cell [0, 1], in L^1."""
    network = build_recurrent(ZERO_CELL, output=([[0]], [0]), kind=kind)
    given = {"targets": "x", "box": [[0, 2]], "T": 2, "p": 1, "eps": 99, "witness": WITNESS | witness}
    if kind == "rnn":
        return check_lemma("theorem24", network=network, narrow=None, **given)
    return check_lemma("theorem26", network=network, **given)


def test_bound_counts_the_gaps_of_every_visible_token():
    # The error is at most 1 on the cell, and 2 + 3 off it. The domain has measure 4.
    first, both = 2 * 1 + 2 * 5, 1 * 1 + 3 * 5
    assert (
        check_zero_network().error_bound == first + both
        and check_zero_network("brnn").error_bound == 2 * both
    )
    assert check_zero_network(parts=[2, 1]).error_bound == first - Fraction(1, 2) + both
    assert check_zero_network().figures.items() >= {"cells": 1, "entries": 2}.items()
    assert list(check_zero_network().query.problem.forms) == ["x", "h", "y", "drive1"]


def test_gaps_wider_than_the_domain_do_not_cancel():
    cells = {"cuts": [{"a": [1], "b": -3, "gap": 4, "box": [[0, 2]]}]}
    assert check_zero_network("brnn", cells=cells).error_bound == 2 * 4 * 5


def test_jump_on_a_cell_boundary_adds_no_error():
    result = check_lemma("theorem26", targets="Piecewise((1, x[1] >= 1), (0, True))", T=1, eps="1e-6")
    assert (result.error_bound, result.figures["cells"]) == (0, 1)


@pytest.mark.parametrize(
    ("witness", "message"),
    [
        ({"extra": 1}, " witness has the unknown key"),
        ({"cells": {}}, " witness.cells needs"),
        ({"drives": 0}, " witness.drives must be a list"),
        ({"drives": [[0], [0]]}, " witness.drives has 2"),
        ({"drives": [[0, 0]]}, r" witness.drives\[0\] has 2"),
        ({"range": 0}, " witness.range must be a list"),
        ({"range": [[0, 1]] * 2}, " witness.range has 2"),
        ({"outputs": 0}, " witness.outputs must be a list"),
        ({"outputs": [[[0]]]}, " witness.outputs has 1"),
        ({"outputs": [[[0]], [[0], [0]]]}, r" witness.outputs\[1\] has 2"),
        ({"outputs": [[[0]], [[0, 0]]]}, r" witness.outputs\[1\]\[0\] has 2"),
        ({"parts": [1]}, " witness.parts has 1"),
        ({"parts": [0, 1]}, r" witness.parts\[0\] must be an integer of at least 1"),
        ({"parts": [1, 1500]}, "parts of words at token 2: 2,250,000"),
        ({"cells": {"axes": [[[0, 1]] * 400]}, "drives": [[0]] * 400}, "entries in the table: 160,400"),
    ],
)
def test_a_malformed_witness_is_named(witness, message):
    with pytest.raises(BadInput, match=message):
        check_zero_network(**witness)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"box": [[0, 1]] * 65}, "^inputs: 65"),
        ({"dx": 2, "box": [[0, 1]]}, "^box has 1"),
        ({"dy": 2, "targets": "x"}, "^targets has 1"),
        ({"eps": "1e-1000", "p": 1000}, "digits in a power"),
        ({"T": 256, "dx": 16, "dy": 2}, "2,097,152 is past the limit"),
        ({"targets": ["x1", "x2[2]"], "T": 2}, r"^target 2 at t = 1 looks ahead to x2\[2\]"),
        ({"targets": "x1[1] + x1[2]", "dx": 2}, r"looks ahead to x1\[2\]"),
        ({"targets": "1/x"}, "cannot be shown defined"),
    ],
)
def test_the_hypotheses_are_checked_first(parameters, message):
    with pytest.raises(BadInput, match=message):
        registry.load_statement("minwidth.theorem24").parse_parameters(parameters)


@pytest.mark.parametrize(
    ("given", "outputs", "eps"), [({}, 1, "1/4"), ({"T": 1}, 1, "1/4"), ({"dy": 3, "T": 5}, 3, "3/4")]
)
def test_defaults_match_the_given_parameters(given, outputs, eps):
    parameters = (
        registry.load_statement("minwidth.theorem26")
        ._replace(parameters=create_parameters("x"), check_hypotheses=None)
        .parse_parameters(given)
    )
    assert (len(parameters["targets"]), parameters["eps"]) == (outputs, Fraction(eps))


def test_substitution_error_grows_with_each_token_and_direction():
    # Each ELU adds 1/8. The drive is off by 2/8, and the state then by 3/8, 9/8 and 21/8.
    first = describe_cell([[1]], [0])
    doubling = describe_cell([[2]], [0], [[2]])
    rnn = build_recurrent(first, doubling, output=([[3]], [0]))
    assert bound_recurrent_substitution_error(rnn, ELU, 8, BOX, 3) == (Fraction(63, 8),)
    assert bound_activation_error(rnn, ELU, 8, BOX, 2, 1) == 2 * 9 * Fraction(27, 8)
    brnn = build_recurrent(
        first,
        describe_bidirectional_cell(doubling, describe_cell([[4]], [0], [[1]]), [[1]], [[-2]]),
        kind="brnn",
    )
    assert bound_recurrent_substitution_error(brnn, ELU, 8, BOX, 3) == (Fraction(21 + 2 * 15, 8),)


def test_one_leaky_relu_is_exact_only_where_the_argument_is_not_negative():
    assert bound_recurrent_substitution_error(
        build_recurrent(describe_cell([[1]], [1], [[1]])), LEAKY, 3, BOX, 2
    ) == (0,)
    assert bound_recurrent_substitution_error(
        build_recurrent(describe_cell([[1]], [0], [[1]])), LEAKY, 3, BOX, 2
    ) == (1,)
    # The states reach 6, so the next neuron's argument falls to -6, and three Leaky-ReLUs leave an eighth.
    assert bound_recurrent_substitution_error(
        build_recurrent(describe_cell([[1]], [1], [[1]]), describe_cell([[-1]], [0])), LEAKY, 3, BOX, 2
    ) == (0.75,)


def test_a_positive_network_keeps_its_values_under_selu():
    forward = describe_cell([[1], [2]], [1, 2], [[1, 2], [0, 3]])
    backward = describe_cell([[3], [1]], [0, 1], [[2, 0], [1, 1]])
    pair = describe_bidirectional_cell(forward, backward, [[1, 2], [3, 4]], [[5, 0], [1, 1]])
    original = build_recurrent(describe_cell([[2]], [1]), pair, describe_cell([[1, 2]], [3]), kind="brnn")
    changed = substitute_recurrent_activation(
        original, parse_activation({"name": "selu", "lam": 3}, "phi"), 4
    )
    assert create_evaluator(changed, lambda z: 3 * z)([[1], [2], [5]]) == original([1, 2, 5])


def test_the_original_has_one_recurrent_cell():
    idle = describe_cell([[1]], [0])
    for cells in (
        [ZERO_CELL, ZERO_CELL],
        [describe_bidirectional_cell(idle, idle), ZERO_CELL],
        [ZERO_CELL, describe_bidirectional_cell(idle, idle)],
    ):
        with pytest.raises(BadInput, match="only one cell"):
            substitute_recurrent_activation(build_recurrent(*cells, kind="brnn"), ELU, 2)


def test_the_activation_is_the_one_that_the_statement_names():
    reference = check_lemma("theorem25", activation="elu", T=1, narrow=None)
    given = {
        "network": reference.network,
        "witness": reference.certificate.data["witness"],
        "T": 1,
        "narrow": None,
    }
    with pytest.raises(BadInput, match=r"must be elu\(alpha = 2\)"):
        check_lemma("theorem25", activation={"name": "elu", "alpha": 2}, **given)


def check_theorem26(network, witness=WITNESS, **parameters):
    given = {"targets": "x1", "box": [[0, 2]], "T": 2, "p": 1, "eps": 99} | parameters
    return check_lemma("theorem26", network=network, witness=witness, **given)


def test_the_width_and_the_single_recurrent_cell_are_checked():
    wide = build_recurrent(
        describe_cell([[0]] * 3, [0] * 3), describe_cell([[0] * 3], [0], [[1]]), kind="brnn"
    )
    assert check_theorem26(wide).reasons == ("expected width at most 2; found width 3",)
    twice = check_theorem26(build_recurrent(ZERO_CELL, ZERO_CELL, output=([[0]], [0]), kind="brnn"))
    assert twice.verdict == "unknown" and "some in cell 2" in twice.reasons[-1]


def test_the_change_of_activation_is_added_to_the_bound():
    # Each ELU adds 1/8: two steps of the recurrent cell, and the two cells that follow it.
    original = build_recurrent(
        describe_cell([[0]], [0]),
        describe_cell([[0]], [0], [[1]]),
        describe_cell([[-1]], [1]),
        describe_cell([[-1]], [1]),
        kind="brnn",
    )
    witness = WITNESS | {"original": original, "n": 8}
    result = check_theorem26(substitute_recurrent_activation(original, ELU, 8), witness, activation="elu")
    assert result.error_bound == check_zero_network("brnn").error_bound + 2 * 4 * Fraction(4, 8)


def test_parts_are_counted_on_every_axis():
    witness = WITNESS | {"cells": {"axes": [[[0, 1]]] * 2}, "parts": [40, 1]}
    with pytest.raises(BadInput, match="2,560,000"):
        check_theorem26(build_recurrent(describe_cell([[0, 0]], [0]), kind="brnn"), witness, box=[[0, 1]] * 2)


def test_substitution_error_of_a_stateless_cell_and_of_a_bidirectional_sum():
    assert bound_recurrent_substitution_error(
        build_recurrent(describe_cell([[1], [1]], [0, 0]), output=([[1, 1]], [0])), ELU, 8, BOX, 3
    ) == (0.25,)
    positive = describe_cell([[1]], [1], [[1]])
    summed = build_recurrent(
        describe_bidirectional_cell(positive, positive), describe_cell([[1]], [0]), kind="brnn"
    )
    assert bound_recurrent_substitution_error(summed, LEAKY, 3, BOX, 2) == (0,)
