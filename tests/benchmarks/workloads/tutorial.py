import doctest
import tempfile
from contextlib import chdir

from tests.benchmarks.workloads import Workload
from tests.support.paths import ROOT


def run_tutorial():
    """Run the tutorial's section for a class, including imports and plot, and return its last result."""
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8").replace("```", "\n")
    section = page.partition("\n## The sawtooth, for a class\n")[2].partition("\n## ")[0]
    test = doctest.DocTestParser().get_doctest(section, {}, "tutorial.md", None, 0)
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
    return test.globs["result"]


WORKLOADS = {"The guide for a class": Workload(run_tutorial, 5, verdict="refuted")}
