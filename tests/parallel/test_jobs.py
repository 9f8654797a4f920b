"""`--jobs` and `--scheduler`."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from exactnets import Certificate, check_lemma
from exactnets.parallel import cases, pool
from tests.support.paths import ENVIRONMENT

COMMANDS = [
    ["check", "lemma16", "lemma14", "lemma28", "--as-printed", "--out", "several"],
    ["check", "lemma16", "lemma14", "--set", "M=99"],
    ["check", "lemma16", "--set", "M=8", "--out", "large"],
    ["verify", "large"],
    ["verify", "several", "bad.json", "missing.json"],
]


def run_all_commands(cli, directory, *options):
    directory.mkdir()
    os.chdir(directory)
    Certificate(check_lemma("lemma7").certificate.data | {"proof": []}).save("bad.json")
    runs = [cli(*command, "--json", *options) for command in COMMANDS]
    outputs = [(run.code, run.err, [line | {"seconds": 0} for line in run.lines]) for run in runs]
    return outputs, {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*.json")}


def test_processes_give_the_same_bytes(cli, tmp_path):
    serial = run_all_commands(cli, tmp_path / "alone")
    assert [code for code, _, _ in serial[0]] == [1, 2, 0, 0, 2]
    assert run_all_commands(cli, tmp_path / "spread", "--jobs", "2") == serial


def test_a_dask_cluster_gives_the_same_bytes(cli, tmp_path):
    from distributed import LocalCluster

    def count_executed_tasks(dask_worker):
        return dask_worker.state.executed_count

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        cluster.get_client() as client,
    ):
        parallel = run_all_commands(cli, tmp_path / "spread", "--scheduler", cluster.scheduler_address)
        assert sum(client.run(count_executed_tasks).values()) >= 10
    assert parallel == run_all_commands(cli, tmp_path / "alone")


def test_a_malformed_scheduler_address_is_bad_input(cli):
    assert "cannot connect" in cli("check", "lemma7", "--scheduler", "nonsense://").get_error_line()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_leaves_no_file_and_no_process(tmp_path, signal_number):
    arguments = ["check", "lemma16", "lemma14", "--set", "M=16", "--jobs", "2", "--out", tmp_path]
    run = psutil.Popen(
        [sys.executable, "-m", "exactnets", *arguments],
        env=ENVIRONMENT,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while sum(child.num_threads() > 1 for child in run.children()) < 2:
        assert run.poll() is None
        time.sleep(0.05)
    children = run.children()
    (os.killpg if signal_number == signal.SIGINT else os.kill)(run.pid, signal_number)
    errors = run.communicate(timeout=60)[1]  # the pipe closes when the last process that holds it has ended
    if signal_number != signal.SIGKILL:
        assert (run.returncode, errors) == (130, b"exactnets: interrupted\n")
    alive = psutil.wait_procs(children, timeout=1)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert list(tmp_path.iterdir()) == []


def test_precision_is_measured_with_workers_too(cli):
    check_lemma("lemma14").certificate.save("c.json")
    serial, parallel = (
        cli("precision", "c.json", "--points=4", "--json", f"--jobs={n}").lines[0] for n in (1, 2)
    )
    assert parallel["bits"] == serial["bits"] > 1


@pytest.mark.parametrize("lost", ["scheduler", "worker"])
def test_a_cluster_that_is_lost_ends_the_run_with_one_line(cli, tmp_path, monkeypatch, lost):
    from distributed import LocalCluster

    options = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": None,
        "local_directory": tmp_path,
    }
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        stop_component = (
            cluster.close if lost == "scheduler" else partial(cluster.sync, cluster.workers[0].close)
        )

        def submit_after_shutdown(*arguments, submit=cases.submit_case):
            monkeypatch.setattr(pool, "CONNECT_TIMEOUT_SECONDS", 1.5)
            stop_component()
            return submit(*arguments)

        monkeypatch.setattr(cases, "submit_case", submit_after_shutdown)
        run = cli("check", "lemma7", "lemma16", "--scheduler", cluster.scheduler_address, "--junit", "j.xml")
    assert (run.code, run.out, run.err.count("\n")) == (3, "", 1) and "--scheduler" in run.err
    assert 'errors="2"' in (tmp_path / "j.xml").read_text()
