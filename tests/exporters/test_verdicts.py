"""The verdict and the statement in an exported file are those that were checked."""

import json
import re
import runpy
from pathlib import Path

import onnx
import pytest

from exactnets import Certificate, check_lemma, prove, verify
from exactnets.exporters.latex_syntax import format_claim
from tests.exporters.test_escaping import write_user_lemma
from tests.exporters.test_formats import compile_latex, run_export
from tests.report.test_report import ParsedPage, run_report
from tests.support.dense import HAT
from tests.support.results import get_result, save_result

FORMATS = ["onnx", "vnnlib", "smt2", "sympy", "latex", "report", "notebook"]
FAMILY_RESULT = "minwidth.lemma16 for all parameters"
LONG = " + ".join(["x"] * 400) + " + 987654321"


def get_exported_text(cli, found, to):
    """Return the text of the export, with its whitespace collapsed."""
    if to in ("report", "notebook"):
        text = ParsedPage(
            run_report(cli, save_result(found))[1] if to == "report" else found._repr_html_()
        ).text
    else:
        run_export(cli, save_result(found), to)
        text = onnx.load("out.onnx").doc_string if to == "onnx" else Path(f"out.{to}").read_text()
    return " ".join(text.split())


@pytest.mark.parametrize("to", FORMATS)
def test_refutation_is_stated_with_its_counterexample(cli, to):
    text = get_exported_text(cli, prove(HAT, "x == 1/2", "y <= 1/2"), to)
    assert "refuted" in text and "is false" in text and "fails at x = 1/2" in text
    assert r"\begin{lemma}" not in text and "Verdict: proved" not in text


@pytest.mark.parametrize("to", FORMATS)
def test_proof_is_stated_with_the_untruncated_claim(cli, to):
    text = get_exported_text(cli, prove(HAT, "0 <= x <= 1", f"y <= {LONG}"), to)
    assert "proved" in text and "refuted" not in text.lower().replace("refuted means", "") and LONG in text


@pytest.mark.parametrize("to", FORMATS)
def test_vacuity_and_unknown_vacuity_are_stated(cli, to):
    assert "Vacuous" in get_exported_text(cli, prove(HAT, "0 <= x <= 1, y >= 2", "y == 7"), to)
    data = prove(HAT, "0 <= x <= 1", "y <= 1").certificate.data | {"witness": None}
    assert "It is not known whether" in get_exported_text(cli, verify(Certificate(data)), to)


@pytest.mark.parametrize("to", FORMATS)
def test_label_is_marked_as_unchecked(cli, to):
    assert "encoder (not checked)" in get_exported_text(cli, check_lemma("lemma5", dx=1, encoder="grid"), to)


@pytest.mark.parametrize("to", FORMATS[:5] + ["json"])
def test_a_forged_certificate_is_not_exported_as_proved(cli, to):
    data = prove(HAT, "0 <= x <= 1", "y <= 1").certificate.data
    Path("c.json").write_text(json.dumps(data | {"parameters": data["parameters"] | {"show": "y <= 0"}}))
    assert "Verdict: none" in run_export(cli, "c.json", to).out
    content = Path(f"out.{to}").read_bytes()
    assert to == "json" or (b"Verdict: none" in content and rb"\begin{lemma}" not in content)


def test_the_sympy_file_has_the_verdict_as_a_value(cli):
    run_export(cli, save_result("minwidth.lemma16 as printed"), "sympy")
    assert runpy.run_path("out.sympy")["verdict"] == "refuted"


def get_lemma_environment(cli, found):
    return re.search(r"\\begin\{lemma\}(.*)\\end\{lemma\}", get_exported_text(cli, found, "latex"))[1]


def test_latex_of_a_user_lemma_has_title_hypotheses_and_claims(cli):
    claims = {"peaks": {"assume": "0 <= j <= 1, 2*x == j", "show": "abs(y - top) <= 2^-9"}}
    given = {"integers": ["j"], "define": [{"name": "top", "value": "j/1"}], "distinct": {"the ends": [0, 1]}}
    text = get_lemma_environment(cli, write_user_lemma(title="The hat", claims=claims, width=2, **given))
    for part in (
        "[{The hat}]",
        r"Let $j \in \mathbb{Z}$.",
        r"$\frac{j}{1}$",
        r"(peaks)} If $0 \le j \le 1$ and $2 \cdot x = j$, then $\lvert y -",
        r"\rvert \le {2}^{-9}$.",
        "width at most 2",
        "the ends are distinct: [0, 1]",
        "Verdict: proved.",
    ):
        assert part in text


