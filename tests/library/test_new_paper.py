"""Adding a result of a new paper takes one directory, and no change elsewhere."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from exactnets import Network, prove
from tests.exporters.test_smt2 import solve_query
from tests.report.test_report import ParsedPage
from tests.support.dense import build_dense
from tests.support.paths import ROOT

TALL_HAT_FILES = {
    "statement.py": """
from exactnets.trusted.base.validators import expect_integer
from exactnets.trusted.specification.lemma import Claim, Lemma
from exactnets.trusted.specification.statement import Parameter
from exactnets.trusted.specification.text_statement import make_text_statement


def create_lemma(m):
    return Lemma("A tall hat", {"the peak": Claim(f"1 <= 2*x <= {m - 1}", f"y <= {m}")}, width=2)


PARAMETERS = [Parameter("m", expect_integer(1, 9), 3, "height")]
STATEMENT = make_text_statement("A tall hat", "It stays below m.", PARAMETERS, create_lemma)
""",
    "construction.py": """
from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry


def build_construction(m):
    net = DenseBuilder(1)
    a, b = net.layer(2 * net.x[0], 2 * net.x[0] - 1)
    return Construction(net.finish(m * (a - 2 * b)))


LIBRARY_ENTRY = LibraryEntry(build_construction, ["The hat is printed upside down."])
""",
    "picture.py": """
from exactnets.plotting.graphs import render_outputs


def plot_figures(scene):
    return render_outputs(scene, titles={0: f"A hat of height {scene.parameters['m']}"})
""",
}
TWO_HATS_FILES = {
    "statement.py": """
from exactnets.trusted.specification.lemma import Claim, Lemma
from exactnets.trusted.specification.text_statement import make_text_statement

LEMMA = Lemma("Two", {"sum": Claim("1/2 <= x <= 1", "y <= 6")})
STATEMENT = make_text_statement("Two", "Two hats.", [], lambda: LEMMA)
""",
    "construction.py": """
from exactnets.builders.block import Block
from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.hatter.tall_hat import construction, statement
from exactnets.library.entry import LibraryEntry


def build_construction():
    hat = Block(statement.create_lemma(3), construction.build_construction(3))
    net = DenseBuilder(1)
    return Construction(net.finish(sum(net.place(hat("x"), hat("3/2 - x")))))


LIBRARY_ENTRY = LibraryEntry(build_construction)
""",
}
ID, CERTIFICATE_PATH = "hatter.tall_hat", "c/hatter.tall_hat.json"
FORMATS = ("json", "onnx", "smt2", "vnnlib", "sympy", "latex")
COMMANDS = {
    "list": "list",
    "paper": "list hatter",
    "describe": "list tall_hat",
    "check": "check hatter --out c",
    "verify": f"verify {CERTIFICATE_PATH}",
    "empty": "check tall_hat --set m=1",
    "theirs": "check tall_hat --set network=@steep.json",
    "report": f"report {CERTIFICATE_PATH} --out page.html",
    **{to: f"export {CERTIFICATE_PATH} --to {to} --out out.{to}" for to in FORMATS},
}
PROGRAM = """
import contextlib, io, json, sys
from exactnets.cli import main

def run_command(command):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
        return main(command.split()), out.getvalue()

print(json.dumps({name: run_command(command) for name, command in json.loads(sys.argv[1]).items()}))
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """Add both results to a copy of the package, and run all `COMMANDS` there. Return its path and their
    outputs.
    """
    package_root = tmp_path_factory.mktemp("copy")
    shutil.copytree(ROOT / "exactnets", package_root / "exactnets")
    for result, files in (("tall_hat", TALL_HAT_FILES), ("two_hats", TWO_HATS_FILES)):
        (directory := package_root / "exactnets/library/hatter" / result).mkdir(parents=True)
        for name, source in files.items():
            (directory / name).write_text(source)
    build_dense(([[1]], [0]), ([[4]], [0])).save(package_root / "steep.json")
    command, environment = (
        [sys.executable, "-c", PROGRAM, json.dumps(COMMANDS)],
        {**os.environ, "PYTHONPATH": str(package_root)},
    )
    run = subprocess.run(
        command, cwd=package_root, env=environment, capture_output=True, text=True, check=True
    )
    return package_root, json.loads(run.stdout)


@pytest.mark.parametrize(
    ("name", "expected_code", "expected_text"),
    [
        ("list", 0, ID),
        ("paper", 0, "A tall hat"),
        ("describe", 0, "upside down"),
        ("check", 0, "c/hatter.two_hats.json"),
        ("verify", 0, "show: y <= 3"),
        ("empty", 2, "no point satisfies the assumptions of 'the peak'"),
        ("theirs", 1, '"the peak" fails at'),
    ],
)
def test_each_command_finds_the_new_result(outcome, name, expected_code, expected_text):
    exit_code, output = outcome[1][name]
    assert exit_code == expected_code and expected_text in output and "not known" not in output


def test_each_export_contains_the_new_result(outcome, monkeypatch):
    monkeypatch.chdir(outcome[0])
    net = Network.load("out.json")
    assert net("1/2") == (3,) and runpy.run_path("out.sympy")["network"]("1/2") == [3]
    assert solve_query(Path("out.smt2").read_text())[0] == "unsat" and prove(net, "out.vnnlib")
    latex = Path("out.latex").read_text()
    assert r"\begin{lemma}[{A tall hat}]" in latex and r"If $1 \le 2 \cdot x \le 2$, then $y \le 3$." in latex


def test_the_report_has_its_statement_its_errata_and_its_picture(outcome):
    page = ParsedPage((outcome[0] / "page.html").read_text(encoding="utf-8"))
    assert all(expected_text in page.text for expected_text in (f"{ID}: A tall hat", "y <= 3", "upside down"))
    assert [image["alt"].partition(".")[0] for tag, image in page.tags if tag == "img"] == [
        "A hat of height 3"
    ]


def test_a_result_that_places_another_uses_its_claims(outcome):
    proof = json.loads((outcome[0] / "c/hatter.two_hats.json").read_text())["proof"]
    assert any("of the block" in fact.get("name", "") for fact in proof)


def test_the_onnx_export_computes_the_new_result(outcome):
    session = pytest.importorskip("onnxruntime").InferenceSession(outcome[0] / "out.onnx")
    assert session.run(None, {"x": [[0.5]]})[0].tolist() == [[3]]
