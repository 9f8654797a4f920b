"""Commands lose no file, and an earlier report is not mistaken for that of an unfinished run."""

import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import onnx
import pytest

from exactnets import verify
from exactnets.cli import tasks
from exactnets.storage.files import write_bytes
from tests.support.dense import HAT, build_dense
from tests.support.paths import ENVIRONMENT, run_python

RAMP = """
from exactnets.lemma import Claim, Construction, DenseBuilder, Statement
PARAMETERS = {"slope": 1}
def state(slope):
    return Statement("A ramp", {"ramp": Claim("x >= 0", f"y == {slope}*x")})
def build(slope):
    net = DenseBuilder(1)
    (h,) = net.layer(net.x[0])
    def outline(o):
        o.claim("ramp", [o.fact("halving", "x >= 0", "2*h1_1 == x", [h])])
    return Construction(net.finish(slope * h), outline)
"""


def run_and_get_certificate_path(cli, *arguments):
    (line,) = cli(*arguments, "--out", "c", "--json").lines
    return Path(line["certificate"])


def read_junit_cases(path="j.xml"):
    """Return the name of each test case, followed by the tags of its children."""
    return [(case.get("name"), *(e.tag for e in case)) for case in ElementTree.parse(path).iter("testcase")]


def test_other_parameters_get_a_suffix_which_a_second_run_finds_again(cli):
    paths = [run_and_get_certificate_path(cli, "check", "lemma16", "--set", f"M={M}") for M in (2, 3, 2, 3)]
    assert paths[0].name == "minwidth.lemma16.json" and paths[:2] == paths[2:]
    assert [verify(path).parameters["M"] for path in paths[:2]] == [2, 3] and len(os.listdir("c")) == 2


def test_certificates_for_different_networks_are_both_kept(cli):
    HAT.save("a.json")
    build_dense(([[1]], [0]), ([[1]], [0])).save("b.json")
    paths = [
        run_and_get_certificate_path(cli, "prove", f"{name}.json", "--assume", "x == 1/2", "--show", "y == 1")
        for name in "ab"
    ]
    assert [verify(path).verdict for path in paths] == ["proved", "refuted"]


def test_the_measurements_of_two_networks_are_both_kept(cli):
    HAT.save("a.json")
    build_dense(([[1]], [0]), ([[1]], [0])).save("b.json")
    paths = [
        run_and_get_certificate_path(cli, "measure", f"{name}.json", "--box", "0,1", "--range")
        for name in "ab"
    ]
    assert verify(paths[0]).network == HAT != verify(paths[1]).network


def test_certificate_replaces_only_one_for_the_same_statement_and_network(cli):
    Path("ramp.py").write_text(RAMP)
    first = run_and_get_certificate_path(cli, "check", "ramp.py")
    first.chmod(0o600)
    first_content = first.read_bytes()
    Path("ramp.py").write_text(RAMP.replace('"2*h1_1 == x"', '"h1_1 == x"'))  # only the proof changes
    assert run_and_get_certificate_path(cli, "check", "ramp.py") == first
    assert first.read_bytes() != first_content and first.stat().st_mode & 0o777 == 0o600
    Path("ramp.py").write_text(RAMP.replace("slope * h", "-h"))
    second = run_and_get_certificate_path(cli, "check", "ramp.py")
    assert (verify(first).verdict, verify(second).verdict) == ("proved", "refuted")


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_concurrent_runs_that_share_a_directory_keep_both_certificates(cli, monkeypatch, has_hard_links):
    HAT.save("hat.json")
    paths, fsync = {}, os.fsync

    def prove_bound(bound):
        paths[bound] = run_and_get_certificate_path(cli, "prove", "hat.json", "--show", f"y <= {bound}")

    def run_rival_during_write(_):
        monkeypatch.setattr(os, "fsync", fsync)
        prove_bound(3)

    def reject_link(*_, **__):
        raise OSError(errno.EPERM, "hard links are not supported")

    if not has_hard_links:
        monkeypatch.setattr(os, "link", reject_link)
    monkeypatch.setattr(os, "fsync", run_rival_during_write)
    prove_bound(2)
    assert [verify(paths[bound]).parameters["show"] for bound in (2, 3)] == ["y <= 2", "y <= 3"]
    assert len(os.listdir("c")) == 2