def test_latex_gives_a_papers_lemma_with_its_parameters(cli):
    text = get_lemma_environment(cli, get_result("minwidth.lemma16"))
    assert "[{The quantiser}] A ReLU network of width 2 has" in text and "Here M = 3." in text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a - (b - c) - (d + e)", "a -(b -c) -(d + e)"),
        ("a*(b + c)/d/e*f", r"\frac{a \cdot (b + c) \cdot f}{d \cdot e}"),
        ("a/(b/c)", r"\frac{a}{\frac{b}{c}}"),
        ("(-a)^2 + -a^2 + (a^b)^c", "{(-a)}^{2} -{a}^{2} + {({a}^{b})}^{c}"),
        ("(a/b)^2 * -c", r"{(\frac{a}{b})}^{2} \cdot (-c)"),
        ("1e-30^2 != x1[2]", r"{(1 \cdot 10^{-30})}^{2} \ne x_{1}[2]"),
        ("a < b or c < d and not e < f", r"a < b \lor (c < d \land \lnot (e < f))"),
        ("Implies(Eq(a, delta), Not(true))", r"a = {\delta} \Rightarrow \lnot \text{true}"),
        (
            "Piecewise((a, a < 0), (1, a < 1), (2, True))",
            r"\left.\begin{cases} a & \text{if } a < 0 \\ 1 & \text{else if } a < 1 \\ "
            r"2 & \text{otherwise} \end{cases}\right\}",
        ),
        ("floor(f(a, b)) >= max(a, 0.5)", r"\lfloor f(a, b) \rfloor \ge \operatorname{max}(a, 0.5)"),
    ],
)
def test_latex_preserves_precedence(source, expected):
    assert " ".join(format_claim(source).split()) == f"${expected}$"


def test_latex_typesets_a_piecewise_target_as_cases(cli):
    result = check_lemma("lemma15", target="Piecewise((x, x < 1/2), (1 - x, True))")
    expected = (
        r"target = $\left.\begin{cases} x & \text{if } x < \frac{1}{2} \\ "
        r"1 -x & \text{otherwise} \end{cases}\right\}$."
    )
    assert expected in get_lemma_environment(cli, result)


def test_latex_lists_the_cases_of_a_claim_under_one_heading(cli):
    result = prove(HAT, "x >= 0", "y == Piecewise((2*x, x < 1/2), (2 - 2*x, true))")
    linear_claims = get_exported_text(cli, result, "latex").partition("The linear claims")[2]
    assert linear_claims.count("Piecewise") == 1
    assert r"\emph{Case 2.} If $x \ge \frac{1}{2}$, then $y = - 2 x + 2$." in linear_claims


def test_latex_of_claims_in_text_compiles(cli):
    show = "abs(y - f_1) <= 1e-3 + 2^-3 + 9, not (floor(x) > 2*max(x, 1)^2 and x < 0), mod(j, 2)/2 < 1"
    claims = {"[a]": {"assume": "0 <= x <= 1, j == 0, f_1 == 0", "show": show}}
    found = [write_user_lemma(title="A ] title", integers=["j"], reals=["f_1"], claims=claims, width=2)]
    found += [prove(HAT, "x == 1/2", "y <= 1/2"), prove({"hat_1": HAT}, show="hat_1(x) <= 1")]
    found += [
        prove(
            HAT,
            "x >= 0",
            "y == Piecewise((2*x, x < 1/2), (2 - 2*x, true)), Implies(x > 1, y < pi)",
            reals=["pi"],
        )
    ]
    bodies = []
    for one in found:
        run_export(cli, save_result(one), "latex")
        bodies.append(Path("out.latex").read_text())
    compile_latex(*bodies)


def test_long_parameter_is_not_truncated_in_latex(cli, monkeypatch):
    monkeypatch.setattr("exactnets.exporters.to_latex.MAX_PARAGRAPH", 30_000)
    points = [[k] for k in range(10_000, 16_000)]
    assert f"points = {points}." in get_exported_text(cli, check_lemma("lemma12", points=points), "latex")


@pytest.mark.parametrize("to", ["sympy", "report", "notebook"])
@pytest.mark.parametrize("as_printed", [False, True])
def test_family_text_is_not_truncated(cli, to, as_printed):
    found = (
        check_lemma("lemma16", all_parameters=True, as_printed=True)
        if as_printed
        else get_result(FAMILY_RESULT)
    )
    text = get_exported_text(cli, found, to)
    assert "family quantiser" in text and "output g, (z" in text and "invariant z" not in text
