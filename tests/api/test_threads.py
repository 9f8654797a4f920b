"""`check_file` in several threads: no helper module and no stream is shared."""

import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from types import SimpleNamespace

import pytest

from exactnets.lemma import check_file

LEMMA = """
import test_events
from exactnets.lemma import Claim, Construction, DenseBuilder, Statement
{prelude}
import limits

def state():
    return Statement("", {{"cap": Claim("0 <= x <= 1", f"y <= {{limits.CAP}}")}})

def write_outline(outline):
    import limits as reimported
    assert reimported is limits

def build():
    builder = DenseBuilder(1)
    return Construction(builder.finish(*builder.layer("x")), write_outline)
"""
PAUSE = "test_events.started.set(); test_events.resume.wait({})"


@pytest.fixture
def events(monkeypatch):
    """Events that a lemma file imports as `test_events`."""
    shared = SimpleNamespace(started=Event(), resume=Event())
    monkeypatch.setitem(sys.modules, "test_events", shared)
    return shared


@pytest.fixture
def write_lemma(tmp_path):
    """Write a lemma that claims relu(x) <= `cap` on [0, 1], where `cap` comes from a helper module."""

    def write_files(cap, prelude=""):
        (directory := tmp_path / str(cap)).mkdir()
        (directory / "limits.py").write_text(f"CAP = {cap}")
        (directory / "capped.py").write_text(LEMMA.format(prelude=prelude))
        return directory / "capped.py"

    return write_files


def test_concurrent_calls_import_their_own_helper_modules(events, write_lemma):
    false_path = write_lemma(0, PAUSE.format(0.3))
    true_path = write_lemma(1, "import limits, time; test_events.resume.set(); time.sleep(0.1)")
    stdout, search_path = sys.stdout, [*sys.path]
    with ThreadPoolExecutor() as executor:
        false_future = executor.submit(check_file, false_path)
        assert events.started.wait(60)
        true_future = executor.submit(check_file, true_path)
    assert (false_future.result().verdict, true_future.result().verdict) == ("refuted", "proved")
    assert sys.stdout is stdout and sys.path == search_path and "limits" not in sys.modules


def test_only_the_output_of_the_lemma_file_is_redirected(events, write_lemma, capsys):
    with ThreadPoolExecutor() as executor:
        future = executor.submit(check_file, write_lemma(1, "print('lemma'); " + PAUSE.format(60)))
        assert events.started.wait(60)
        print("caller")
        events.resume.set()
    assert future.result().verdict == "proved"
    assert capsys.readouterr() == ("caller\n", "lemma\n")


def test_waiting_for_another_lemma_file_counts_towards_the_timeout(events, write_lemma):
    with ThreadPoolExecutor() as executor:
        future = executor.submit(check_file, write_lemma(1, PAUSE.format(60)))
        assert events.started.wait(60)
        waiting_result = executor.submit(check_file, write_lemma(2), timeout=0.1).result()
        events.resume.set()
    assert (waiting_result.reasons, future.result().verdict) == (("time ran out",), "proved")


def test_timeout_in_a_lemma_file_does_not_block_other_threads(events, write_lemma):
    assert check_file(write_lemma(1, PAUSE.format(60)), timeout=0.1).reasons == ("time ran out",)
    with ThreadPoolExecutor() as executor:
        assert executor.submit(check_file, write_lemma(2), timeout=60).result().verdict == "proved"
