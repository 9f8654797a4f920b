"""Ambiguous text is rejected at every entry point, and similar unambiguous text is accepted."""

import pytest

from exactnets import BadInput, check_lemma, nets, prove
from exactnets.api.summary import format_lemma_rows
from exactnets.importers.ambiguity import (
    format_saved_text,
    join_claims,
    parse_unambiguous,
    reject_ambiguous,
)
from exactnets.importers.from_sympy import convert_sympy_parameter
from exactnets.trusted.syntax.parser import parse_expression
from exactnets.trusted.syntax.tree import Boolean, ForAll, Implication, Name
from tests.support.dense import HAT, build_dense
from tests.support.paths import ROOT

TWO_OUTPUTS = build_dense(([[1]], [0]), ([[5], [1]], [0, 0]))
RELEASED_CERTIFICATES = ROOT / "tests" / "released" / "certificates"
DECLARED_NAMES = {"e", "clip", "False"}

AMBIGUOUS_TEXTS = [
    ("0 <= y1, y2 <= 1", "<= y1 and y2 <="),
    ("0 <= y1 ,\t y2 <= 1", "two ways"),
    ("x >= 0, 1 > y1,y2 > 0", "To bound both"),
    ("0 <= y1, y2 <= 1 and y1 >= 0", "two ways"),
    ("0 <= y1, y2 <= 1 or y1 < 0", "two ways"),
    ("x < 0 or not 0 <= y1, y2 < 1", "two ways"),
    ("0 <= x <= y1, y2 <= 1", "two ways"),
    ("0 <= y[1], y[2] <= 1", "y[1] and y[2]"),
    ("0 <= f(u), f(v + 1) <= 1", "f(u) and f(v + 1)"),
    ("0 <= y1 - x1, y2 - x2 <= 1", "y1 - x1 and y2 - x2"),
    ("0 \N{LESS-THAN OR EQUAL TO} a, b \N{LESS-THAN OR EQUAL TO} 1", "two ways"),
    ("0 <= x1 <= 1\n-1 <= x2 <= 1", "line 2"),
    ("\nx1 <= 1\r\n\r\n+x2 <= 1", "line 4"),
    ("x1 <= (a)\n-(b) <= 1", "line 2"),
    ("Implies(x1 <= abs(y)\n-1 <= x2, y > 0)", "line 2"),
    ("x1 != x2 != x3", "each pair"),
    ("x >= 0 == y >= 0", "Implies"),
    ("y <= max(x, 1,000)", "no comma"),
    ("x1 <= 0x2", "0*x2"),
    ("x1 <= 0XfF", "decimal digits"),
    ("x1 <= 0b1", "0*b1"),
    ("x1 <= 1_000", "decimal digits"),
    ("y >= 20e-1", "20*10^-1"),
    ("CLIP(y) <= 1", "did you mean clip"),
    ("x > 0 or false", "letter case"),
]


@pytest.mark.parametrize(("text", "advice"), AMBIGUOUS_TEXTS)
def test_ambiguous_text_is_rejected_with_advice(text, advice):
    with pytest.raises(BadInput, match="^show: ") as error:
        reject_ambiguous(parse_expression(text, "show"), "show", DECLARED_NAMES)
    assert advice in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "0 <= y1 and y2 <= 1",
        "0 <= x, x <= 1",
        "0<=x<=1,0<=y<=1",
        "0 <= x1, 0 <= x2, x1 + x2 <= 1",
        "0 <= x, abs(y) <= 1",
        "x == u, v <= 1",
        "x <= u, v >= 1",
        "1 <= k <= n, t[k - 1] <= x <= t[k]",
        "(0 <= y1), (y2 <= 1)",
        "0 <= y1, not y2 <= 1",
        "And(0 <= y1, y2 <= 1)",
        "0 <= x1 <= 1,\n-1 <= x2 <= 1",
        "y == x1\n  - x2",
        "y\n - x <= 1",
        "0 <= x\n <= 1",
        "0 <= (x\n - y) <= 1",
        "0 <= x -\n y <= 1",
        "0 <= y == x <= 1",
        "max(0,10) > 0,",
        "10x2 + 0*x2 + 0.0x1 + 0x <= 1e-3 + 2e",
        "clip(y) <= Max(x, 1)",
    ],
)
def test_unambiguous_text_is_accepted(text):
    assert parse_unambiguous(text, "show", DECLARED_NAMES) == parse_expression(text, "show")


def test_ambiguity_is_found_below_a_quantifier():
    body = Implication(Boolean(True), parse_expression("0 <= y[j], z[j] <= 1", "claim"))
    with pytest.raises(BadInput, match="two ways"):
        reject_ambiguous(ForAll("j", Name("m"), Name("n"), body), "claim")


@pytest.mark.parametrize(
    ("text", "advice"), [("x1 <= 1\nx2 <= 1", "line 2 .* Put a comma"), ("y <= {bound}", "f-string")]
)
def test_syntax_error_has_advice(text, advice):
    with pytest.raises(BadInput, match=advice):
        parse_unambiguous(text, "show")


