"""Each family's certificate has the scope and the sizes that it documents, and an altered text is refuted."""

from fractions import Fraction

import pytest

from exactnets import check_lemma, verify
from exactnets.lemma import family_of, member
from exactnets.trusted.vcgen.text_parser import format_statement, parse_families
from tests.support.library_families import check_altered_family
from tests.support.paths import ROOT

# The width and the depth that each result's last family claims.
SIZES = {
    "minwidth.theorem1": ("max(dx, dy, 2)", None),
    "minwidth.lemma7": ("dx", "1"),
    "minwidth.lemma13": ("2", "m + 1"),
    "minwidth.lemma14": ("dy", "max((dy - 1)*2^(M + 1), 2)"),
    "minwidth.lemma15": ("2", "n"),
    "minwidth.lemma16": ("2", "2^(M + 1)"),
    "minwidth.lemma17": ("dx + dy", "n"),
    "resnet.A3": ("1", "1"),
    "resnet.F": ("d + 1", "n + 2"),
    "arora.max": ("n + div(n + 1, 2)", "ceil_log2(n)"),
    "bartlett.bits": ("7", "L + 1"),
    "hanin.max_min": ("dx + dy", "n"),
    "park.step_encoder": ("dx + 1", "dx*2^K"),
    "shen.floor_bits": ("2*N", "2"),
    "telgarsky.sawtooth": ("2", "k"),
    "yarotsky.product": ("9", "m"),
    "yarotsky.square": ("3", "m"),
}


@pytest.mark.parametrize("id", SIZES)
def test_the_saved_certificate_proves_the_present_text_in_every_dimension(id):
    """proofs/suite.toml proves each from its text."""
    (path,) = (ROOT / "proofs" / "certificates" / "proved").glob(f"{id}.all-parameters.json*")
    result = verify(path)
    figures = result.figures
    assert (result.verdict, figures["covers"]) == ("proved", "the whole lemma")
    assert figures["fixed"] == {}
    assert (figures["premise"] is None) == (id != "minwidth.theorem1")
    assert figures["family"] == format_statement(parse_families(family_of(id)))
    *_, sizes = figures["sizes"].values()
    assert (sizes["width"], sizes.get("depth")) == SIZES[id]
    assert not any("not known" in note for note in result.notes)
    assert any("are dense" in note for note in result.notes) == (id == "minwidth.theorem1")


@pytest.mark.parametrize("id", SIZES)
def test_the_text_has_no_hint_for_the_search(id):
    first_words = {line.split()[0] for line in family_of(id).splitlines() if line.strip()}
    assert "claim" in first_words and first_words.isdisjoint({"use", "indices"})


@pytest.mark.parametrize(("id", "fixed"), [("lemma14", {"dy": 3}), ("lemma7", {"dx": 1}), ("max", {"n": 5})])
def test_a_dimension_can_be_fixed(id, fixed):
    result = check_lemma(id, all_parameters=True, **fixed)
    assert (result.verdict, result.figures["fixed"]) == ("proved", fixed)


def test_a_text_calls_a_family_whose_dimension_is_fixed():
    """This is the upgrade step in docs/changelog.md."""
    caller = """
family last_digit
integer M
assume M >= 1
input x
d := decoder(x, dy = 3)
output d[3]
claim true
"""
    network = member(family_of("lemma14", dy=3) + caller, M=2)
    assert network([Fraction(0b01_10_11, 64)]) == (Fraction(0b11, 4),)


def test_lemma16_as_printed_is_refuted_where_its_instance_is():
    result = verify(check_lemma("lemma16", all_parameters=True, as_printed=True).certificate)
    M, delta, *_ = result.counterexample
    assert result.verdict == "refuted" and M.denominator == 1 and delta > 2**-M
    assert check_lemma("lemma16", M=M, delta=delta, as_printed=True).verdict == "refuted"


@pytest.mark.parametrize(
    ("id", "output", "perturbed"),
    [
        ("theorem1", "2*B*d[l] - B", "2*B*d[l] - B - 10^-30"),
        ("theorem1", "output s", "output s + 10^-30"),
        ("lemma7", ":= z[j]", ":= z[j] + 10^-30"),
        ("lemma13", "output g", "output g + 10^-30"),
        ("lemma14", "(r, true))", "(r + 10^-30, true))"),
        ("lemma15", "output g", "output g + 10^-30"),
        ("lemma16", "output g,", "output g + 10^-30,"),
        ("lemma17", ":= u[j], g[l]", ":= u[j], g[l] + 10^-30"),
        ("A3", "- 1)*R + beta)", "- 1)*R + beta + 10^-30)"),
        ("F", ":= z[l]", ":= z[l] + 10^-30"),
        ("max", "output v[1]", "output v[1] + 10^-30"),
        ("bits", "output relu(s)", "output 10^-30 + relu(s)"),
        ("max_min", ":= g[l]", ":= g[l] + 10^-30"),
        ("step_encoder", "output sum", "output 10^-30 + sum"),
        ("floor_bits", "output chosen", "output chosen + 10^-30"),
        ("sawtooth", "output g", "output g + 10^-30"),
        ("product", "output 2*", "output 10^-30 + 2*"),
        ("square", "output f", "output f + 10^-30"),
    ],
)
def test_a_slightly_perturbed_family_is_refuted(id, output, perturbed):
    assert check_altered_family(id, output, perturbed).verdict == "refuted"


@pytest.mark.parametrize(
    ("id", "original", "replacement"),
    [
        ("theorem1", "width max(dx, dy, 2)", "width max(dx, dy)"),
        ("theorem1", "ceil_log2(2*B/eps)", "ceil_log2(2*B/eps + 4) - 2"),
        ("lemma7", "ac > 0", "ac >= 0"),
        ("lemma7", "low[j] <= x[j] <= high[j]", "x[j] <= high[j]"),
        ("lemma14", "0 <= digit[l] <= 2^M - 1", "0 <= digit[l] <= 2^M"),
        ("lemma14", "1 .. max(2 - dy, 0)", "1 .. 0"),
        ("lemma15", "min(v[j-1], line(j, t[n]))", "v[j-1]"),
        ("lemma16", "delta > 0", "delta != 0"),
        ("lemma17", "width dx + dy", "width dx + dy - 1"),
        ("F", "-bound(k - 1)", "-N"),
        ("max", "depth ceil_log2(n)", "depth ceil_log2(n) - 1"),
        ("max_min", "x[j] >= low", "x[j] >= low - 10^-30"),
        ("bits", "t[L] == 0", "0 <= t[L] < 1"),
        ("step_encoder", "piecewise((h, m < 2^K), (1, true))", "h"),
        ("floor_bits", "0 <= x1 < 1", "0 <= x1 <= 1"),
        ("sawtooth", "mod(j, 2)", "mod(j, 4)"),
        ("product", "<= 4^-m", "<= 4^-(m + 1)"),
        ("square", "<= 4^-(m + 1)", "< 4^-(m + 1)"),
    ],
)
def test_a_weaker_hypothesis_or_a_stronger_claim_is_refuted(id, original, replacement):
    assert check_altered_family(id, original, replacement).verdict == "refuted"
