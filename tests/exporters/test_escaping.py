"""A user's names and titles are escaped in every output format."""

import runpy
from pathlib import Path

import pytest

from exactnets import Result
from exactnets.api.certifying import certify_construction
from exactnets.api.formatting import escape_unprintable
from exactnets.builders.construction import Construction
from exactnets.trusted.checker import registry
from tests.exporters.test_formats import compile_latex, run_export
from tests.exporters.test_smt2 import solve_query
from tests.report.test_report import ParsedPage, run_report
from tests.support.dense import HAT
from tests.support.results import MARKUP, save_result


def write_user_lemma(**given):
    parameters = registry.load_statement("user.odd").parse_parameters({"title": MARKUP, **given})
    found = certify_construction(Result("user.odd", "instance"), parameters, Construction(HAT), "user")
    assert found
    return found


@pytest.fixture(scope="module")
def lemma():
    """Its variables have names that SMT-LIB, Python or the exports themselves use."""
    names = ["ite", "define", "v2", "claims", "to_real", "z"]
    claim = {"assume": ", ".join(f"{name} >= 1" for name in names), "show": "y <= ite + z - 1"}
    return write_user_lemma(reals=names, claims={MARKUP: claim}, distinct={MARKUP: [[1, 2], [1, 3]]})


def test_in_smt2(cli, lemma):
    run_export(cli, save_result(lemma), "smt2")
    text = Path("out.smt2").read_text(encoding="ascii")
    assert [line for line in text.splitlines() if line.startswith("(assert")] == [
        "(assert (not (and claim.1 claim.2)))"
    ]
    assert solve_query(text)[0] == "unsat" and solve_query(text.replace("(not (and", "(and (and"))[0] == "sat"


def test_in_vnnlib(cli):
    claims = {MARKUP: {"assume": "0 <= x <= 1", "show": "y <= 1"}}
    run_export(cli, save_result(write_user_lemma(claims=claims, distinct={MARKUP: [1, 2]})), "vnnlib")
    assert all(line[0] == ";" for line in Path("out.vnnlib").read_text().splitlines() if "false" in line)
    assert cli("prove", "certificate.json", "out.vnnlib").code == 0


def test_in_python(cli, lemma):
    run_export(cli, save_result(lemma), "sympy")
    found = runpy.run_path("out.sympy")
    ((name, claim),) = found["claims"]
    assert name == MARKUP and {"ite", "define", "v2", "claims"} < set(map(str, claim.free_symbols))
    assert found["network"]("1/4") == [found["Rational"](1, 2)]


def test_in_latex(cli, lemma):
    run_export(cli, save_result(lemma), "latex")
    text = Path("out.latex").read_text(encoding="ascii")
    assert "\\input" not in text and r"\textbackslash{}input\{x\}" in text
    compile_latex(text)


def test_in_the_report_and_a_notebook(cli, lemma):
    for source in (run_report(cli, save_result(lemma, "<i>&amp;.json"))[1], lemma._repr_html_()):
        page = ParsedPage(source)
        assert escape_unprintable(MARKUP) in page.text and "script" not in {tag for tag, _ in page.tags}
    assert "<i>&amp;.json" in ParsedPage(Path("r.html").read_text(encoding="utf-8")).text
