"""Read a network and a statement from a file, prove it with no outline, and print the replayed verdict."""

import json
import sys
from pathlib import Path

from exactnets import Network, Result, prove

UNLIMITED_SECONDS = 10**6

task = json.loads(Path(sys.argv[1]).read_bytes())
network = Network.from_json(task.pop("network"))
if task["id"] == "prove":
    result = prove(network, **task["parameters"], timeout=UNLIMITED_SECONDS)
else:  # `check_lemma` would try our outline on a network of the same shape as ours
    from exactnets.api.certifying import certify_construction
    from exactnets.api.execution import run_with_timeout
    from exactnets.builders.construction import Construction
    from exactnets.trusted.checker import registry

    parameters = registry.load_statement(task["id"], "instance").parse_parameters(task["parameters"])
    construction = Construction(network, None, task["witness"])
    result = run_with_timeout(
        lambda unknown: certify_construction(unknown, parameters, construction),
        Result(task["id"], "instance"),
        UNLIMITED_SECONDS,
    )
print(result.verdict, *result.reasons, sep="\n")
