"""Runs Lean on an exported file, and checks the axioms of its theorems."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from exactnets.trusted.base.errors import BadInput

from .file import ALL_MODULES, IMPORT, LeanFile, read_checker_module

AXIOMS = {"propext", "Classical.choice", "Quot.sound"}
_AXIOM_REPORT = re.compile(
    r"'ExactNets\.(?:Family\.)?Certificate\.«?(\w+)»?' "
    r"(?:depends on axioms: \[([^\]]*)\]|does not depend on any)"
)


def find_lean_executable() -> str:
    if (path := shutil.which("lean")) is None:
        raise BadInput(
            "lean is not on the PATH; install Lean 4.33, with `conda install -c conda-forge lean4=4.33` "
            "or with Lean's own installer, elan"
        )
    return path


def find_lean_error(file: LeanFile, exit_code: int, output: str) -> str | None:
    """Return why Lean's `output` is no acceptance of `file`, or None if each theorem uses only the standard
    axioms.
    """
    if exit_code:
        first_error = re.search(r"\berror\b.*(\n.*)?", output)
        return " ".join(first_error[0].split())[:300] if first_error else f"it exited with code {exit_code}"
    axioms = {name: set(re.findall(r"[^,\s]+", used)) for name, used in _AXIOM_REPORT.findall(output)}
    for name in file.theorems:
        if name not in axioms:
            return f"it did not list the axioms of {name}"
        if extra_axioms := axioms[name] - AXIOMS:
            return f"{name} depends on {', '.join(sorted(extra_axioms))}"
    return None


def _run_module(
    text: str, timeout: float | None, checker_directory: Path | None, *options: str
) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LEAN_PATH": str(checker_directory)} if checker_directory else None
    with TemporaryDirectory() as directory:
        Path(directory, "Proof.lean").write_text(text, encoding="utf-8")
        command = [find_lean_executable(), *options, "Proof.lean"]
        return subprocess.run(
            command, capture_output=True, cwd=directory, encoding="utf-8", env=environment, timeout=timeout
        )


def compile_checker(directory: Path, timeout: float | None = None) -> bool:
    """Compile all of checker/ into `directory`, and return whether Lean accepted it within `timeout`."""
    text = "\n".join([IMPORT, *map(read_checker_module, ALL_MODULES)])
    try:
        return _run_module(text, timeout, None, "-o", str(directory / "Checker.olean")).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def run_lean(
    file: LeanFile, timeout: float | None = None, checker_directory: Path | None = None
) -> str | None:
    """Return why Lean does not accept `file`, or None if it does.

    With `checker_directory`, the file imports the checker that `compile_checker` has compiled there.
    """
    text = f"import Checker\n{file.body}" if checker_directory else file.format_text()
    try:
        completed = _run_module(text, timeout, checker_directory)
    except subprocess.TimeoutExpired:
        return "the timeout expired"
    return find_lean_error(file, completed.returncode, completed.stdout + completed.stderr)
