"""Workers whose responses are lost, repeated or stale, and workers that crash."""

import copy
from concurrent.futures import Executor, Future
from functools import partial

import pytest

from exactnets import Certificate, InvalidCertificate, check_lemma, verify
from exactnets.parallel.cases import submit_case
from exactnets.parallel.facts import submit_certificate_file
from exactnets.parallel.pool import WorkerPool, open_pool
from exactnets.storage.files import encode_json
from exactnets.trusted.checker import verification
from tests.support import worker_failures

VALID = check_lemma("lemma16").certificate.data
INVALID = copy.deepcopy(VALID)
INVALID["proof"][1]["steps"].pop()  # in the second of two shares


class UnreliableExecutor(Executor):
    """Completes each future with `tamper(response)`. The response of a task that fails is None."""

    def __init__(self, tamper):
        self.tamper = tamper

    def submit(self, function, *arguments):
        future = Future()
        try:
            response = function(*arguments)
        except InvalidCertificate:
            response = None
        if (response := self.tamper(response)) != "silence":
            future.set_result(response)
        return future


def verify_with_workers(tmp_path, data, tamper, timeout=None):
    Certificate(data).save(tmp_path / "c.json")
    path, pool = str(tmp_path / "c.json"), WorkerPool(partial(UnreliableExecutor, tamper), 2)
    return submit_certificate_file(pool, path, 2, partial(verify, path, timeout=timeout), timeout)()


TAMPERINGS = {
    "honest": lambda response: response,
    "dropped": lambda response: None,
    "repeated": lambda response: verification.check_share(
        verification.RECEIPT_KEY, encode_json(INVALID), 0, 2
    ),
    "stale": lambda response: (
        response or verification.check_share(verification.RECEIPT_KEY, encode_json(VALID), 1, 2)
    ),
    "made up": lambda response: verification.Receipt(0, 1, b""),
    "widened": lambda response: response and response._replace(shares=1),
    "garbled": lambda response: response or True,
}


@pytest.mark.parametrize("tampering", TAMPERINGS)
def test_no_response_hides_a_failing_fact(tmp_path, tampering):
    assert verify_with_workers(tmp_path, VALID, TAMPERINGS[tampering])
    with pytest.raises(InvalidCertificate, match="fact 1 "):
        verify_with_workers(tmp_path, INVALID, TAMPERINGS[tampering])


def test_the_parent_replays_just_the_facts_without_a_receipt(monkeypatch):
    content, replayed_facts = encode_json(VALID), []
    receipt = verification.check_share(verification.RECEIPT_KEY, content, 1, 3)
    monkeypatch.setattr(
        verification, "check_facts", lambda circuit, facts, proof, numbers: replayed_facts.extend(numbers)
    )
    verification.CheckedVerdict(content, "c", lambda: [receipt])
    assert replayed_facts == [number for number in range(len(VALID["proof"])) if number % 3 != 1]
    replayed_facts.clear()
    verification.CheckedVerdict(
        content, "c", lambda: [verification.check_share(b"another key", content, 0, 1)]
    )
    assert replayed_facts == 2 * list(range(len(VALID["proof"])))


def test_an_unresponsive_worker_gives_unknown(tmp_path):
    assert verify_with_workers(tmp_path, VALID, lambda response: "silence", timeout=0.1).verdict == "unknown"


def run_case(pool, work=None):
    return submit_case(pool, "minwidth.lemma16", "instance", work or partial(check_lemma, "lemma16"), None)()


def test_a_case_is_proved_only_by_its_own_response():
    responses = []
    assert run_case(
        WorkerPool(partial(UnreliableExecutor, lambda response: responses.append(response) or response), 1)
    )
    other = encode_json(check_lemma("lemma7").certificate.data)
    for tamper in (
        lambda response: None,
        lambda response: responses[0],
        lambda response: response._replace(outcome=encode_json(INVALID)),
        lambda response: response._replace(outcome=other),
    ):
        assert run_case(WorkerPool(partial(UnreliableExecutor, tamper), 1)).verdict == "unknown"


def test_a_crashed_worker_gives_a_retry_or_unknown(tmp_path):
    with open_pool(2, None) as pool:
        (reason,) = run_case(pool, worker_failures.crash_worker).reasons
        assert reason.startswith("no worker responded in 3 attempts: TerminatedWorkerError")
        assert run_case(pool, partial(worker_failures.crash_worker_once, tmp_path / "died"))


def test_a_worker_reports_errors_and_timeouts_as_the_parent_would(monkeypatch):
    monkeypatch.delenv("EXACTNETS_DEBUG", raising=False)
    pool = WorkerPool(partial(UnreliableExecutor, lambda response: response), 1)
    assert run_case(pool, dict.fromkeys).reasons[0].startswith("internal error: TypeError")
    assert run_case(pool, worker_failures.exceed_timeout).reasons == ("time ran out",)


def test_the_cause_of_a_failed_task_is_reported_with_the_advice():
    class FailingExecutor(Executor):
        def submit(self, function, *arguments):
            future = Future()
            future.set_exception(ModuleNotFoundError("No module named 'exactnets'"))
            return future

    (reason,) = run_case(WorkerPool(FailingExecutor, 1, failure_advice="install it")).reasons
    assert reason.endswith("ModuleNotFoundError: No module named 'exactnets'; install it")
