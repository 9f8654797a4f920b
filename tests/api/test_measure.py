"""Measurements compared with z3 and an independent evaluator, and forged certificates."""

import time
from copy import deepcopy
from fractions import Fraction
from itertools import pairwise

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import (
    BadInput,
    Certificate,
    ExactnetsError,
    InvalidCertificate,
    Network,
    measure,
    nets,
    verify,
)
from exactnets.api.measuring import output_range
from exactnets.api.measuring.request import MeasurementRequest
from exactnets.library.measure.definitions.interval_bounds import compute_interval_bounds
from tests.support import mixed
from tests.support.dense import HAT, TINY

SIDES = st.sampled_from([(-1, 1), (0, 2), (-2, 0), (0, 1), (-1, 1), (1, 1)])
SAW = nets.repeat(HAT, 4)
UNIT = [[0, 1]]
ONE = {"weight": [[1]], "bias": [0]}
RNN = {"format": "exactnets.network/1", "kind": "rnn", "activation": "relu", "cells": [ONE], "output": ONE}


@st.composite
def draw_network_and_box(draw, input_counts=(1, 2, 3), activations=mixed.ALL_ACTIVATIONS):
    count = draw(st.sampled_from(input_counts))
    return draw(mixed.network_files(count, draw(st.integers(1, 2)), activations)), [
        draw(SIDES) for _ in range(count)
    ]


def is_satisfiable(*constraints):
    solver = z3.Solver()
    solver.add(*constraints)
    answer = solver.check()
    assert answer != z3.unknown
    return answer == z3.sat


def declare_inputs(box, letter="x"):
    x = [z3.Real(f"{letter}{i}") for i in range(len(box))]
    return x, z3.And([z3.And(low <= t, t <= high) for t, (low, high) in zip(x, box, strict=True)])


def to_z3_real(number):
    return z3.RealVal(str(number))


def assert_range_matches_z3(file, box, measurement):
    x, inside = declare_inputs(box)
    y = mixed.encode_in_z3(file, x)
    assert measurement.finished
    for sign, bound, attained, point in zip(
        (-1, 1), (measurement.low, measurement.high), measurement.attained, measurement.points, strict=True
    ):
        assert not is_satisfiable(inside, z3.Or([sign * v > to_z3_real(sign * bound) for v in y]))
        assert is_satisfiable(inside, z3.Or([sign * v > to_z3_real(sign * bound - TINY) for v in y]))
        assert (
            is_satisfiable(inside, z3.Or([v == to_z3_real(bound) for v in y]))
            == attained
            == (bound in mixed.evaluate_file(file, point))
        )


@settings(max_examples=50)
@given(draw_network_and_box())
def test_the_range_agrees_with_z3(case):
    assert_range_matches_z3(*case, measure.output_range(*case))


@given(draw_network_and_box(activations=mixed.CONTINUOUS))
def test_the_range_by_proof_agrees_with_z3(case):
    measurement = output_range._RangeSearch(
        MeasurementRequest.from_arguments(*case, None), None
    ).measure_by_proof()
    assert measurement.certificate.data["proof"]
    assert_range_matches_z3(*case, measurement)


@settings(max_examples=60)
@given(st.one_of(draw_network_and_box((1, 2)), draw_network_and_box((1, 2), mixed.CONTINUOUS)))
def test_the_lipschitz_constant_agrees_with_z3(case):
    file, box = case
    (a, first), (b, second), distance = (
        declare_inputs(box, "a"),
        declare_inputs(box, "b"),
        z3.Real("distance"),
    )
    near = z3.And(first, second, *[z3.Abs(p - q) <= distance for p, q in zip(a, b, strict=True)])
    differences = [
        p - q for p, q in zip(mixed.encode_in_z3(file, a), mixed.encode_in_z3(file, b), strict=True)
    ]
    try:
        measurement = measure.lipschitz(file, box)
    except BadInput as error:
        assert "jumps at" in str(error)
        assert is_satisfiable(near, z3.Or([difference > 10**9 * distance for difference in differences]))
        return
    assert measurement.finished and not is_satisfiable(
        near, z3.Or([difference > to_z3_real(measurement.high) * distance for difference in differences])
    )
    output_distance = max(
        abs(p - q) for p, q in zip(*[mixed.evaluate_file(file, x) for x in measurement.points], strict=True)
    )
    input_distance = max(abs(p - q) for p, q in zip(*measurement.points, strict=True))
    assert output_distance == measurement.low * input_distance and (input_distance or not measurement.low)


