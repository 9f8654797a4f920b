"""The ResNet statements without their constructions: what they claim, their defaults and their limits."""

import re
from fractions import Fraction

import numpy as np
import pytest

from exactnets import BadInput, Network
from exactnets.api.formatting import ProblemFormatter
from exactnets.library.resnet.B1 import statement as b1
from exactnets.library.resnet.definitions import grid
from exactnets.library.resnet.F import statement as f
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.checker import registry
from exactnets.trusted.kernel.circuit import Circuit
from tests.support.dense import build_dense
from tests.support.residual import build_resnet

IDENTITY = build_resnet()
WITNESS = {"knots": [[1, 3]], "values": [1], "parts": 1, "delta": "1/4"}


def parse_parameters(id, **parameters):
    return registry.load_statement(f"resnet.{id}").parse_parameters(parameters)


def build_problem(id, subject, witness=None, **parameters):
    return registry.load_statement(f"resnet.{id}").build_problem(
        parse_parameters(id, **parameters), subject, witness
    )


def format_claims(problem):
    return [f"{name}: {ProblemFormatter(problem).format_fact(fact)}" for name, fact, _ in problem.claims]


def expect_bad_input(message):
    return pytest.raises(BadInput, match="^" + re.escape(message))


def nest_lists(depth):
    return [nest_lists(depth - 1)] if depth else 1


def test_a_resnet_has_the_shape_of_its_file():
    assert (IDENTITY.width, build_resnet(([1], 0, [1])).width) == (0, 1)
    with pytest.raises(BadInput, match="unknown key 'activation'"):
        Network.from_json({**IDENTITY.to_json(), "activation": "gelu"})
    with expect_bad_input("the input of a ResNet has 0 entries"):
        IDENTITY.add_gates(Circuit(), [])


def test_a3_has_the_expected_claims():
    assert format_claims(build_problem("A3", IDENTITY, c=2)) == [
        "max: if x >= 2 then y = x",
        "max: if x <= 2 then y = 2",
    ]
    problem = build_problem("A3", IDENTITY, operation="shift")
    assert format_claims(problem) == ["shift: y = x + 1"]
    assert [condition.name for condition in problem.conditions] == [
        "depth at most 1",
        "an output map that is the identity",
    ]


def test_b1_has_the_expected_claims():
    problem = build_problem("B1", IDENTITY, knots=[1, 4], values=[-2], delta="4/3")
    assert format_claims(problem) == [
        "zero outside: if x < 1 then y = 0",
        "zero outside: if x >= 4 then y = 0",
        "cell 1: if x >= 7/3, x <= 8/3 then y = -2",
        "the bound: y >= -2, y <= 2",
    ]
    assert problem.figures == {"error_bound": Fraction(32, 3)}


def test_f_has_the_expected_claims():
    cube, network = "equal on the cube: if x >= -1, x <= 1 then R = y", build_dense(([[1]], [0]))
    assert format_claims(build_problem("F", network, network=IDENTITY)) == [cube]
    assert format_claims(build_problem("F", network, {"vanishes": True}, network=IDENTITY))[:3] == [
        cube,
        "the ResNet vanishes outside: if x <= -1 then R = 0",
        "the ResNet vanishes outside: if x >= 1 then R = 0",
    ]
    for witness, message in (([], "witness must be"), ({"vanishes": 1}, "witness.vanishes must be")):
        with expect_bad_input(message):
            build_problem("F", network, witness, network=IDENTITY)


def test_a2_counts_the_measure_of_the_bands_on_any_box():
    assert (
        build_problem("A2", IDENTITY, WITNESS, target="1", box=[[1, 3]], resnet=True).figures["error_bound"]
        == 1
    )


@pytest.mark.parametrize(
    ("witness", "message"),
    [
        (None, "witness must be"),
        (WITNESS | {"knots": 1}, "witness.knots must be"),
        (WITNESS | {"knots": [[1, 3]] * 2}, "witness.knots has 2 entries"),
        (WITNESS | {"values": ["?"]}, "witness.values[0] is"),
        (WITNESS | {"values": [1, 1]}, "witness.values has 2 entries"),
        (WITNESS | {"parts": 0}, "witness.parts must be"),
        (WITNESS | {"delta": 0}, "witness.delta must be"),
        (WITNESS | {"delta": 1}, "2*delta = 2 must be below"),
    ],
)
def test_a2_names_the_fault_in_a_witness(witness, message):
    with expect_bad_input(message):
        build_problem("A2", IDENTITY, witness, target="1", box=[[1, 3]], resnet=True)


def test_a2_limits_its_enclosures():
    witness = {"knots": [[0, "1/2", 1], [0, 1]], "values": [[0], [0]], "parts": 2000}
    with expect_bad_input("parts of cells in the witness: 8,000,000"):
        build_problem("A2", None, witness, dx=2)


def test_default_parameters_have_the_expected_values():
    assert to_json_value(parse_parameters("A3")) == {
        "operation": "max",
        "c": None,
        "alpha": "-1/2",
        "beta": "1",
    }
    assert to_json_value(parse_parameters("B1")["values"]) == ["1/2", "-1", "2", "0"]
    assert to_json_value(parse_parameters("C1", values=[[1, 2]])["knots"]) == [["0", "1"], ["0", "1/2", "1"]]
    assert grid.create_uniform_knots(5) == [[0, 1]]


def test_knots_and_values_may_be_arrays():
    assert parse_parameters("C1", knots=np.arange(3), values=np.array([4, 5]))["values"] == (4, 5)


@pytest.mark.parametrize(
    ("id", "parameters", "message"),
    [
        ("A2", {"box": [[0, 1]] * 41}, "inputs: 41 is past"),
        ("A2", {"target": "1/x"}, "target 1: '1/x'"),
        ("C1", {"values": ["?"]}, "values[0] is"),
        ("C1", {"knots": [0, 1], "values": [1, 2]}, "values has 2 entries"),
        ("C1", {"values": nest_lists(41)}, "levels of lists in the values: 41"),
    ],
)
def test_parameters_are_refused_before_any_work(id, parameters, message):
    with expect_bad_input(message):
        parse_parameters(id, **parameters)


def test_limits_are_inclusive(monkeypatch):
    assert len(parse_parameters("C1", values=nest_lists(40))["knots"]) == 40
    monkeypatch.setattr(grid, "MAX_CELLS", 3)
    monkeypatch.setattr(b1, "MAX_CELLS", 3)
    for id in ("B1", "C1"):
        assert len(parse_parameters(id, knots=range(4))["values"]) == 3
        with expect_bad_input("cells: 4 is past"):
            parse_parameters(id, knots=[0, 1, 2, 3, 4])
    monkeypatch.setattr(f, "MAX_WEIGHTS", 53)
    with expect_bad_input("weights in the dense network: 54 is past"):
        parse_parameters("F")