def test_two_lemmas_of_one_name_and_one_statement_are_both_kept(cli):
    for directory, text in (("a", RAMP), ("b", RAMP.replace("slope * h", "-h"))):
        os.mkdir(directory)
        Path(directory, "ramp.py").write_text(text)
    lines = cli("check", "a/ramp.py", "b/ramp.py", "--out", "c", "--json").lines
    assert [verify(line["certificate"]).verdict for line in lines] == ["proved", "refuted"]


def test_a_certificate_never_replaces_a_network(cli):
    HAT.save("c/prove.json")
    before = Path("c/prove.json").read_bytes()
    assert verify(
        run_and_get_certificate_path(cli, "prove", "c/prove.json", "--assume", "x == 0", "--show", "y == 0")
    )
    assert Path("c/prove.json").read_bytes() == before


EXPORT_FORMATS = ("json", "sympy", "latex", "smt2", "vnnlib", "onnx", "lean")
OUTPUT_COMMANDS = [
    "check lemma7 --junit",
    "report c --out",
    *[f"export c/minwidth.lemma7.json --to {file_format} --out" for file_format in EXPORT_FORMATS],
]
FOREIGN_FILES = {
    "ramp.py": f"# Written by exactnets, and then by me{RAMP}",
    "paper.tex": "% Written by exactnets.\n\\begin",
    "notes.html": "<!DOCTYPE html>\n<p>Checked with exactnets.</p>",
    "pytest.xml": '<?xml version="1.0"?><testsuites><testsuite name="pytest"/></testsuites>',
    "query.smt2": "; my own query\n(check-sat)\n",
    "model.onnx": "\x08\x07\x12\x07pytorch",
    "network.json": json.dumps(HAT.to_json()),
}


@pytest.mark.parametrize("command_line", OUTPUT_COMMANDS)
def test_output_replaces_only_its_own_unmodified_file(cli, command_line):
    cli("check", "lemma7", "--out", "c")
    assert [cli(*command_line.split(), "own").code for _ in range(2)] == [0, 0]
    own_content = Path("own").read_bytes()
    protected = {name: text.encode() for name, text in FOREIGN_FILES.items()}
    protected["certificate.json"] = Path("c/minwidth.lemma7.json").read_bytes()
    protected["appended"] = own_content + b"\n"
    protected["edited"] = own_content[:40] + b" " + own_content[40:]
    for name, content in protected.items():
        Path(name).write_bytes(content)
        assert "remove it, or give another name" in cli(*command_line.split(), name).get_error_line()
        assert Path(name).read_bytes() == content


def test_export_does_not_replace_an_export_to_another_format(cli):
    cli("check", "lemma7", "--out", "c")
    assert cli("export", "c/minwidth.lemma7.json", "--to", "smt2", "--out", "query").code == 0
    run = cli("export", "c/minwidth.lemma7.json", "--to", "vnnlib", "--out", "query")
    assert "not an unmodified vnnlib output" in run.get_error_line()


def test_checksum_is_invisible_to_readers_of_json_and_onnx(cli):
    HAT.save("hat.json")
    for file_format in ("json", "onnx"):
        assert cli("export", "hat.json", "--to", file_format, "--out", f"out.{file_format}").code == 0
    assert json.loads(Path("out.json").read_bytes()) == HAT.to_json()
    onnx.checker.check_model(model := onnx.load("out.onnx"))
    assert model.metadata_props[-1].key == "exactnets.checksum"


