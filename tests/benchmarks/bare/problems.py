"""The benchmark problems, each built from its definition at any size."""

import json
from collections.abc import Callable
from typing import NamedTuple

from exactnets import Network, check_lemma
from tests.benchmarks.bare import algorithms
from tests.benchmarks.workloads.decoder import draw_polyline
from tests.benchmarks.workloads.resnet import draw_step_function
from tests.support import gadgets


class BenchmarkTask(NamedTuple):
    """A statement, by its id and its parameters as JSON, and the network that it is about."""

    id: str
    parameters: dict
    network: Network
    witness: object = None


class BenchmarkProblem(NamedTuple):
    """`name` is a format string for the size. The second of `growth_sizes` is ten times the first."""

    name: str
    size: int
    build_task: Callable[[int], BenchmarkTask]
    growth_sizes: tuple[int, int] | None = None


def build_library_task(result_id, **parameters):
    result = check_lemma(result_id, **parameters)
    data = result.certificate.data
    return BenchmarkTask(result.id, data["parameters"], result.network, data.get("witness"))


def define_problem(name, size, build_proof_task, growth_sizes=None):
    """Return the problem of proving the `ProofTask` that `build_proof_task(size)` returns."""

    def build_task(size):
        parameters = build_proof_task(size)._asdict()
        network = parameters.pop("network")
        return BenchmarkTask("prove", json.loads(json.dumps(parameters)), network)

    return BenchmarkProblem(name, size, build_task, growth_sizes)


def read_proof_task(path):
    """Read a JSON object with a "network", one pair [assume, show] in "claims", and "integers"."""
    data = json.loads(path.read_bytes())
    ((assume, show),) = data["claims"]
    return gadgets.ProofTask(Network.from_json(data["network"]), assume, show, tuple(data["integers"]))


def load_problem(path):
    return define_problem(path.stem, 0, lambda _: read_proof_task(path))


PROBLEMS = [
    BenchmarkProblem(
        "Lemma 15, {} pieces",
        1000,
        lambda n: build_library_task("lemma15", **draw_polyline(n)),
        (1000, 10_000),
    ),
    BenchmarkProblem("Lemma 16, M = {}", 8, lambda M: build_library_task("lemma16", M=M)),
    BenchmarkProblem("Lemma 14, dy = M = {}", 4, lambda M: build_library_task("lemma14", dy=M, M=M)),
    BenchmarkProblem(
        "Proposition B.1, {} cells",
        128,
        lambda n: build_library_task("B1", **draw_step_function(n)),
        (128, 1280),
    ),
    define_problem("The sawtooth reads the last of {} digits", 32, gadgets.build_last_digit_extractor),
    define_problem("Width 4 counts the ones among {} digits", 32, gadgets.build_popcount),
    # A network's file lists every weight, so ten times the inputs make a hundred times the file.
    define_problem("A tree of {} inputs is their maximum", 256, gadgets.build_max_tree, (64, 640)),
    define_problem("A max-min string of length {}", 100, gadgets.build_max_min_string),
    define_problem("A max-min string of length {}, dx = 5", 30, lambda n: gadgets.build_max_min_string(n, 5)),
    define_problem("A bitonic sorter of {} inputs gives them in order", 8, gadgets.build_bitonic_sorter),
    define_problem(
        "A bitonic sorter of {} inputs gives the same values, in order", 8, gadgets.build_permutation_task
    ),
    define_problem("Minimum spanning tree, {} vertices", 5, algorithms.build_spanning_tree),
    define_problem("Edit distance, {} letters", 5, algorithms.build_edit_distance),
    define_problem("Median of {} inputs", 9, algorithms.build_median),
    define_problem("Comparator of {}-bit numbers", 32, algorithms.build_comparator),
    define_problem("Maximal subarray, {} entries", 20, algorithms.build_maximal_subarray),
    define_problem("Shortest path, {} vertices", 6, algorithms.build_shortest_path),
    define_problem("Maximum of {} inputs in two hidden layers", 6, algorithms.build_two_layer_maximum),
    define_problem("Assignment, {} workers", 5, algorithms.build_assignment),
    define_problem("Multiplier of {}-bit numbers", 6, algorithms.build_multiplier),
]
