"""The page, its pictures, and the display in a notebook."""

import base64
import json
import re
import sys
from fractions import Fraction
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from exactnets import Result, check_lemma, measure, prove
from exactnets.plotting.plane import clip_polygon, compute_centroid, create_rectangle
from exactnets.plotting.sampling import NetworkSampler
from exactnets.precision import evaluate
from exactnets.report.pictures import plot_figures
from exactnets.trusted.networks.activation import DEFAULT_PARAMETERS
from tests.support.dense import HAT, build_dense, perturb_json
from tests.support.paths import run_python
from tests.support.results import PROVED, REFUTED, SYMBOLIC, build_sample_network, get_result, save_result


class ParsedPage(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def run_report(cli, *arguments):
    run = cli("report", *arguments, "--out", "r.html")
    return run, Path("r.html").read_text(encoding="utf-8")


def parse_table_rows(source):
    body = source.partition("<tbody>")[2].partition("</tbody>")[0]
    return [
        [ParsedPage(cell).text for cell in re.findall("<td>(.*?)</td>", row)]
        for row in body.split("</tr>")[:-1]
    ]


def get_svg_text(picture):
    return " ".join(ElementTree.fromstring(picture.svg).itertext())


@pytest.mark.parametrize("name", PROVED + REFUTED)
def test_every_result_has_a_picture(name):
    pictures, remark = plot_figures(get_result(name))
    assert pictures and not remark
    assert all(
        picture.caption.endswith(".") and picture.title in get_svg_text(picture) for picture in pictures
    )
    if name in REFUTED:
        assert any("The cross" in picture.caption for picture in pictures)


@pytest.mark.parametrize(
    ("id", "parameters"),
    [
        ("lemma5", {"dx": 1}),
        ("lemma5", {"dx": 3, "encoder": "grid"}),
        ("lemma7", {"a": [1]}),
        ("lemma7", {"a": [1, 2, 3]}),
        ("lemma13", {"knots": [f"{k}/101" for k in range(102)], "values": [0, 1] * 51}),
        ("lemma9", {"network": HAT}),
        ("lemma10", {"n": 3}),
        ("lemma21", {"network": build_dense(([[1]], [0]), ([[1], [2]], [0, 0]))}),
        ("E1", {"network": build_dense(([[1]], [0]), ([[1]], [0]))}),
    ],
)
def test_other_dimensions_have_pictures_too(id, parameters):
    pictures, remark = plot_figures(check_lemma(id, **parameters))
    assert pictures and not remark


def test_the_caption_gives_the_margin_of_a_tiny_violation():
    (picture,), _ = plot_figures(prove(HAT, "x == 1/2", "y <= 1 - 1e-30"))
    assert "off by 1e-30" in picture.caption and "counterexample" in get_svg_text(picture)
    assert "off by" not in plot_figures(prove(HAT, "x == 1/2", "y < 1"))[0][0].caption


def test_a_measure_shows_each_bound_once(cli):
    measure.lipschitz(HAT, [[2, 2]]).certificate.save("m.json")
    source = run_report(cli, "m.json")[1]
    assert source.count(">high<") == 1 and "is met between" not in source


def test_float_overflow_omits_only_the_picture(cli):
    run, source = run_report(cli, save_result(prove(HAT, "1e400 <= x <= 1e401", "y <= 0")))
    assert run.code == 0 and parse_table_rows(source)[0][1] == "proved" and "could not be drawn" in source


@pytest.mark.parametrize("activation", [name for name in DEFAULT_PARAMETERS if name not in ("step", "floor")])
@pytest.mark.parametrize("long", [False, True])
def test_samples_agree_with_exact_values(activation, long):
    recurrent = activation not in ("step", "floor")
    net = build_sample_network("brnn" if recurrent else "dense", activation)
    tokens = [[0.5, -2.0], [1.25, 3.0]] if recurrent else [1.25, 3.0]
    sampler = NetworkSampler(net, [(-3, 3)] * np.size(tokens), tokens=1 + recurrent)
    assert not sampler.uses_decimals
    sampler.uses_decimals = long
    expected = np.array(evaluate(net, tokens), dtype=float).reshape(1, -1)
    np.testing.assert_allclose(sampler(np.reshape(tokens, (1, -1))), expected, rtol=1e-10)


def test_a_network_that_float64_cannot_evaluate_is_sampled_in_decimals():
    sampler = NetworkSampler(build_dense(([[1]], ["1e30"]), ([[1]], ["-1e30"])), [(0, 1)])
    assert sampler(np.array([[Fraction(1, 4)]])).tolist() == [[0.25]]


def test_a_polygon_is_clipped_to_a_half_plane():
    triangle = clip_polygon(create_rectangle([(0, 3), (0, 3)]), (-1, -1, 3))
    assert set(triangle) == {(0, 0), (3, 0), (0, 3)} and compute_centroid(triangle).tolist() == [1, 1]
    assert clip_polygon(triangle, (1, 0, -4)) == []


def test_the_page_is_self_contained_and_has_verdicts_statements_and_errata(cli):
    save_result("minwidth.lemma16 as printed", "in/lemma16.json")
    save_result("minwidth.lemma7", "in/lemma7.json.gz")
    run, source = run_report(cli, "in", "--pictures", "svg")
    page = ParsedPage(source)
    assert run.code == 1
    assert parse_table_rows(source) == [
        ["minwidth.lemma7", "proved", "instance", "2", "1"],
        ["minwidth.lemma16 (labelled as printed)", "refuted", "instance", "2", "4"],
    ]
    for text in (get_result("minwidth.lemma7").statement, "found y2 = -1/2", "Errata: none.", "min(delta"):
        assert text in page.text
    assert not {tag for tag, _ in page.tags} & {"script", "iframe", "object"} and "url(" not in source
    links = [attributes[key] for _, attributes in page.tags for key in ("src", "href") if key in attributes]
    assert all(link.startswith(("data:", "#")) for link in links)
    images = [attributes for tag, attributes in page.tags if tag == "img"]
    assert len(images) == 3 and all(len(image["alt"]) > 40 for image in images)
    embedded = base64.b64decode(images[0]["src"].partition(",")[2])
    assert embedded.endswith(b"</svg>\n") and Path("svg/lemma7-1.svg").read_bytes().startswith(embedded)


@pytest.mark.parametrize("name", SYMBOLIC[:1])
def test_a_proof_for_all_parameters_has_its_scope(cli, name):
    assert parse_table_rows(run_report(cli, save_result(name))[1])[0][1:3] == ["proved", "all parameters"]


def test_a_forged_certificate_shows_no_verdict_of_its_own(cli):
    data = get_result("minwidth.lemma15").certificate.data
    Path("forged.json").write_text(json.dumps(data | {"network": perturb_json(data["network"], -1, 0)}))
    assert "invalid certificate" in cli("report", "forged.json", "--out", "r.html").get_error_line()
    assert not Path("r.html").exists()
    run, source = run_report(cli, "forged.json", save_result("resnet.A3"))
    assert run.code == 2 and parse_table_rows(source)[0] == ["forged.json", "invalid", "-", "-", "-"]


def test_a_certificate_that_was_not_replayed_in_time_is_unknown(cli):
    run, source = run_report(cli, save_result("minwidth.lemma5"), "--timeout", "1e-9")
    assert run.code == 3 and parse_table_rows(source) == [["certificate.json", "unknown", "-", "-", "-"]]


def test_the_page_does_not_depend_on_the_input_directory(cli, tmp_path):
    save_result("resnet.F", "a/f.json"), save_result("resnet.F", "b/c/f.json")
    Path("matplotlibrc").write_text("lines.linewidth: 9\naxes.facecolor: red")
    assert run_python("-m", "exactnets", "report", tmp_path / "b", "--out", "other.html").returncode == 0
    assert run_report(cli, "a")[1] == Path("other.html").read_text(encoding="utf-8")


def test_a_missing_matplotlib_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert (
        "pip install matplotlib"
        in cli("report", save_result("resnet.A3"), "--out", "r.html").get_error_line()
    )


def test_the_page_never_replaces_a_certificate(cli):
    assert "--out" in cli("report", save_result("resnet.A3"), "--out", "certificate.json").get_error_line()


@pytest.mark.parametrize("name", PROVED + REFUTED + SYMBOLIC)
def test_a_notebook_shows_the_verdict_and_the_statement(name):
    text = ParsedPage(get_result(name)._repr_html_()).text
    assert (
        text.startswith(f"{get_result(name).verdict} {get_result(name).id}")
        and get_result(name).statement in text
    )


def test_a_notebook_shows_an_unknown_result():
    assert ParsedPage(Result("prove", "instance", reasons=("time ran out",))._repr_html_()).text.startswith(
        "unknown"
    )


def test_a_notebook_backend_in_the_environment_is_ignored(cli, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    assert (
        run_python("-m", "exactnets", "report", save_result("resnet.A3"), "--out", "r.html").returncode == 0
    )
    assert "<img" in Path("r.html").read_text(encoding="utf-8")