@settings(max_examples=60)
@given(draw_network_and_box([1]).filter(lambda case: case[1] != [(1, 1)]))
def test_pieces_on_a_line_are_affine_and_minimal(case):
    file, [(_, high)] = case
    measurement, x = measure.pieces(*case), z3.Real("x")
    knots, samples = sorted({*[t for (t,) in measurement.points], high}), []
    for a, b in pairwise(knots):
        s, t = (2 * a + b) / 3, (a + 2 * b) / 3
        lines = [
            to_z3_real(p) + to_z3_real((q - p) / (t - s)) * (x - to_z3_real(s))
            for p, q in zip(*[mixed.evaluate_file(file, [u]) for u in (s, t)], strict=True)
        ]
        assert not is_satisfiable(
            to_z3_real(a) < x,
            x < to_z3_real(b),
            z3.Or([y != z for y, z in zip(mixed.encode_in_z3(file, [x]), lines, strict=True)]),
        )
        samples += [[a], [s, t]]

    def is_affine(parts):
        points = [(t, mixed.evaluate_file(file, [t])) for part in parts for t in part]
        slopes = {
            tuple((q - p) / (t - s) for p, q in zip(u, v, strict=True)) for (s, u), (t, v) in pairwise(points)
        }
        return len(slopes) <= 1

    samples.append([high])
    min_counts = [0]
    for end in range(1, len(samples) + 1):
        starts = range(max(end - 4, 0), end)  # no piece has a knot inside it
        min_counts.append(1 + min(min_counts[start] for start in starts if is_affine(samples[start:end])))
    assert (measurement.low, measurement.high, measurement.counts) == (
        min_counts[-1],
        min_counts[-1],
        "maximal affine pieces",
    )


@given(draw_network_and_box([2, 3]).filter(lambda case: case[1].count((1, 1)) <= len(case[1]) - 2))
def test_region_count_equals_z3s_count_of_open_activation_patterns(case):
    file, box = case
    (x, inside), margin, solver = declare_inputs(box), z3.Real("room"), z3.Solver()
    pattern = mixed.encode_activation_pattern(file, x)
    solver.add(inside, margin > 0)
    for i in [i for i, (low, high) in enumerate(box) if low < high]:
        moved = mixed.encode_activation_pattern(file, [t + margin * int(i == j) for j, t in enumerate(x)])
        solver.add(x[i] + margin <= box[i][1], *[p == q for p, q in zip(pattern, moved, strict=True)])
    count = 0
    while solver.check() == z3.sat:
        count += 1
        solver.add(z3.Or([p != solver.model().eval(p, True) for p in pattern]))
    measurement = measure.pieces(file, box)
    assert (measurement.low, measurement.high, measurement.counts) == (count, count, "activation regions")


@settings(max_examples=60)
@given(draw_network_and_box())
def test_interval_bounds_enclose_the_exact_values(case):
    bounds = compute_interval_bounds(Network.from_json(case[0]), case[1])
    for j, (low, high) in enumerate(bounds.ranges, 1):
        measurement = measure.output_range(*case, output=j)
        assert low <= measurement.low <= measurement.high <= high
    assert measure.pieces(*case).low <= bounds.pieces
    assert bounds.lipschitz is None or measure.lipschitz(*case).low <= bounds.lipschitz


