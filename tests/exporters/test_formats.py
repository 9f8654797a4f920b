"""JSON, ONNX, VNN-LIB, sympy and LaTeX exports, each read back by an independent reader."""

import runpy
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import onnx
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from onnx.reference import ReferenceEvaluator

from exactnets import Network, check_lemma, prove
from exactnets.exporters.to_onnx import round_to_nearest
from exactnets.precision import evaluate
from exactnets.trusted.networks.activation import DEFAULT_PARAMETERS
from tests.support.dense import HAT, build_dense, widen_network
from tests.support.results import ALL_RESULTS, PROVED, REFUTED, build_sample_network, get_result, save_result

KINDS = ["dense", "resnet", "rnn", "brnn"]
NETWORKS = [(kind, "relu") for kind in KINDS] + [
    ("dense", name) for name in DEFAULT_PARAMETERS if name != "relu"
]
NETWORKS += [("brnn", "silu"), ("rnn", {"name": "celu", "alpha": "1/3"})]
NETWORKS += [("dense", {"name": "softplus", "alpha": "7/2"})]
POINTS = [["1/2", "-3/4"], [-2, "5/4"], [3, 1]]


def run_export(cli, source, to, *options):
    if isinstance(source, Network):
        source.save(source := "net.json")
    run = cli("export", source, "--to", to, "--out", f"out.{to}", *options)
    assert run.code == 0, run
    return run


def compute_expected_outputs(net):
    recurrent = net.kind.endswith("rnn")
    return np.array(evaluate(net, POINTS) if recurrent else [evaluate(net, x) for x in POINTS], dtype=float)


