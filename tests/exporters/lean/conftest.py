import shutil
from functools import partial

import pytest

from exactnets.exporters.lean.runner import compile_checker, run_lean


@pytest.fixture(scope="session")
def installed():
    if shutil.which("lean") is None:
        pytest.skip("lean is not on the PATH")


@pytest.fixture(scope="session")
def lean(installed, tmp_path_factory):
    """A function that returns why Lean rejects a file, or None. The checker is compiled once."""
    directory = tmp_path_factory.mktemp("lean")
    assert compile_checker(directory)
    return partial(run_lean, timeout=600, checker_directory=directory)
