"""`measure.error` on known errors, forged certificates and bad input."""

import json
import math
import time
from fractions import Fraction as F

import pytest
import sympy

from exactnets import BadInput, Certificate, InvalidCertificate, Network, measure, nets, verify
from exactnets.api.measuring import error as error_module
from exactnets.report.pictures import plot_figures
from tests.support.dense import HAT, TINY, build_dense
from tests.support.yarotsky import build_square

UNIT, X, NORMS = [[0, 1]], nets.identity(), [1, 2, "inf"]
ONE = {"weight": [[1]], "bias": [0]}
SUMS = {"format": "exactnets.network/1", "kind": "rnn", "activation": "relu", "output": ONE}
SUMS["cells"] = [ONE | {"recurrent": [[1]]}]


def assert_encloses(measurement, value, tolerance=F(1, 50)):
    assert (
        measurement.finished
        and measurement.low <= value <= measurement.high <= (1 + tolerance) * measurement.low
    )


@pytest.mark.parametrize(("p", "value"), [(1, F(1, 384)), (2, 1 / (64 * math.sqrt(30))), ("inf", F(1, 256))])
def test_yarotskys_square(p, value):
    assert_encloses(measure.error(build_square(3), "x^2", UNIT, p), value)
    assert_encloses(
        measure.error(build_square(3), sympy.Symbol("x") ** 2, UNIT, p, tolerance="1e-3"), value, F(1, 1000)
    )


@pytest.mark.parametrize(
    ("network", "target", "box", "values"),
    [
        (X, "sqrt(x)", UNIT, [F(1, 6), 30**-0.5, F(1, 4)]),
        (X, "x + sqrt(x*(1 - x))", UNIT, [math.pi / 8, 6**-0.5, F(1, 2)]),
        (X, "x + step(x - 1/pi)", UNIT, [1 - 1 / math.pi, (1 - 1 / math.pi) ** 0.5, 1]),
        (
            X,
            "Piecewise((x + sqrt(x - 1/3), x > 1/3), (x, True))",
            UNIT,
            [(2 / 3) ** 2.5, 2**0.5 / 3, (2 / 3) ** 0.5],
        ),
        (X, "x + relu(1 - 2e6*abs(x - 0.3))", UNIT, [5e-7, 3e6**-0.5, 1]),
        (X, "x - exp(-(1e6*(x - 1/pi))^2)", UNIT, [math.pi**0.5 / 1e6, (math.pi / 2) ** 0.25 / 1e3, 1]),
        ("x + step(x - 1/3)", "x + step(x - 1/3) + 1e-30", [[0, 4]], [4 * TINY, 2 * TINY, TINY]),
        ("max(x1, x2, x3)", "0", UNIT * 3, [F(3, 4), 0.6**0.5, 1]),
        ("relu(x1 + x2 + x3 + x4)", "x1", UNIT * 4, [F(3, 2), 2.5**0.5, 3]),
        ("x1 + x2", "x1*x2", [[0, 2], [3, 3]], [F(5, 2), (14 / 3) ** 0.5, 3]),
        (["x", "-x"], ["0", "x"], UNIT, [F(3, 2), (5 / 3) ** 0.5, 2]),
        (X, "3", [[1, 1]], [2, 2, 2]),
        ("mod(x, 1)", "0", UNIT, [F(1, 2), 3**-0.5, 1]),
    ],
)
def test_known_errors(network, target, box, values):
    network = network if isinstance(network, Network) else nets.from_expression(network)
    for p, value in zip(NORMS, values, strict=True):
        assert_encloses(measure.error(network, target, box, p), value)


def test_narrow_ridge_is_found_by_box_bisection(monkeypatch):
    monkeypatch.setattr(error_module, "BOX_METHOD_COST_FACTOR", 1)
    monkeypatch.setattr(error_module, "INITIAL_SUBDOMAIN_BUDGET", 10)
    measurement = measure.error(
        nets.from_expression("x1 + x2"), "x1 + x2 + relu(1 - 2e6*abs(x1 - 0.3))", UNIT * 2, 1
    )
    assert_encloses(measurement, F(1, 2_000_000))


def test_lower_bound_is_attained_at_the_reported_point():
    measurement = measure.error(HAT, "x^3", UNIT)
    ((x,),) = measurement.points
    assert abs(HAT(x)[0] - x**3) >= measurement.low > 0


@pytest.mark.parametrize(
    ("network", "target", "point"),
    [
        ("x", "Piecewise((x + 1, x == 1/3), (x, True))", F(1, 3)),
        ("x", "x + floor(x)", 1),
        ("step(x - 1/3)", "Piecewise((1, x > 1/3), (0, True))", F(1, 3)),
        ("step(x - 1/3) + step(1/3 - x)", "1", F(1, 3)),
        ("1 - step(1/3 - x)", "step(x - 1/3)", F(1, 3)),
    ],
)
def test_one_point_counts_for_the_supremum_and_not_for_an_integral(network, target, point):
    measurement = measure.error(nets.from_expression(network), target, UNIT)
    assert_encloses(measurement, 1)
    assert measurement.points == ((point,),)
    assert measure.error(nets.from_expression(network), target, UNIT, 1).high < TINY


@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("text", ["abs(x1 - 1/3)", "step(x1 - x2/3) + floor(3*x1)", "max(x1, x2, 1/7)"])
def test_zero_error_is_exact(text, p):
    measurement = measure.error(nets.from_expression(text, 2), text, UNIT * 2, p)
    assert (measurement.low, measurement.high, measurement.finished) == (0, 0, True)