@pytest.mark.parametrize(
    ("text", "box", "count"),
    [
        ("floor(4*x)", [0, 1], 5),
        ("step(x) + step(-x)", [-1, 1], 3),
        ("step(x) + step(-x)", [0, 0], 1),
        ("x + step(x) - step(2*x) + relu(x) - relu(-x)", [-1, 1], 1),
        ("step(x)", [0, 1], 1),
        ("step(-x)", [0, 1], 2),
    ],
)
def test_pieces_at_jumps(text, box, count):
    assert measure.pieces(nets.from_expression(text), box).high == count


def test_a_bound_that_a_jump_leaves_unattained():
    measurement = measure.output_range(nets.from_expression("mod(x, 1)"), UNIT)
    assert (measurement.low, measurement.high, measurement.attained, measurement.points[1]) == (
        0,
        1,
        (True, False),
        (1,),
    )
    assert "The value 1 is not attained" in repr(measurement)


def test_a_notebook_shows_the_statement_and_says_what_is_not_finished():
    html = (
        output_range._RangeSearch(MeasurementRequest.from_arguments(SAW, UNIT, None), None)
        .measure_by_intervals()
        ._repr_html_()
    )
    assert "The range of a network" in html and "Not finished: all values lie" in html


def test_cancelling_jumps_are_continuous():
    assert measure.lipschitz(nets.from_expression("abs(mod(3*x, 2) - 1)"), [-2, 2]).high == 3


def test_jump_on_part_of_a_facet_is_found():
    """Each cell agrees with the network at all its own vertices, since the bump comes only after the step."""
    bump = "relu(1/4 - abs(x2 - 1/2) - 2 + 2*step(x1))"
    with pytest.raises(BadInput, match=r"jumps at \(0, "):
        measure.lipschitz(nets.from_expression(bump), [[-1, 1], [0, 1]])


def test_high_dimensional_range_uses_the_prover():
    network = nets.from_expression(" + ".join(f"x{i}" for i in range(1, 21)) + " - 3*abs(x1 - x2 - 1/3)")
    measurement = measure.output_range(network, UNIT * 20)
    assert (measurement.low, measurement.high, measurement.finished) == (-3, Fraction(59, 3), True)
    assert not measure.pieces(network, UNIT * 20).finished


def test_bounds_at_a_timeout_are_marked_unfinished():
    deep = nets.repeat(HAT, 40)
    for measurement in (measure.pieces(deep, UNIT, timeout=0.3), measure.lipschitz(deep, UNIT, timeout=0.3)):
        assert not measurement.finished and measurement.low <= 2**40 <= measurement.high
        assert verify(measurement.certificate).notes[0].startswith("Not finished")
    stairs = nets.from_expression("floor(10^12*x)")
    measurement = output_range._RangeSearch(
        MeasurementRequest.from_arguments(stairs, UNIT, None), None
    ).measure_by_intervals()
    assert (measurement.low, measurement.high, measurement.finished) == (0, 10**12, False)


def forge_certificate(measurement, witness=None, **parameters):
    data = deepcopy(measurement.certificate.data)
    data["parameters"] |= {name: value and str(value) for name, value in parameters.items()}
    data["witness"] |= witness or {}
    return Certificate(data)


def select_range_method(method_name):
    return lambda *case: getattr(
        output_range._RangeSearch(MeasurementRequest.from_arguments(*case, None), None), method_name
    )()


@pytest.mark.parametrize(
    "quantity",
    [
        measure.output_range,
        select_range_method("measure_by_proof"),
        select_range_method("measure_by_intervals"),
        measure.lipschitz,
        measure.pieces,
    ],
)
def test_tightened_bound_is_rejected(quantity, tmp_path):
    measurement = quantity(SAW, UNIT)
    measurement.certificate.save(tmp_path / "measure.json")
    assert verify(tmp_path / "measure.json").figures["high"] == measurement.high
    for tighter in ({"low": measurement.low + TINY}, {"high": measurement.high - TINY}):
        with pytest.raises(InvalidCertificate):
            verify(forge_certificate(measurement, **tighter))