def test_report_does_not_replace_a_foreign_picture(cli):
    cli("check", "lemma16", "--out", "c")
    assert [cli("report", "c", "--out", "r.html", "--pictures", "p").code for _ in range(2)] == [0, 0]
    picture = Path("p/minwidth.lemma16-1.svg")
    picture.write_text("<svg/>")
    assert cli("report", "c", "--out", "r.html", "--pictures", "p").code == 2
    assert picture.read_text() == "<svg/>"


def test_file_that_appears_during_the_run_is_not_replaced(cli):
    Path("ramp.py").write_text("open('j.xml', 'w').write('mine')" + RAMP)
    assert cli("check", "ramp.py", "--junit", "j.xml").code == 2
    assert Path("j.xml").read_text() == "mine"


def test_failed_save_does_not_affect_other_results(cli):
    os.makedirs("c/minwidth.lemma14.json")
    run = cli("check", "lemma14", "lemma7", "--out", "c", "--junit", "j.xml", "--json")
    assert (run.code, run.err.count("\n"), verify("c/minwidth.lemma7.json").verdict) == (2, 1, "proved")
    assert [(line["verdict"], bool(line["certificate"])) for line in run.lines] == [
        ("proved", False),
        ("proved", True),
    ]
    assert read_junit_cases() == [("minwidth.lemma14", "error"), ("minwidth.lemma7",)]


def test_junit_names_a_failed_step_and_a_vacuous_claim(cli):
    Path("ramp.py").write_text(RAMP)
    Path("empty.py").write_text(RAMP.replace('Claim("x >= 0"', 'Claim("1 <= x <= 0"'))
    cli("check", "ramp.py", "empty.py", "--junit", "j.xml")
    step, empty = ("".join(case.itertext()) for case in ElementTree.parse("j.xml").iter("testcase"))
    assert "halving" in step and "vacuous" in empty.lower()


@pytest.mark.parametrize("bad_argument", ["nope", "--suite=none.toml", "--timeout=0", "--fast"])
@pytest.mark.parametrize(
    "command_line", ["check lemma7 --junit out", "report c/minwidth.lemma7.json --out out"]
)
def test_rejected_run_leaves_the_previous_report_unchanged(cli, command_line, bad_argument):
    cli("check", "lemma7", "--out", "c")
    command, _, *output_option = command_line.split()
    assert cli(*command_line.split()).code == 0
    previous_content = Path("out").read_bytes()
    cli(command, bad_argument, *output_option).get_error_line()
    assert Path("out").read_bytes() == previous_content


def test_killed_run_leaves_no_passing_junit_report(cli):
    assert cli("check", "lemma7", "--junit", "j.xml").code == 0
    Path("crash.py").write_text("import os; os._exit(9)")
    assert run_python("-m", "exactnets", "check", "crash.py", "--junit", "j.xml").returncode == 9
    assert read_junit_cases() == [("user.crash", "error")]


def raise_interrupt(*_):
    raise KeyboardInterrupt


def test_interrupted_report_does_not_leave_the_previous_page(cli, monkeypatch):
    cli("check", "lemma7", "--out", "c")
    assert cli("report", "c", "--out", "r.html").code == 0
    monkeypatch.setattr(tasks, "_print_outcome", raise_interrupt)
    assert cli("report", "c", "--out", "r.html").code == 130
    assert "did not finish" in Path("r.html").read_text()


def test_interrupted_run_reports_finished_and_unfinished_tasks(cli, monkeypatch):
    monkeypatch.setattr(tasks, "_print_outcome", raise_interrupt)
    assert cli("check", "lemma7", "lemma16", "--junit", "j.xml").code == 130
    assert read_junit_cases() == [("minwidth.lemma7",), ("minwidth.lemma16", "error")]


def test_verify_follows_symbolic_links_and_terminates_on_a_cycle(cli):
    cli("check", "lemma7", "--out", "c")
    cli("check", "lemma16", "--as-printed", "--out", "elsewhere")
    os.symlink("../elsewhere", "c/link")
    os.symlink("../c", "elsewhere/back")
    assert [line["verdict"] for line in cli("verify", "c", "--json").lines] == ["refuted", "proved"]


