"""The file format, exact evaluation, and `prove` on a sequence."""

from fractions import Fraction
from math import expm1

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, Network, prove, verify
from exactnets.library.minwidth.definitions.recurrence import extract_first_token_network
from exactnets.library.minwidth.definitions.sequence_substitution import (
    bound_recurrent_substitution_error,
    substitute_recurrent_activation,
)
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.networks.activation import parse_activation
from tests.support.dense import HAT, rationals
from tests.support.recurrent import (
    build_recurrent,
    create_evaluator,
    describe_bidirectional_cell,
    describe_cell,
)

ONE = describe_cell([[1]], [0], [[1]])
RUNNING_SUM = build_recurrent(ONE)


def draw_matrix(rows, columns):
    entries = st.integers(-6, 6).map(lambda n: Fraction(n, 3))
    return st.lists(st.lists(entries, min_size=columns, max_size=columns), min_size=rows, max_size=rows)


@st.composite
def draw_network(draw, single_recurrence=False):
    def draw_cell(size, inputs, remembers):
        return describe_cell(
            draw(draw_matrix(size, inputs)),
            draw(draw_matrix(1, size))[0],
            draw(draw_matrix(size, size)) if remembers else None,
        )

    kind, sizes = (
        draw(st.sampled_from(["rnn", "brnn"])),
        draw(st.lists(st.integers(1, 2), min_size=3, max_size=5)),
    )
    cells, chosen = [], draw(st.integers(1, len(sizes) - 2))
    for k in range(1, len(sizes) - 1):
        shape = sizes[k], sizes[k - 1], k == chosen or (not single_recurrence and draw(st.booleans()))
        if kind == "brnn" and shape[2]:
            mix = [draw(draw_matrix(sizes[k], sizes[k])) for _ in "AB"]
            forward = draw_cell(*shape)
            forward["recurrent"][0][0] = 1
            cells.append(describe_bidirectional_cell(forward, draw_cell(*shape), *mix))
        else:
            cells.append(draw_cell(*shape))
    return build_recurrent(
        *cells, output=(draw(draw_matrix(sizes[-1], sizes[-2])), [1] * sizes[-1]), kind=kind
    )


@given(draw_network(), st.integers(1, 4), st.data())
def test_evaluation_agrees_with_the_definition(network, T, data):
    tokens = data.draw(draw_matrix(T, network.inputs))
    assert network(tokens) == create_evaluator(network)(tokens)
    assert Network.from_json(network.to_json()) == network
    if network.kind == "rnn":
        assert extract_first_token_network(network)(tokens[0]) == network(tokens)[0]


@given(draw_network(single_recurrence=True), st.integers(1, 3), rationals(Fraction(1, 4), 3), st.data())
def test_the_drift_bounds_a_change_of_activation_in_any_cell(original, n, lam, data):
    tokens, box = data.draw(draw_matrix(3, original.inputs)), ((Fraction(-2), Fraction(2)),) * original.inputs
    forms = [
        ({"name": "selu", "alpha": "1/2", "lam": lam}, lambda z: lam * (z if z > 0 else expm1(z) / 2)),
        ({"name": "leaky_relu", "alpha": "1/3"}, lambda z: max(z, z / 3)),
    ]
    for name, function in forms:
        phi = parse_activation(name, "phi")
        changed, bounds = (
            substitute_recurrent_activation(original, phi, n),
            bound_recurrent_substitution_error(original, phi, n, box, 3),
        )
        assert changed.width == original.width
        for actual, expected in zip(
            create_evaluator(changed, function)(tokens), original(tokens), strict=True
        ):
            assert all(abs(a - b) <= e + 1e-9 for a, b, e in zip(actual, expected, bounds, strict=True))


def test_width_is_that_of_the_largest_cell_and_counts_one_direction():
    wide = describe_cell([[1], [2]], [0, 0], [[0, 1], [1, 0]])
    network = build_recurrent(
        describe_bidirectional_cell(wide, wide, [[1, 0]] * 2, [[0, 1]] * 2),
        describe_cell([[1, 1]], [0]),
        kind="brnn",
    )
    assert (network.width, network.depth) == (2, 2)


