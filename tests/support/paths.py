"""The repository's paths, and a way to run Python in a subprocess that imports this tree."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INSTANCES = Path(os.environ.get("EXACTNETS_INSTANCES", ROOT.parent / "shared" / "instances"))
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT)}


def run_python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, **options)
