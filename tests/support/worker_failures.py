"""Tasks that fail in a worker. They are in this module so that a new process can import them."""

import os

from exactnets import check_lemma


def crash_worker(timeout):
    os._exit(9)


def crash_worker_once(marker_path, timeout):
    if not marker_path.exists():
        marker_path.touch()
        crash_worker(timeout)
    return check_lemma("lemma16")


def exceed_timeout(timeout):
    return check_lemma("lemma16", timeout="1e-9")