def test_a_token_of_one_number_may_be_that_number():
    assert RUNNING_SUM([1, "1/2", [-2]]) == [(1,), (Fraction(3, 2),), (0,)]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            lambda: build_recurrent(describe_cell([[1]], [0], [[1, 1]])),
            r"cells\[0\].recurrent\[0\] has 2 entries",
        ),
        (lambda: build_recurrent(ONE, describe_cell([[1, 1]], [0])), r"cells\[1\] has 2 columns"),
        (lambda: build_recurrent(ONE, output=([[1, 1]], [0])), "output has 2 columns"),
        (lambda: build_recurrent(describe_bidirectional_cell(ONE, ONE)), 'must be "brnn"'),
        (
            lambda: build_recurrent(
                describe_bidirectional_cell(ONE, describe_cell([[1, 1]], [0])), kind="brnn"
            ),
            "shape of",
        ),
        (
            lambda: build_recurrent(describe_bidirectional_cell(ONE, ONE, [[1], [1]]), kind="brnn"),
            r"\.A has 2 entries",
        ),
        (lambda: build_recurrent(ONE | {"recurent": [[1]]}), "did you mean recurrent"),
        (lambda: build_recurrent({"forward": ONE}, kind="brnn"), 'lacks "backward"'),
        (lambda: build_recurrent({"backward": ONE}, kind="brnn"), 'lacks "forward"'),
        (lambda: Network.from_json(RUNNING_SUM.to_json() | {"layers": []}), "unknown key 'layers'"),
        (lambda: RUNNING_SUM.unroll_cells(Circuit(), range(10**7)), "once unrolled"),
        (lambda: build_recurrent(), "cells has 0 entries"),
        (lambda: RUNNING_SUM([[1, 2]]), r"tokens\[0\] has 2 entries"),
        (lambda: RUNNING_SUM([]), "tokens has 0 entries"),
        (lambda: RUNNING_SUM.add_gates(Circuit(), []), "sequence of tokens"),
        (lambda: extract_first_token_network(build_recurrent(ONE, kind="brnn")), "must be rnn"),
        (lambda: prove(RUNNING_SUM, show="y >= 0"), "number of tokens"),
        (lambda: prove(RUNNING_SUM, show="y[3] >= 0", T=2), "is not a variable"),
        (lambda: prove(HAT, show="y >= 0", T=2), "not recurrent"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(BadInput, match=cause):
        make()


def test_a_claim_can_reference_every_token():
    claim = "y[3] == x[1] + x1[2] + x[3]"
    proved = verify(prove(RUNNING_SUM, "x[1] >= 0, x[2] >= 0, x[3] >= 0", claim, T=3).certificate)
    assert proved and "T = 3" in proved.notes[0]
    refuted = prove(RUNNING_SUM, "x[1] >= 0, x[3] >= 0", claim, T=3)
    assert create_evaluator(RUNNING_SUM)(refuted.counterexample)[2][0] != sum(
        x for (x,) in refuted.counterexample
    )


def test_a_brnn_claim_depends_on_the_sequence_length():
    network = build_recurrent(describe_bidirectional_cell(ONE, ONE), kind="brnn")
    verdicts = [prove(network, "x[1] >= 0", "y[1] == 2*x[1]", T=T).verdict for T in (1, 2)]
    assert verdicts == ["proved", "refuted"]


def test_a_cell_has_recurrence_if_either_direction_does():
    idle = describe_cell([[1]], [0], [[0]])
    network = build_recurrent(
        idle,
        describe_bidirectional_cell(idle, idle),
        describe_bidirectional_cell(idle, ONE),
        describe_bidirectional_cell(ONE, idle),
        kind="brnn",
    )
    assert [one.has_recurrence for one in network.cells] == [False, False, True, True]
    circuit = Circuit()
    assert [len(run.layers) for run in network.unroll_cells(circuit, [[circuit.add_input()]] * 2)] == [4, 4]