def test_sigterm_during_a_write_leaves_a_complete_file(tmp_path):
    program = (
        "import os, sys; from exactnets.storage.files import write_bytes;"
        "os.fsync = lambda _: os.kill(os.getpid(), 15); write_bytes(sys.argv[1], b'[1]')"
    )
    assert run_python("-c", program, tmp_path / "a.json").returncode == -signal.SIGTERM
    assert [json.loads(path.read_bytes()) for path in tmp_path.iterdir()] == [[1]]


@pytest.mark.parametrize(
    ("arguments", "code", "lines"),
    [("list >&-", 3, 1), ("list >/dev/full", 3, 1), ("verify 2>&-", 2, 0), ("verify 2>/dev/full", 2, 0)],
)
def test_closed_stream_gives_one_error_line_and_the_exit_code(arguments, code, lines):
    command = f"'{sys.executable}' -m exactnets {arguments}"
    run = subprocess.run(command, shell=True, env=ENVIRONMENT, capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (code, "", lines)
    assert run.stderr.count("the output cannot be written") == lines


@pytest.mark.parametrize(("named", "claim"), [("", "y <= 1"), ("f=", "f(x) <= 1")])
def test_prove_keeps_the_certificate_from_which_it_took_the_network(cli, named, claim):
    HAT.save("hat.json")
    assert cli("prove", named + "hat.json", "--show", claim, "--out", "out").code == 0
    run_and_get_certificate_path = Path("out/prove.json")
    data = json.loads(run_and_get_certificate_path.read_text())
    run_and_get_certificate_path.write_text(
        edited_text := json.dumps(data | {"network": HAT.to_json()}, indent=1)
    )
    assert cli("prove", f"{named}{run_and_get_certificate_path}", "--show", claim, "--out", "out").code == 0
    assert run_and_get_certificate_path.read_text() == edited_text and len(os.listdir("out")) == 2


def test_chdir_in_a_lemma_file_does_not_affect_the_run(cli):
    Path("inner").mkdir()
    Path("inner/moves.py").write_text("import os; os.chdir(os.path.dirname(__file__))" + RAMP)
    Path("inner/ramp.py").write_text(RAMP)
    Path("ramp.py").write_text(RAMP.replace("finish(slope * h)", "finish(2 * h)"))
    start_directory, run = Path.cwd(), cli("check", "inner/moves.py", "ramp.py", "--out", "c", "--json")
    assert [line["verdict"] for line in run.lines] == ["proved", "refuted"]
    assert Path.cwd() == start_directory and sorted(os.listdir("c")) == ["user.moves.json", "user.ramp.json"]


def test_next_write_removes_temporary_files_of_killed_processes(tmp_path):
    program = (
        "import os, sys; from exactnets.storage.files import write_bytes;"
        "os.fsync = lambda _: os.kill(os.getpid(), 9); write_bytes(sys.argv[1], b'[1]')"
    )
    for name in ("a.json", "a.json", "b.json"):
        assert run_python("-c", program, tmp_path / name).returncode == -signal.SIGKILL
    assert len(list(tmp_path.glob(".*.part"))) == 3
    HAT.save(tmp_path / "a.json")
    assert len(list(tmp_path.glob(".*.part"))) == 1
    HAT.save(tmp_path / "b.json")
    assert sorted(os.listdir(tmp_path)) == ["a.json", "b.json"]


def test_two_writes_of_one_file_that_overlap_both_succeed(tmp_path, monkeypatch):
    def write_concurrently(_):
        monkeypatch.undo()
        write_bytes(tmp_path / "a", b"quick")

    monkeypatch.setattr(os, "fsync", write_concurrently)
    write_bytes(tmp_path / "a", b"slow")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"slow"]
