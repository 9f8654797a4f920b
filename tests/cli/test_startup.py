"""Startup: which modules a command imports, and Ctrl-C during those imports."""

import signal

import pytest

from tests.support.paths import ROOT, run_python


def test_verify_imports_no_parser_for_a_result_without_text():
    program = "import sys; from exactnets.cli import main; main(['verify', sys.argv[1]]); print(*sys.modules)"
    output = run_python("-c", program, ROOT / "proofs/certificates/proved/minwidth.lemma16.json").stdout
    loaded = {part for name in output.splitlines()[-1].split() for part in name.split(".")}
    assert "lemma16" in loaded and loaded.isdisjoint(
        {"language", "families", "notation", "analysis", "recurrent"}
    )


# Raises KeyboardInterrupt when the module in `sys.argv[1]` is imported.
INTERRUPT_HOOK = """
import sys
def interrupt_import(event, arguments):
    if event == "import" and arguments[0] == module_name:
        raise KeyboardInterrupt
module_name = sys.argv.pop(1)
sys.addaudithook(interrupt_import)
"""


@pytest.mark.parametrize("module_name", ["exactnets.trusted.networks.network", "exactnets.api.execution"])
@pytest.mark.parametrize(("program_name", "has_traceback"), [("exactnets", False), ("mine.py", True)])
def test_interrupt_during_imports_is_silent_only_in_the_command(
    tmp_path, module_name, program_name, has_traceback
):
    (tmp_path / program_name).write_text(INTERRUPT_HOOK + "from exactnets.cli import main; main()")
    run = run_python(tmp_path / program_name, module_name, "list")
    assert (run.returncode, "Traceback" in run.stderr) == (-signal.SIGINT, has_traceback)