def test_every_entry_point_rejects_ambiguous_text(cli, tmp_path):
    text = "0 <= y1, y2 <= 1"
    TWO_OUTPUTS.save(tmp_path / "n.json")
    (tmp_path / "s.toml").write_text(
        f'[[case]]\nid = "prove"\nexpect = "proved"\nset = {{network = "n.json", show = "{text}"}}\n'
    )
    (tmp_path / "mine.py").write_text(
        "from exactnets import *\nfrom exactnets.lemma import *\n"
        f"def state(): return Statement('', dict(c=Claim(True, '{text}')))\n"
        "def build(): return Construction(load_network('n.json'))\n"
    )
    for arguments in (
        ("prove", "n.json", "--show", text),
        ("check", "--suite", "s.toml"),
        ("check", "mine.py"),
    ):
        assert "two ways" in cli(*arguments).get_error_line()
    with pytest.raises(BadInput, match="^assume: .*two ways"):
        prove(TWO_OUTPUTS, text, "true")
    with pytest.raises(BadInput, match="targets.*line 2"):
        check_lemma("lemma4", targets=["Piecewise((1, 0 < x < 1\n-1 < x), (0, true))"])
    with pytest.raises(BadInput, match=r"0\*x2"):
        nets.from_expression("relu(x1 - 0x2)")


def test_parameter_that_is_not_an_expression_is_unchanged():
    assert convert_sympy_parameter("the unit square", "target") == "the unit square"


def test_joined_claims_are_unambiguous():
    assert join_claims(["0 <= a", "b <= 1, c > 0,"], "show") == "0 <= a and (b <= 1 and c > 0)"
    assert join_claims(["0 <= a,", "a <= 1"], "show") == "0 <= a, a <= 1"
    result = prove(TWO_OUTPUTS, "0 <= x <= 1", ["0 <= y1", "y2 <= 1"])
    assert result and result.parameters["show"] == "0 <= y1 and y2 <= 1"


@pytest.mark.parametrize(("text", "_"), AMBIGUOUS_TEXTS[:-2])
def test_saved_text_is_printed_unambiguously(text, _):
    printed = format_saved_text(text, DECLARED_NAMES)
    assert printed != " ".join(text.split()) and parse_unambiguous(printed, "show", DECLARED_NAMES)


def test_verify_prints_the_reading_that_was_checked(cli):
    assert "show = 0 <= y1 and y2 <= 1" in cli("verify", RELEASED_CERTIFICATES / "prove.comma.json.gz").out
    assert "x1 <= 1 - 1 and 1 - 1 <= x2" in cli("verify", RELEASED_CERTIFICATES / "prove.newline.json.gz").out
    assert format_saved_text("y  <=\n 1") == "y <= 1"
    assert format_saved_text("x1 <= 0x2") == "x1 <= 0*x2"


def test_saved_exponent_beside_a_variable_e_is_printed_as_a_number(cli, monkeypatch):
    monkeypatch.setattr("exactnets.importers.ambiguity.reject_ambiguous", lambda *arguments: None)
    result = prove(HAT, show="y <= 20e-1", reals=["e"])
    result.certificate.save("c.json")
    assert "show = y <= 2\n" in cli("verify", "c.json").out
    assert ("show", "y <= 2") in format_lemma_rows(result.query)


@pytest.mark.parametrize(
    ("show", "version"),
    [("y <= 2*x", 1), ("y <= 2x", 2), ("y < oo", 2), ("y <= ceil(3/2)", 2), ("(y, x) == (y, x)", 2)],
)
def test_certificate_has_the_oldest_sufficient_format(show, version):
    data = prove(HAT, "0 <= x <= 1", show).certificate.data
    assert data["format"] == f"exactnets.certificate/{version}"
    assert data["parameters"].keys() == {"assume", "show", "T"}


@pytest.mark.parametrize(("name", "term"), [("e1", "2e1"), ("e", "20e-1"), ("E", "2.5E+1"), ("e1x", "2e1x")])
def test_exponent_that_may_be_a_product_with_a_variable_is_rejected(name, term):
    with pytest.raises(BadInput, match=f"product with {name}"):
        prove(HAT, f"{name} == 0, x == 1/2", f"y <= {term}", reals=[name])


def test_exponent_that_cannot_be_a_product_is_accepted():
    assert prove(HAT, show="y <= 2e1", reals="e e2")
    assert prove(HAT, "e == 1e-30, e2 == 1", "y <= 2e - 1 + 2*e2", reals="e e2")


def test_byte_order_mark_and_unicode_minus_give_the_same_certificate():
    plain_texts = "-1 <= x <= 1e-3", "y <= 2e-3"
    pasted_texts = ["\N{BYTE ORDER MARK}" + text.replace("-", "\N{MINUS SIGN}") for text in plain_texts]
    result = prove(HAT, *pasted_texts)
    assert result and result.certificate.data == prove(HAT, *plain_texts).certificate.data
    with pytest.raises(BadInput, match="Unicode minus"):
        reject_ambiguous(parse_expression("1e\N{MINUS SIGN}3", "claim"), "claim")
