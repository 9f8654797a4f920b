import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest
from flint import ctx
from hypothesis import HealthCheck, Phase, settings

from exactnets.cli import main
from exactnets.prover.outlines import search_cache
from exactnets.trusted.analysis import elementary
from exactnets.trusted.format1 import polynomials

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("mutation", settings.get_profile("seeded"), phases=[Phase.explicit, Phase.generate])
settings.load_profile("seeded")
ctx.prec = 1000  # the precision, in bits, of the reference enclosures


@pytest.fixture(autouse=True)
def clear_caches():
    """Clear the caches, so that no test depends on an earlier one."""
    search_cache.get_cache_slot.cache_clear()
    for function in [*vars(elementary).values(), *vars(polynomials).values()]:
        if hasattr(function, "cache_clear"):
            function.cache_clear()


class CommandRun(NamedTuple):
    """The exit code, standard output and standard error of one command."""

    code: int
    out: str
    err: str

    @property
    def lines(self):
        """The objects that `--json` printed."""
        return [json.loads(line) for line in self.out.splitlines()]

    def get_error_line(self):
        """Assert that the command rejected its input with exit code 2 and one line, and return that line."""
        assert (self.code, self.out, self.err.count("\n")) == (2, "", 1), self
        return self.err


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Return a function that runs the command line in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            code = main([str(word) for word in arguments])
        return CommandRun(code, out.getvalue(), err.getvalue())

    return run_command