def test_forged_witness_is_rejected():
    pieces, slope = measure.pieces(SAW, UNIT), measure.lipschitz(SAW, UNIT)
    assert not verify(forge_certificate(pieces, {"cells": 3}, low=3, high=None)).figures["finished"]
    assert not verify(forge_certificate(measure.output_range(SAW, UNIT), high=2)).figures["finished"]
    flat = measure.lipschitz(nets.affine([[0]]), UNIT).certificate.data
    stepped = flat | {"network": nets.from_expression("step(x - 1/2)").to_json()}
    for certificate in (
        forge_certificate(pieces, {"cells": 3}, low=3, high=3),
        forge_certificate(pieces, {"cells": 3}, low=4, high=None),
        forge_certificate(slope, {"by": "intervals"}),
        forge_certificate(slope, {"points": [[0], [1]]}),
        forge_certificate(slope, {"points": [["-1/32"], [0]]}, low=0),
        Certificate(stepped),
        Certificate(stepped | {"witness": flat["witness"] | {"by": "intervals"}}),
    ):
        with pytest.raises(InvalidCertificate):
            verify(certificate)


@pytest.mark.parametrize("quantity", [measure.output_range, measure.lipschitz, measure.pieces])
@pytest.mark.parametrize(
    ("network", "box", "message"),
    [
        (HAT, [[1, 0]], r"box\[0\] is empty: 1 is above 0"),
        (HAT, [], "box has 0 entries"),
        (HAT, [[0, float("inf")]], r"box\[0\] is unbounded"),
        (HAT, ["-oo", 0], r"box\[0\] is unbounded"),
        (HAT, UNIT * 2, "box has 2 entries, but needs 1"),
        (RNN, UNIT, "the network is recurrent"),
        (HAT.to_json() | {"activation": "tanh"}, UNIT, "tanh is not piecewise linear"),
    ],
)
def test_bad_input_names_its_cause(quantity, network, box, message):
    with pytest.raises(BadInput, match=message):
        quantity(network, box)


def test_measure_command(cli):
    SAW.save("saw.json")
    run = cli("measure", "saw.json", "--box", "-1,1", "--json", "--out", "found")
    assert (run.code, [(line["low"], line["high"]) for line in run.lines]) == (
        0,
        [("0", "1"), ("16", "16"), ("17", "17")],
    )
    assert cli("verify", "found").code == 0
    nets.repeat(HAT, 40).save("deep.json")
    run = cli("measure", "deep.json", "--box", "0,1", "--pieces", "--timeout", "0.2")
    assert run.code == 3 and "Not finished" in run.out
    nets.from_expression("step(x)").save("step.json")
    assert "jumps at (0)" in cli("measure", "step.json", "--box", "-1,1", "--lipschitz").get_error_line()
    run = cli("measure", "step.json", "--box", "-1,1", "--json")
    assert (run.code, len(run.lines)) == (0, 2) and "jumps at (0)" in run.err
    assert "unbounded" in cli("measure", "saw.json", "--box", "0,inf").get_error_line()


@pytest.mark.parametrize("quantity", [measure.output_range, measure.lipschitz, measure.pieces])
@pytest.mark.parametrize("slow", ["request.load_network", "measurement.verify"])
def test_the_timeout_holds_while_the_network_is_read_and_the_bounds_are_checked(monkeypatch, quantity, slow):
    monkeypatch.setattr("exactnets.api.measuring.request.CERTIFICATION_GRACE_SECONDS", 0.01)
    monkeypatch.setattr(f"exactnets.api.measuring.{slow}", lambda _: time.sleep(30))
    with pytest.raises(ExactnetsError, match="time ran out before any bounds"):
        quantity(nets.identity(), UNIT, timeout=0.1)