def test_json_is_the_network_of_a_certificate_or_an_onnx_file(cli):
    run_export(cli, save_result("resnet.B1"), "json")
    assert Network.load("out.json") == get_result("resnet.B1").network
    run_export(cli, HAT, "onnx")
    run_export(cli, "out.onnx", "json")
    assert Network.load("out.json") == HAT


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float64", 1e-12)])
@pytest.mark.parametrize(("kind", "activation"), NETWORKS)
def test_onnxruntime_computes_the_network(cli, kind, activation, dtype, tolerance):
    net = build_sample_network(kind, activation)
    assert f"Rounding to {dtype} changed" in run_export(cli, net, "onnx", "--dtype", dtype).out
    onnx.checker.check_model("out.onnx", full_check=True)
    x = np.array([[float(Fraction(entry)) for entry in point] for point in POINTS], dtype=dtype)
    if (activation, dtype) == ("gelu", "float64"):  # onnxruntime has no Erf for doubles
        (y,), tolerance = ReferenceEvaluator("out.onnx").run(None, {"x": x}), 1e-6
    else:
        (y,) = pytest.importorskip("onnxruntime").InferenceSession("out.onnx").run(None, {"x": x})
    np.testing.assert_allclose(y, compute_expected_outputs(net), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_softplus_is_accurate_for_large_negative_arguments(cli, dtype):
    Network.from_arrays([[[1]], [[2**60]]], [[0], [0]], "softplus").save("net.json")
    assert cli("export", "net.json", "--to", "onnx", "--dtype", dtype, "--out", "net.onnx").code == 0
    (actual,) = (
        pytest.importorskip("onnxruntime")
        .InferenceSession("net.onnx")
        .run(None, {"x": np.array([[-40]], dtype)})
    )
    assert actual.item() == pytest.approx(2**60 * np.exp(-40), rel=1e-5)


def test_an_exported_resnet_is_read_back_as_one(cli):
    net = check_lemma("B1", knots=[0, 1], values=[1], delta="1/4").network
    assert "Every weight is exact" in run_export(cli, net, "onnx").out
    run_export(cli, "out.onnx", "json")
    assert Network.load("out.json") == net


def test_changed_weights_are_counted(cli):
    assert "changed 2 of 3 weights" in run_export(cli, build_dense(([["1/3", "1/2"]], ["1e-60"])), "onnx").out


@given(st.floats(-3e38, 3e38) | st.floats(-1e-37, 1e-37))
def test_rounding_agrees_with_numpy(x):
    assert round_to_nearest(Fraction(x), "float32") == Fraction(float(np.float32(x)))
    assert round_to_nearest(Fraction(x) / 3, "float64") == Fraction(x / 3)


def test_a_weight_is_rounded_once():
    assert round_to_nearest(1 + Fraction(1, 2**24) + Fraction(1, 2**80), "float32") == 1 + Fraction(1, 2**23)


def test_too_few_bits_are_a_warning(cli):
    path = save_result(check_lemma("lemma14", dy=14, M=2))
    run = run_export(cli, path, "onnx")
    assert "warning: the network needs" in run.err and "--dtype float64 is enough" in run.err
    assert run_export(cli, path, "onnx", "--dtype", "float64").err == ""


# The maximum of five is slow to prove again, once its maxima are written as cases.
@pytest.mark.parametrize("name", [name for name in PROVED + REFUTED if name != "bakaev.max5"])
def test_vnnlib_reads_back_with_the_same_verdict_or_is_refused(cli, name):
    actual = (
        check_lemma(name, knots=[[0, 1], [0, 1]]) if name in ("resnet.B3", "resnet.C1") else get_result(name)
    )
    run = cli("export", save_result(actual), "--to", "vnnlib", "--out", "p.vnnlib")
    always = ("lemma6", "lemma7", "lemma13", "lemma15", "lemma16", "lemma17", "theorem1", "B1", "C1", "F")
    if run.code and name.split()[0].partition(".")[2] not in always:
        assert "vnnlib" in run.get_error_line()
    else:
        assert prove("certificate.json", "p.vnnlib").verdict == actual.verdict


@pytest.mark.parametrize(
    ("assume", "show", "verdict"),
    [
        ("0 <= x <= 1", "y == 1 - abs(2*x - 1)", "proved"),
        ("0 <= x <= 1 + 1e-30", "y == max(0, 1 - abs(2*x - 1))", "refuted"),
        ("0 <= x < 1/3", "y < 2/3", "proved"),
        ("0 <= x <= 1/3", "y < 2/3", "refuted"),
        ("x == 1/7 or x <= -0.25", "y == 2/7 or y == 0", "proved"),
        ("true", "y != x - 5", "refuted"),
        ("true", "x <= x", "proved"),
        ("true", "x < x", "refuted"),
    ],
)
def test_vnnlib_is_exact(cli, assume, show, verdict):
    actual = prove(HAT, assume, show)
    run_export(cli, save_result(actual), "vnnlib")
    assert actual.verdict == prove(HAT, "out.vnnlib").verdict == verdict


def test_vnnlib_uses_the_conventional_layout(cli):
    run_export(cli, save_result(prove(HAT, "-0.5 <= x <= 1", "0 <= y <= 1")), "vnnlib")
    assert [line for line in Path("out.vnnlib").read_text().splitlines() if line[0] != ";"] == [
        "(declare-const X_0 Real)",
        "(declare-const Y_0 Real)",
        "(assert (>= X_0 -0.5))",
        "(assert (<= X_0 1.0))",
        "(assert (or",
        "    (and (< Y_0 0.0))",
        "    (and (> Y_0 1.0))",
        "))",
    ]


@pytest.mark.parametrize(("kind", "activation"), NETWORKS)
def test_the_sympy_file_computes_the_network(cli, kind, activation):
    net, recurrent = build_sample_network(kind, activation), kind.endswith("rnn")
    run_export(cli, net, "sympy", *["--tokens", 3] * recurrent)
    f, digits = runpy.run_path("out.sympy")["network"], None if net.activation.is_piecewise_linear else 30
    y = f(*sum(POINTS, []), digits=digits) if recurrent else [f(*x, digits=digits) for x in POINTS]
    np.testing.assert_allclose(
        np.array(y, dtype=float).reshape(3, 2), compute_expected_outputs(net), rtol=1e-13
    )
    if digits is None and not recurrent:
        assert y[0] == list(map(sympy.Rational, net(POINTS[0])))


@pytest.mark.parametrize("name", ALL_RESULTS)
def test_the_sympy_file_has_every_claim(cli, name):
    run_export(cli, save_result(name), "sympy")
    actual, problem = runpy.run_path("out.sympy"), get_result(name).query.problem
    assert [claim for claim, _ in actual["claims"]] == [claim.name for claim in problem.claims]
    assert ("network" in actual) == (get_result(name).network is not None)


def test_sympy_claims_fail_only_at_a_counterexample(cli):
    run_export(cli, save_result("minwidth.lemma16 as printed"), "sympy")
    actual = runpy.run_path("out.sympy")
    for x, failing in ((0, ["the range (4)"]), (1, [])):
        values = actual["values"]({actual["x"]: x})
        assert [name for name, claim in actual["claims"] if not claim.xreplace(values)] == failing


def test_sympy_file_size_is_linear_in_the_depth(cli):
    huge = build_dense(([[1]], [0]), ([[1]], [0])).to_json()
    huge["layers"][-1]["bias"] = ["1e5000"]
    huge["layers"][:1] *= 1200
    run_export(cli, Network.from_json(huge), "sympy")
    assert Path("out.sympy").stat().st_size < 80_000
    assert runpy.run_path("out.sympy")["network"](2) == [10**5000 + 2]


def compile_latex(*bodies):
    """Compile the documents' bodies as one, because starting pdflatex takes longer than typesetting them."""
    if shutil.which("pdflatex") is None:
        pytest.skip("pdflatex is not installed")
    head = bodies[0].partition("\\begin{document}")[0]
    inner = [body.partition("\\begin{document}")[2].rpartition("\\end{document}")[0] for body in bodies]
    Path("all.tex").write_text(f"{head}\\begin{{document}}{''.join(inner)}\\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "all.tex"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stdout[-1500:]
    assert "Overfull" not in run.stdout, run.stdout[-1500:]


def test_latex_compiles_and_fits_the_page(cli):
    bodies = []
    wide = build_dense(([[f"{k}/7" for k in range(400)]], ["1e-900"]), ([[1]], [0]))
    for source in [*ALL_RESULTS, wide, build_sample_network("dense", "selu")]:
        run_export(cli, save_result(source) if isinstance(source, str) else source, "latex")
        bodies.append(Path("out.latex").read_text())
    assert r"$y_{1} = " in bodies[-1] and r"\varphi(\frac{1}{3} x_{1} - x_{2} + \frac{1}{10})" in bodies[-1]
    compile_latex(*bodies)


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        (HAT, ["--to", "vnnlib"], "requires a certificate"),
        (HAT, ["--to", "pdf"], "--to"),
        (HAT, ["--to", "smt2", "--dtype", "float64"], "--dtype is for --to onnx"),
        (HAT, ["--to", "smt2", "--tokens", 2], "recurrent"),
        (HAT, ["--to", "json", "--out", "in.json"], "the file being read"),
        (HAT, ["--to", "json", "--out", "."], "the name of a file"),
        (build_sample_network("rnn"), ["--to", "sympy"], "give --tokens"),
        (build_sample_network("dense", "gelu"), ["--to", "smt2"], "no exp"),
        (build_dense(([["1e39"]], [0])), ["--to", "onnx"], "too large for float32"),
        ("minwidth.lemma10", ["--to", "onnx"], "has none"),
        ("minwidth.lemma10", ["--to", "json"], "has none"),
        ("minwidth.lemma14", ["--to", "vnnlib"], "uses n1"),
        ("minwidth.lemma28", ["--to", "vnnlib"], "recurrent"),
    ],
)
def test_unsupported_export_is_rejected(cli, source, arguments, message):
    save_result(source, "in.json") if isinstance(source, str) else source.save("in.json")
    assert message in cli("export", "in.json", "--out", "out", *arguments).get_error_line()
    assert not Path("out").exists()


def test_vnnlib_refuses_a_refutation_by_width(cli):
    path = save_result(
        check_lemma("lemma16", network=widen_network(get_result("minwidth.lemma16").network, neurons=2))
    )
    assert "width at most 2" in cli("export", path, "--to", "vnnlib", "--out", "out").get_error_line()


def test_a_missing_onnx_package_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "exactnets.exporters.to_onnx")
    assert (
        "pip install onnx"
        in cli("export", save_result("resnet.A3"), "--to", "onnx", "--out", "out").get_error_line()
    )


@pytest.mark.parametrize("to", ["json", "onnx", "vnnlib", "smt2", "sympy", "latex"])
def test_export_is_deterministic(cli, to):
    written = set()
    for name in ("a.json", "b.json.gz"):
        run_export(cli, save_result("resnet.F", name), to)
        written.add(Path(f"out.{to}").read_bytes())
    assert len(written) == 1
