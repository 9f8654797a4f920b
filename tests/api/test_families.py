"""A user's family, from a file or from text, to a verdict, a certificate and a member."""

import re
from fractions import Fraction
from html import unescape

import pytest

from exactnets import BadInput, Network, verify
from exactnets.lemma import check_family, check_file, family_of, member
from tests.support.families import SQUARE, TWO_STAGES, format_family, format_identity_family
from tests.support.paths import ROOT


def test_a_short_file_is_proved_for_every_size():
    result = check_file(ROOT / "proofs" / "square.py")
    assert (result.id, result.verdict, result.scope) == ("user.square", "proved", "all parameters")
    assert result.figures["covers"] == "the families as stated"
    assert "square holds for all parameters with m >= 1." in result.notes


def test_verify_prints_the_family_without_its_proof_and_export_writes_a_member(cli):
    assert cli("check", ROOT / "proofs" / "square.py", "--out", ".").code == 0
    out = cli("verify", "user.square.json").out
    assert "        a, b, c := relu(g), relu(g - 1/2), relu(f)\n" in out and "assume m >= 1" in out
    assert "claim 0 <= y - x^2 <= 4^-(m+1)" in out and "invariant" not in out

    def run_export(source, *options):
        return cli("export", source, *options, "--to", "json", "--out", "member.json")

    assert run_export("user.square.json", "--set", "m=5").code == 0
    network = Network.load("member.json")
    assert (network.width, network.depth, network(["1/64"])) == (3, 5, (Fraction(2, 64**2),))
    for setting, message in (("m=0", "m >= 1"), ("m=1/2", "must be an integer"), ("n=1", "m")):
        assert message in run_export("user.square.json", "--set", setting).get_error_line()
    assert "--set" in run_export("user.square.json").get_error_line()
    network.save("network.json")
    assert "family" in run_export("network.json", "--set", "m=1").get_error_line()


def test_an_error_of_ten_to_the_minus_30_is_refuted_at_exact_numbers():
    text = SQUARE.replace("output f", "output f + 10^-30")
    m, x = verify(check_family(text).certificate).counterexample
    assert member(text, m=m)([x])[0] - x**2 > Fraction(1, 4) ** (m + 1)


def test_a_refutation_shows_its_numbers():
    text = "family f\nreal t[0 .. 1]\nassume t[0] == {}, t[1] == 2\ninput x\nsuppose x == 1\noutput x/t[0]\n"
    assert check_family(text.format(2) + "claim y == 0").reasons == (
        "expected f: y == 0; found that it fails at t = [2, 2], x = 1, y = 1/2",
    )
    (reason,) = check_family(text.format(0) + "claim y == 0").reasons
    assert reason.startswith(
        "expected f to have a member; found that line 6, column 8: 'x/t[0]' divides by 0"
    )
    assert reason.endswith("at t = [0, 2], x = 1")


def test_a_false_claim_of_an_rnn_is_refuted():
    text = format_family("tokens t of T; memory h; input x; h := relu(h + x); output h; claim y[T] <= 1")
    assert check_family(text).verdict == "refuted"


def test_a_page_names_each_verification_condition_in_the_words_of_the_text():
    result = check_family(SQUARE)
    listed = re.findall("<li><code>(.*?)</code>", unescape(result._repr_html_()))
    assert {part["name"] for part in result.figures["parts"]} <= set(listed)
    assert "square: an iteration of the loop over i preserves 0 <= g" in listed


def test_a_true_claim_that_is_not_proved_is_unknown():
    """The claim is the case n = 3 of Fermat's last theorem."""
    text = format_identity_family("integer a, b, c; assume a >= 1, b >= 1", '"A": a^3 + b^3 != c^3')
    result = check_family(text, timeout=2)
    assert (result.verdict, result.certificate) == ("unknown", None)
    assert not any("fails at" in reason for reason in result.reasons)


def test_a_family_that_is_wider_than_it_claims_is_refuted():
    result = check_family(SQUARE.replace("input x", "width 2\ninput x"))
    assert result.verdict == "refuted" and "found width 3" in result.reasons[0]


def test_a_hypothesis_is_instantiated_where_the_text_reads_an_array():
    lines = "integer n; real a[1 .. n], b[1 .. n]; assume n >= 1; assume for j in 1 .. n: a[j] > b[j]^2"
    assert check_family(format_family(f"{lines}; input x; output x/a[n]; claim x > 0 => y > 0"))


@pytest.mark.parametrize(("prefix_id", "callee"), [("lemma16", "quantiser"), (None, "minwidth.lemma16")])
def test_a_text_may_call_a_result(prefix_id, callee):
    lines = f"input x; d, r := {callee}(x, M = 1, delta = 1/8); use n = 0; output d"
    text = format_family(f"{lines}; claim 0 <= x <= 3/8 => y == 0")
    assert check_family((family_of(prefix_id) if prefix_id else "") + text)


def test_a_size_may_be_a_very_long_number():
    lines = "input x; s := x; for i in 1 .. 1e5000:; >s := relu(s/1e5000); output s; claim true; depth 1e5000"
    assert check_family(format_family(lines)).figures["sizes"] == {"f": {"depth": "1e5000"}}


def test_ambiguous_text_is_refused():
    with pytest.raises(BadInput, match="ambiguous"):
        check_family(format_identity_family("real a, b; assume a == 0, b == 0", "0 <= a, b <= 1"))


def test_a_member_is_of_the_last_family_unless_one_is_named():
    assert member(TWO_STAGES, n=2).depth == 5 and member(TWO_STAGES, "shift", n=2).depth == 2
    with pytest.raises(BadInput, match="family"):
        member(TWO_STAGES, "other", n=2)


def test_the_output_gives_the_scope_of_a_proof(cli):
    (line,) = cli("check", "lemma7", "--all-parameters", "--set", "dx=1", "--json").lines
    assert (line["covers"], line["fixed"], line["premise"]) == ("the whole lemma", {"dx": 1}, None)
    assert "for i in 1 .. 2^M - 1:" in cli("list", "lemma16").out


def test_what_has_no_proof_for_all_parameters_is_bad_input(cli):
    def get_error(id, *options):
        return cli("check", id, "--all-parameters", *options).get_error_line()

    assert "no proof for all parameters" in get_error("lemma8")
    assert "'M' to set; it takes none" in get_error("lemma16", "--set", "M=3")
    assert "printed" in get_error("A3", "--as-printed")
    assert "witness" in get_error("A3", "--set", "witness={}")
    cli("check", "A3", "--all-parameters", "--out", ".")
    assert (
        "is of a family" in cli("measure", "resnet.A3.all-parameters.json", "--box", "0,1").get_error_line()
    )


@pytest.mark.parametrize("name", ["positive_parts", "clip_first", "running_sum"])
def test_each_example_of_the_format_page_is_proved(name):
    page = (ROOT / "docs" / "family-format.md").read_text(encoding="utf-8")
    assert check_family(re.search(rf"```\n(\w+ {name}\n.*?)```", page, re.DOTALL)[1])
