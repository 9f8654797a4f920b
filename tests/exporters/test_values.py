"""Every export runs and gives the network's values, for every stock certificate and every kind of gate."""

import re
import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy

from exactnets import Certificate, Network, evaluate, nets, prove
from exactnets.report.pictures import plot_figures
from tests.exporters.test_formats import run_export
from tests.exporters.test_smt2 import solve_query
from tests.support.dense import HAT
from tests.support.paths import ROOT
from tests.support.results import save_result

STOCK = sorted((ROOT / "proofs" / "certificates").rglob("*.json*"))
DISCONTINUOUS = nets.from_expression("step(x - 1/2) + floor(4*x)/4 + relu(x)")
NUMBER = r"(?:\d+\.\d+|\(- \d+\.\d+\)|\(/ (?:[\d.]+|\(- [\d.]+\)) [1-9][\d.]*\))"


def check_linear_syntax(text):
    """Assert that, in a linear logic, each product is a coefficient times a symbol, and return `text`."""
    if "(set-logic QF_L" in text:
        code = re.sub(r"^;.*", "", text, flags=re.MULTILINE)
        code = re.sub(NUMBER, "", re.sub(rf"\(\* {NUMBER} [^\s()]+\)", "", code))
        assert "(*" not in code and "(/" not in code
    return text


def check_values(cli, source, net, x):
    """At one point, or one sequence of two tokens."""
    recurrent = net.kind.endswith("rnn")
    tokens, options = [[x] * net.inputs] * (1 + recurrent), ["--tokens", 2] * recurrent
    given = tokens if recurrent else tokens[0]
    expected = np.array(evaluate(net, given), dtype=float).ravel()
    run_export(cli, source, "json")
    assert Network.load("out.json") == net
    run_export(cli, source, "sympy", *options)
    y = runpy.run_path("out.sympy")["network"](
        *sum(tokens, []), digits=None if net.activation.is_exact else 60
    )
    np.testing.assert_allclose(np.array(y, dtype=float), expected, atol=1e-9)
    run_export(cli, "out.json", "onnx", "--dtype", "float64")
    (z,) = (
        pytest.importorskip("onnxruntime")
        .InferenceSession("out.onnx")
        .run(None, {"x": np.array(tokens, dtype=float)})
    )
    np.testing.assert_allclose(z.ravel(), expected, atol=1e-4)
    if net.activation.is_exact:
        exact = list(np.array(net(given), dtype=object).flat)
        assert y == list(map(sympy.Rational, exact))
        run_export(cli, "out.json", "smt2", *options)
        text = check_linear_syntax(Path("out.smt2").read_text())
        text = re.sub(
            r"\(declare-const (\S+) Real\)",
            rf"(define-fun \1 () Real (/ {x.numerator} {x.denominator}))",
            text,
        )
        outputs = re.findall(r"\(define-fun (\|?y\S*) ", text)
        text += "".join(
            f"(declare-const out{j} Real)(assert (= out{j} {name}))" for j, name in enumerate(outputs)
        )
        model = solve_query(text)[1]
        assert [model[f"out{j}"] for j in range(len(exact))] == exact


@pytest.mark.parametrize("path", STOCK, ids=lambda path: path.name)
def test_a_stock_certificate(cli, path):
    if (data := Certificate.load(path).data)["network"] is not None:
        check_values(cli, path, Network.from_json(data["network"]), Fraction(5, 16))
    run_export(cli, path, "latex")
    assert f"Verdict: {data['verdict']}." in Path("out.latex").read_text()
    if data["id"] == "resnet.A2":
        assert "cannot state" in cli("export", path, "--to", "smt2", "--out", "out.smt2").get_error_line()
    else:
        run_export(cli, path, "smt2")
        check_linear_syntax(Path("out.smt2").read_text())


@pytest.mark.parametrize("x", ["-3/8", "1/2", "7/16"])
def test_steps_and_floors_in_a_network(cli, x):
    check_values(cli, DISCONTINUOUS, DISCONTINUOUS, Fraction(x))


@pytest.mark.parametrize(
    ("show", "latex", "holds_at_half"),
    [
        ("step(x - 1/2) == 1", r"\mathbf{1}[x - \frac{1}{2} \ge 0]", True),
        ("step(x - 1/2) == 0", r"\mathbf{1}[x - \frac{1}{2} \ge 0]", False),
        ("floor(-3*x) == -2", r"\lfloor - 3 x \rfloor", True),
        ("floor(-3*x) == -3/2", r"\lfloor - 3 x \rfloor", False),
        ("x^2*y == 1/4", r"x \cdot x \cdot y", True),
        ("x^2*y == 2*x + y", r"x \cdot x \cdot y", False),
    ],
)
def test_nonlinear_gates_in_a_claim_are_exported(cli, show, latex, holds_at_half):
    found = prove(HAT, "x == 1/2", show)
    assert bool(found) == holds_at_half
    for to in ("smt2", "sympy", "latex"):
        run_export(cli, save_result(found), to)
    assert solve_query(check_linear_syntax(Path("out.smt2").read_text()))[0] == (
        "unsat" if holds_at_half else "sat"
    )
    file, half = runpy.run_path("out.sympy"), sympy.Rational(1, 2)
    assert (
        all(claim.xreplace(file["values"]({file["x"]: half})) for _, claim in file["claims"]) == holds_at_half
    )
    assert bool(found.specification.subs({"x": half, "y": 1})) == holds_at_half
    assert latex in Path("out.latex").read_text()
    assert (
        "vnnlib is linear"
        in cli("export", "certificate.json", "--to", "vnnlib", "--out", "p").get_error_line()
    )


def test_integer_variable_keeps_the_linear_syntax(cli):
    run_export(cli, save_result(prove(HAT, "0 <= j <= 2, 3*x == j", "3*y <= 2*j", integers=["j"])), "smt2")
    assert solve_query(check_linear_syntax(Path("out.smt2").read_text()))[0] == "unsat"


def test_networks_by_name_are_exported_and_defined(cli):
    found = prove({"f": HAT, "g": DISCONTINUOUS}, "1/2 <= x <= 1", "f(x) <= g(x)")
    for to in ("smt2", "sympy", "latex"):
        run_export(cli, save_result(found), to)
    assert solve_query(Path("out.smt2").read_text())[0] == "unsat"
    assert (
        "The network g" in Path("out.latex").read_text()
        and "$f(x) \\le g(x)$" in Path("out.latex").read_text()
    )


def test_picture_of_a_discontinuous_network_has_its_range():
    (picture,), remark = plot_figures(prove(DISCONTINUOUS, "0 <= x <= 1", "y <= 3"))
    assert not remark and "The samples run from 0 to 3." in picture.caption