def test_unprovable_zero_error_stops_early(monkeypatch):
    monkeypatch.setattr(error_module, "INITIAL_SUBDOMAIN_BUDGET", 100)
    network = build_dense(([[1]], [0]), ([[1]], [0]), activation="tanh")
    measurement = measure.error(network, "tanh(x)", UNIT, 1, timeout=600)
    assert measurement.low == 0 < measurement.high < 1e-4 and measurement.notes[0].startswith("Not finished")
    assert_encloses(measure.error(network, "tanh(x) + 1e-3", UNIT, 1), F(1, 1000))


@pytest.mark.parametrize(("m", "tolerance"), [(3, "1e-30"), (30, "0.02")])
def test_bounds_at_a_timeout_are_marked_unfinished(m, tolerance):
    network, start = build_square(m), time.monotonic()
    measurement = measure.error(network, "x^2", UNIT, 1, tolerance=tolerance, timeout=1)
    assert (
        time.monotonic() - start < 5
        and not measurement.finished
        and measurement.notes[0].startswith("Not finished")
    )
    assert measurement.low <= F(1, 6 * 4**m) <= measurement.high


def test_a_recurrent_network():
    assert_encloses(measure.error(SUMS, "x", UNIT, 1, T=2), F(1, 2))
    assert measure.error(SUMS, "sum(x[s], (s, 1, t))", UNIT, T=3).high == 0


def forge_certificate(measurement, witness=None, **parameters):
    data = measurement.certificate.data
    changed = {"parameters": data["parameters"] | parameters, "witness": data["witness"] | (witness or {})}
    return Certificate(data | changed)


@pytest.mark.parametrize("p", NORMS)
def test_slightly_tighter_bound_is_rejected(p):
    measurement = measure.error(X, "x + 1/2", UNIT, p)
    assert measurement.low == measurement.high == F(1, 2)
    for change in ({"low": str(F(1, 2) + TINY)}, {"high": str(F(1, 2) - TINY)}, {"high": "-1"}):
        with pytest.raises(InvalidCertificate, match="bound of at"):
            verify(forge_certificate(measurement, **change))
    assert not verify(forge_certificate(measurement, high=None)).figures["finished"]


@pytest.mark.parametrize(
    ("witness", "parameters", "message"),
    [
        ({"point": ["2"]}, {}, "must be in the box"),
        ({"point": ["0"]}, {}, "a lower bound"),
        ({"point": None}, {}, "a lower bound"),
        ({}, {"p": 1}, "unknown key"),
        ({"tree": [0]}, {}, "ends before it covers"),
        ({"tree": [1] * 2001}, {}, "bisections of one subdomain"),
        ({}, {"targets": ["1/(x - 1/3)"]}, "near x1 = 1/3"),
        ({}, {"T": 2}, "recurrent"),
    ],
)
def test_forged_witness_is_rejected(witness, parameters, message):
    with pytest.raises(InvalidCertificate, match=message):
        verify(forge_certificate(measure.error(HAT, "0", UNIT), witness, **parameters))


def test_a_smooth_network_has_no_pieces():
    measurement = measure.error(build_dense(([[1]], [0]), ([[1]], [0]), activation="gelu"), "0", UNIT)
    with pytest.raises(InvalidCertificate, match="requires a piecewise-linear network"):
        verify(forge_certificate(measurement, {"by": "pieces"}))


@pytest.mark.parametrize(
    ("network", "target", "options", "message"),
    [
        (X, "1/(3*x - 1)", {}, "near x1 = 1/3: the divisor may be 0"),
        (X, "tan(2*x)", {"p": 1}, "near x1 = "),
        (X, "sqrt(1/2 - x)", {}, "near x1 = 1/2: the base of a root"),
        (X, "x2", {}, "'x2' is not a variable"),
        (X, ["x", "x"], {}, "one for each output"),
        (X, "x", {"p": 3}, 'p must be 1, 2 or "inf"'),
        (X, "x", {"tolerance": 0}, "tolerance must be positive"),
        (SUMS, "x", {}, "T, the sequence length"),
    ],
)
def test_bad_input_names_its_cause(network, target, options, message):
    with pytest.raises(BadInput, match=message) as caught:
        measure.error(network, target, UNIT, **options)
    assert "\n" not in str(caught.value)


def test_measure_error_command(cli):
    HAT.save("hat.json")
    code, out, _ = cli(
        "measure", "hat.json", "--box", "0,1", "--error", "-x", "--p", "1", "--json", "--out", "."
    )
    assert code == 0 and json.loads(out)["verdict"] == "proved"
    assert verify("measure.error.json").figures["low"] == 1
    assert (
        cli(
            "measure",
            "hat.json",
            "--box",
            "0,1",
            "--error",
            "x^2",
            "--tolerance",
            "1e-30",
            "--p",
            "2",
            "--timeout",
            "0.5",
        )[0]
        == 3
    )
    code, _, err = cli("measure", "hat.json", "--box", "0,1", "--error", "1/x")
    assert code == 2 and "near x1 = 0" in err and err.count("\n") == 1
    assert cli("measure", "hat.json", "--box", "0,1", "--p", "2")[0] == 2


@pytest.mark.parametrize(("inputs", "p", "count"), [(1, "inf", 2), (2, "inf", 3), (2, 2, 3)])
def test_the_report_draws_the_target_the_network_and_their_difference(inputs, p, count):
    measurement = measure.error(nets.from_expression("abs(x1 - 1/2)", inputs), "x1^2", UNIT * inputs, p)
    drawings, remark = plot_figures(measurement.result)
    assert (len(drawings), remark) == (count, "") and drawings[-1].caption.startswith("The difference")
