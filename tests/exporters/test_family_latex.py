"""A family's certificate as a lemma and a proof in LaTeX."""

import json
import re
from pathlib import Path

import pytest

from exactnets import check_lemma
from exactnets.exporters.family_notation import FamilyNotation
from exactnets.lemma import check_family
from exactnets.trusted.vcgen.text_parser import parse_families
from tests.exporters.test_formats import compile_latex, run_export
from tests.support.families import TWO_STAGES, format_family, format_identity_family
from tests.support.family_samples import SHAPES, get_family_result
from tests.support.results import get_result, save_result


def export_document(cli, result):
    run_export(cli, save_result(result), "latex")
    return Path("out.latex").read_text(encoding="ascii")


def export_text(cli, result):
    """Return the document's body, with its whitespace collapsed."""
    return " ".join(export_document(cli, result).partition(r"\begin{document}")[2].split())


@pytest.mark.parametrize("result_id", ["yarotsky.square", "arora.max", "minwidth.lemma16"])
def test_library_family_takes_at_most_two_pages(cli, result_id):
    compile_latex(export_document(cli, f"{result_id} for all parameters"))
    assert int(re.search(r"all\.pdf \((\d+) page", Path("all.log").read_text("latin-1"))[1]) <= 2


def test_lemma_has_hypotheses_steps_sizes_and_claims_and_then_a_proof(cli):
    lemma, _, proof = export_text(cli, get_family_result("loop")).partition(r"\end{lemma}")
    parts = [
        r"Let $n$ be an integer. Assume that $n \ge 0$.",
        r"For $i = 1, \dots, n$:",
        r"$s \leftarrow \operatorname{ReLU}(s + \frac{1}{2})$",
        "has depth at most $n$.",
        r"Write $\textit{total} = \frac{n}{2}$. Suppose that $x \ge 0$.",
        r"$y \ge x + \textit{total}$",
    ]
    assert re.search(".*".join(map(re.escape, parts)), lemma) and "width" not in lemma
    assert r"with $i = 0$ and after each iteration $i$, is that $s = x + \frac{i}{2}$." in proof
    assert r"\texttt{certificate.json}" in proof and "whole lemma" not in lemma + proof


def test_refuted_family_has_its_counterexample_and_no_lemma(cli):
    text = export_text(cli, check_lemma("lemma16", all_parameters=True, as_printed=True))
    assert "Refuted claim (quantiser)" in text and re.search(r"Take \$M = \d\$.* Then \(C\d\) fails", text)
    assert r"\begin{lemma}" not in text and r"\begin{proof}" not in text


def test_refuted_size_is_named(cli):
    text = export_text(
        cli, check_family(format_family("width 0; input x; h := relu(x); output h; claim y >= 0"))
    )
    assert "Expected f: width at most 0; found width 1." in text


def test_forged_certificate_has_no_lemma_and_no_proof(cli):
    forged = json.dumps(get_family_result("loop").certificate.data).replace("n/2", "2*n/3")
    Path("forged.json").write_text(forged)
    run_export(cli, "forged.json", "latex")
    text = Path("out.latex").read_text()
    assert "Unverified claim" in text and r"\begin{lemma}" not in text and r"\begin{proof}" not in text


def test_library_family_is_cited_without_its_construction(cli):
    caller = """integer k; assume k >= 1; input x; suppose 0 <= x <= 1;
    z := yarotsky.square(x, m = 2*k); output z; claim y <= 1"""
    text = export_text(cli, check_family(format_family(caller)))
    citation, _, own = text.partition(r"\end{lemma}")
    assert "yarotsky.square.square, cited" in citation and r"\leftarrow" not in citation
    assert r"Suppose that $0 \le x \le 1$" in citation and r"$0 \le y \le x$" in citation
    assert r"{yarotsky.square.square}}(x)$, with its $m := 2 k$." in own and text.count(r"\begin{proof}") == 1


def test_density_is_stated_as_a_theorem(cli):
    theorem = export_text(cli, "minwidth.theorem1 for all parameters").partition(r"\begin{theorem}")[2]
    assert r"ReLU networks that have width at most $\max(d_{x}, d_{y}, 2)$ are dense in $L^p(" in theorem
    assert "This last argument is not part of the certificate." in theorem


def test_premise_on_paper_is_stated(cli):
    result = get_result("minwidth.lemma22 for all parameters")
    assert "Premise, which is not part of the certificate" in export_text(cli, result)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("2*3*a >= a*2^n", r"$2 \cdot 3 a \ge a \cdot {2}^{n}$"),
        ("x1 >= v[1] + w[1] + w1", r"$x_{1} \ge v_{1} + w[1] + w_{1}$"),
        ("sqrt(a) >= eps", r"$\textit{sqrt}(a) \ge {\varepsilon}$"),
        (
            "div(n + 1, 2) >= mod(n - 1, 2)",
            r"$\bigl\lfloor \frac{n + 1}{2} \bigr\rfloor \ge ((n -1) \bmod 2)$",
        ),
        ("sum(v[j] + 1 for j in 1 .. n)*a >= 0", r"$(\sum_{j = 1}^{n} (v_{j} + 1)) a \ge 0$"),
        ("max(v[j] for j in 1 .. n) + 1 >= 0", r"$(\max_{1 \le j \le n} v_{j}) + 1 \ge 0$"),
        ("a > 0 or a < 0, n > 0 => a != 0", r"if $(a > 0 \lor a < 0)$ and $n > 0$, then $a \ne 0$"),
        (
            "(for j in 1 .. n: v[j] > 0) => a > 0",
            r"if $(\forall j \in \{1, \dots, n\}\colon v_{j} > 0)$, then $a > 0$",
        ),
        (
            "piecewise((1, a > 0), (0, true)) >= 0",
            r"$\left.\begin{cases} 1 & \text{if } a > 0 \\ 0 & \text{otherwise} \end{cases}\right\} \ge 0$",
        ),
    ],
)
def test_notation_preserves_meaning(formula, expected):
    declarations = "integer n; real a, eps, x1, w1, v[1 .. n], w[1 .. n]; function sqrt(u)"
    (family,) = parse_families(format_identity_family(declarations, formula)).values()
    (claim,) = family.claims.values()
    assert " ".join(FamilyNotation(family).format_sentence(claim).split()) == expected


def test_every_shape_compiles_and_names_stay_text(cli):
    loops = ";".join(f">{'    ' * depth}for i{depth} in 1 .. 1:" for depth in range(4))
    odd = format_family(
        f"real a_b_, alpha; input x; s := x; for i in 1 .. 1:; {loops}; >{'    ' * 4}s := relu(s); output s;"
        r' claim "] \input{x} $^_%&~{ é": a_b_^2 + alpha^2 >= 0',
        "odd_name",
    )
    results = [get_family_result(shape, is_true) for shape in SHAPES for is_true in (True, False)]
    documents = [
        export_document(cli, result) for result in [*results, check_family(TWO_STAGES), check_family(odd)]
    ]
    assert "\\input" not in documents[-1] and r"\textbackslash{}input\{x\}" in documents[-1]
    assert "carry $b$ through its layers" in documents[-2]
    compile_latex(*documents)
