"""The sizes, equality and validation errors of each kind of network."""

from itertools import combinations

import pytest

from exactnets import BadInput, Network
from exactnets.trusted.kernel.circuit import MAX_GATES, Circuit
from exactnets.trusted.networks.activation import RELU, parse_activation
from exactnets.trusted.networks.dense import DenseNetwork
from tests.support.dense import HAT, TINY, build_dense
from tests.support.residual import build_resnet

LINE = {"weight": [[1]], "bias": [0]}
PAIR = ([[1], [1]], [0, 0]), ([[1, 1]], [0])


def make_rnn(*cells, kind="rnn", phi="relu", output=LINE):
    data = {"format": "exactnets.network/1", "kind": kind, "activation": phi}
    return Network.from_json(data | {"cells": cells, "output": output})


def test_networks_are_equal_iff_their_files_are():
    networks = [
        *[
            build_dense(*PAIR, activation=phi)
            for phi in ("relu", "elu", [["relu", "step"]], [["step", "relu"]])
        ],
        build_dense(*PAIR, activation={"name": "elu", "alpha": 2}),
        build_dense(PAIR[0], ([[1, 1]], [TINY])),
        build_dense(([[1]], [0])),
        build_dense(([[1, 0]], [0])),
        build_resnet(),
        build_resnet(bias=[TINY]),
        build_resnet(([1], 0, [1])),
        build_resnet(([1], 0, [1 + TINY])),
        make_rnn(LINE),
        make_rnn(LINE, kind="brnn"),
        make_rnn(LINE, phi="elu"),
        make_rnn(LINE, output=LINE | {"bias": [TINY]}),
        make_rnn(LINE | {"recurrent": [[TINY]]}),
    ]
    assert all(a != b for a, b in combinations(networks, 2))
    assert all(Network.from_json(network.to_json()) == network for network in networks)
    assert build_dense(*PAIR, activation=[["elu", "elu"]]) == build_dense(*PAIR, activation="elu")


def test_a_network_without_neurons_has_width_0():
    assert (build_dense(([[1]], [0]), activation=[]).width, build_resnet().width) == (0, 0)
    assert build_resnet(([1], 0, [1]), ([1], 0, [1])).width == 1


def test_an_activation_is_shown_with_its_parameters():
    assert str(parse_activation({"name": "selu", "alpha": 2, "lam": 3}, "phi")) == "selu(alpha = 2, lam = 3)"


def test_a_layer_of_a_resnets_trace_is_the_neuron_and_then_the_state():
    circuit = Circuit()
    (layer,) = build_resnet(([1], -1, [3])).add_gates(circuit, [circuit.add_input()]).layers
    assert [form.evaluate_at(circuit.evaluate_variables([5])) for form in layer] == [4, 17]


def test_unrolling_stops_at_the_drive_of_the_next_cell():
    circuit, doubling = Circuit(), {"weight": [[2]], "bias": [0]}
    x = circuit.add_input()
    (trace,) = make_rnn(doubling, doubling, doubling).unroll_cells(circuit, [[x]], stop=2)
    assert trace.inputs == [x] and trace.outputs[0].evaluate_at(circuit.evaluate_variables([1])) == 8


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: parse_activation({"name": "elu", "alpha": 0}, "phi"), "alpha must be positive"),
        (lambda: build_dense(*PAIR, activation="tanh").lowered, "not piecewise linear"),
        (lambda: DenseNetwork(HAT.layers, [[RELU] * 2] * 2), "one for each hidden layer"),
        (lambda: Network.from_json({"format": "exactnets.certificate/2", "network": None}), "of a family"),
        (lambda: Network.from_json(build_resnet().to_json() | {"activation": "elu"}), "unknown key"),
        (lambda: build_resnet(([1, 1], 0, [1, 1])), "one for each column of the output"),
        (lambda: build_resnet(([1], 0, [1])).add_gates(Circuit(), []), "the input of a ResNet"),
        (lambda: make_rnn(LINE, LINE).unroll_cells(Circuit(), [[]] * (MAX_GATES // 2 + 1)), "once unrolled"),
    ],
)
def test_a_validation_error_names_its_cause(misuse, cause):
    with pytest.raises(BadInput, match=cause):
        misuse()
