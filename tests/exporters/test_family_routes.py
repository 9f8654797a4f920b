"""Every command and format on a family's certificate, proved or refuted, and on its members."""

import pickle
import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from exactnets import BadInput, Network
from exactnets.lemma import check_family, member
from exactnets.precision import evaluate
from exactnets.trusted.vcgen.member import MemberBuilder
from tests.exporters.test_formats import run_export
from tests.exporters.test_smt2 import solve_query
from tests.report.test_report import ParsedPage, run_report
from tests.support.families import format_family
from tests.support.family_samples import MEMBER_SETTINGS, SHAPES, get_family_result, get_family_text
from tests.support.paths import ROOT
from tests.support.results import save_result

each_shape = pytest.mark.parametrize("shape", SHAPES)
each_verdict = pytest.mark.parametrize("is_true", [True, False], ids=["proved", "refuted"])


def list_set_options(shape):
    return [word for setting in MEMBER_SETTINGS[shape] for word in ("--set", setting)]


@each_shape
@each_verdict
def test_verify_pickle_and_notebook_keep_the_verdict_and_the_claim(cli, shape, is_true):
    result = get_family_result(shape, is_true)
    claim_line = get_family_text(shape, is_true).splitlines()[-1]
    run = cli("verify", save_result(result), "--claims")
    assert run.code == (0 if is_true else 1) and claim_line in run.out
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.verdict, copy.reasons, copy.notes) == (result.verdict, result.reasons, result.notes)
    assert claim_line in ParsedPage(result._repr_html_()).text


@each_shape
@each_verdict
def test_report_draws_a_member(cli, shape, is_true):
    result = get_family_result(shape, is_true)
    page = ParsedPage(run_report(cli, save_result(result))[1])
    assert "if this is to be a proof" not in page.text
    if (shape, is_true) == ("function", False):  # the counterexample's activation is the constant 0
        assert "could not be drawn: a network's activation must be" in page.text
        return
    assert "The member of sample at" in page.text, page.text[-400:]
    assert ("The cross marks the counterexample" in page.text) != is_true


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "function"])
@each_verdict
def test_z3_agrees_with_the_verdict(cli, shape, is_true):
    run_export(cli, save_result(get_family_result(shape, is_true)), "smt2")
    assert solve_query(Path("out.smt2").read_text())[0] == ("unsat" if is_true else "sat")


def test_smt2_refuses_a_counterexample_that_is_no_network(cli):
    path = save_result(get_family_result("function", is_true=False))
    assert "smt2 cannot state" in cli("export", path, "--to", "smt2", "--out", "out").get_error_line()


@each_shape
@each_verdict
def test_sympy_file_has_the_verdict(cli, shape, is_true):
    result = get_family_result(shape, is_true)
    run_export(cli, save_result(result), "sympy")
    assert runpy.run_path("out.sympy")["verdict"] == result.verdict


@each_shape
@each_verdict
def test_exported_text_has_the_same_verdict(cli, shape, is_true):
    result = get_family_result(shape, is_true)
    run_export(cli, save_result(result), "family")
    (line,) = cli("check", "out.family", "--json").lines
    assert line["verdict"] == result.verdict


def test_exported_text_has_the_inferred_invariant_and_the_called_family(cli):
    text = get_family_text("loop").replace("    invariant s == x + i/2\n", "")
    run_export(cli, save_result(check_family(text)), "family")
    assert "invariant" in Path("out.family").read_text()
    caller = "input x; suppose 0 <= x <= 1; z := yarotsky.square(x, m = 2); output z; claim y <= 1"
    run_export(cli, save_result(check_family(format_family(caller))), "family")
    assert "from yarotsky.square" in Path("out.family").read_text() and cli("check", "out.family").code == 0


@pytest.mark.parametrize("to", ["json", "onnx"])
@each_verdict
def test_format_for_one_network_asks_for_set(cli, to, is_true):
    path = save_result(get_family_result("arrays", is_true))
    assert "--set" in cli("export", path, "--to", to, "--out", "out").get_error_line()


@each_shape
@pytest.mark.parametrize("to", ["json", "onnx", "smt2", "sympy", "latex"])
def test_member_is_exported(cli, shape, to):
    tokens = ["--tokens", 2] if shape == "recurrent" and to not in ("json", "onnx") else []
    run = run_export(cli, save_result(get_family_result(shape)), to, *list_set_options(shape), *tokens)
    assert Path(f"out.{to}").stat().st_size and "Verdict" not in run.out


@each_verdict
def test_member_with_arrays_has_the_expected_outputs(cli, is_true):
    path = save_result(get_family_result("arrays", is_true))
    run = run_export(cli, path, "json", *list_set_options("arrays"))
    assert ("does not prove" in run.err) != is_true
    assert list(evaluate(Network.load("out.json"), [1, 5])) == [Fraction(2, 3), -2]
    run_export(cli, path, "onnx", "--dtype", "float64", *list_set_options("arrays"))
    (outputs,) = ReferenceEvaluator("out.onnx").run(None, {"x": np.array([[1.0, 5.0]])})
    assert outputs[0] == pytest.approx([2 / 3, -2])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["d=2", "b=[1]", "W=[[1, 2], [3, 4]]"], "one for each of 1 .. 2"),
        (["d=0", "b=[]", "W=[[], []]"], "d >= 1"),
        (["d=1", "b=[1]"], "W"),
    ],
)
def test_inadmissible_settings_are_refused(cli, settings, message):
    options = [word for setting in settings for word in ("--set", setting)]
    run = cli("export", save_result(get_family_result("arrays")), "--to", "json", "--out", "m.json", *options)
    assert message in run.get_error_line() and not Path("m.json").exists()


def test_certificate_in_format_2_is_exported(cli):
    (path,) = (ROOT / "tests" / "released" / "certificates").glob(
        "yarotsky.square.all-parameters.proved.format2*"
    )
    run_export(cli, path, "latex")
    assert r"\begin{lemma}" in Path("out.latex").read_text()
    run_export(cli, path, "json", "--set", "m=2")
    assert list(evaluate(Network.load("out.json"), ["1/4"])) == [Fraction(1, 16)]


DENSE_LAYERS = """integer d, L; assume d >= 1, L >= 0; input x[1 .. d]; h[j in 1 .. d] := x[j];
for i in 1 .. L:; >h[j in 1 .. d] := relu(sum((j - c)/7*h[c] for c in 1 .. d) + 1); output h[1]; claim true"""


@pytest.mark.parametrize(("width", "depth"), [(4000, 1), (100, 2000)])
def test_too_many_weights_are_refused_before_any_is_built(monkeypatch, width, depth):
    monkeypatch.setattr(MemberBuilder, "build_member", lambda *_: pytest.fail("the member is being built"))
    with pytest.raises(BadInput, match=f"weights in a member: {width * (width + 1) * depth + 1:,}"):
        member(format_family(DENSE_LAYERS), d=width, L=depth)


def test_composed_affine_maps_count_each_weight_once(monkeypatch):
    monkeypatch.setattr("exactnets.builders.members.MAX_MEMBER_WEIGHTS", 1000)
    lines = """integer d; assume d >= 1; input x[1 .. d]; z[j in 1 .. d] := sum(j*x[c] for c in 1 .. d);
    h[j in 1 .. d] := relu(sum(z[c] for c in 1 .. d) + j); output h[1]; claim true"""
    assert member(format_family(lines), d=20).width == 20
