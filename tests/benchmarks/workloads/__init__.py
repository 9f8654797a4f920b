"""Each module here has `WORKLOADS`, a dictionary from a name to a `Workload`."""

from collections.abc import Callable
from typing import NamedTuple


class Workload(NamedTuple):
    """`run()` builds, proves and replays, and returns the result. The limits are the project's targets."""

    run: Callable
    seconds: float
    gib: float = 1
    verdict: str = "proved"
