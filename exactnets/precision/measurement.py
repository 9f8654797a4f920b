"""The least precision at which a proved network still produces the outputs that its claims fix.

The result is an empirical measurement on sample points, and no proof.
"""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork

from .arithmetic import Arithmetic, create_binary_arithmetic, create_machine_arithmetic, to_fraction
from .evaluation import MAX_WORKING_BITS, compute_reference_outputs
from .forward import run_forward_pass
from .sampling import SamplePoint, SampleSet, compute_min_gap, sample_claims, sample_sequences

DEFAULT_POINT_COUNT = 64
MAX_POINT_COUNT = 100_000
MACHINE_FORMATS = ("float32", "float64")

_RELATIVE_TOLERANCE = Fraction(1, 1000)  # of the range of an output that has no codewords
_MAX_SCANNED_BITS = 128  # every precision up to this is tried; above it, the search bisects
_REFERENCE_ERROR = Fraction(1, 2**200)  # of a smooth network's reference outputs


class ReferencePoint(NamedTuple):
    """An input, and the true value of each output that the claims fix there, by output index."""

    tokens: Sequence[Vector]
    expected: dict[int, Fraction]


class PrecisionFailure(NamedTuple):
    """An input at which an output is outside its tolerance. `found` is None if it is not finite."""

    tokens: Sequence[Vector]
    output_index: int
    expected: Fraction
    found: Fraction | None


class PrecisionMeasurement(NamedTuple):
    """`bits` is None if `MAX_WORKING_BITS` is too few. `failures` has None for a format that suffices."""

    network: Network
    bits: int | None
    point_count: int
    tolerances: dict[int, Fraction]
    failures: dict[str, PrecisionFailure | None]


def _sample_query(query: Query, network: Network, point_count: int) -> SampleSet:
    """Return the inputs to test. Claims on single tokens of a recurrent network give whole sequences."""
    samples, parameters = sample_claims(query.problem, network, point_count), query.parameters
    if not isinstance(network, RecurrentNetwork) or not parameters.get("T"):
        return samples
    length, output_count = parameters["T"], network.outputs
    if token_samples := sample_claims(query.problem, network, point_count, prefix="drive").points:
        tokens = [point.x for point in token_samples]
        gaps = {
            t * output_count + index: gap
            for t in range(length)
            for index, gap in samples.codeword_gaps.items()
        }
        return SampleSet(sample_sequences(tokens, length, output_count, point_count), gaps, set())
    if not samples.points and "codewords" in parameters:
        tokens = [(codeword,) for codeword in parameters["codewords"]]
        return SampleSet(sample_sequences(tokens, length, output_count, point_count), {}, set())
    return samples


def _compute_reference(network: Network, point: SamplePoint) -> ReferencePoint:
    tokens = [point.x[start : start + network.inputs] for start in range(0, len(point.x), network.inputs)]
    outputs = compute_reference_outputs(network, tokens, _REFERENCE_ERROR, _REFERENCE_ERROR)
    values = [value for output in outputs for value in output]
    return ReferencePoint(tokens, {index: values[index] for index in point.output_indices})


def _compute_tolerances(samples: SampleSet, references: Sequence[ReferencePoint]) -> dict[int, Fraction]:
    """Return each output's tolerance: half the gap between codewords, so that the nearest one is correct."""
    tolerances = {}
    has_claimed_gaps = bool(samples.codeword_gaps or samples.continuous_outputs)
    for index in sorted({index for reference in references for index in reference.expected}):
        values = [reference.expected[index] for reference in references if index in reference.expected]
        relative = _RELATIVE_TOLERANCE * (max(values) - min(values) or abs(values[0]) or 1)
        gap = samples.codeword_gaps.get(index) if has_claimed_gaps else compute_min_gap(values)
        if gap is None:
            tolerances[index] = relative
        else:
            tolerances[index] = min(gap / 2, relative) if index in samples.continuous_outputs else gap / 2
    return tolerances


class _PrecisionTest:
    """The reference points of a proved query, and the tolerance of each output."""

    def __init__(self, query: Query, point_count: int, tolerance: Fraction | None = None) -> None:
        network = query.network
        if network is None or not (samples := _sample_query(query, network, point_count)).points:
            raise BadInput(f"found no codewords or equalities to test in the claims of {query.id}")
        self.network = network
        self.references = [_compute_reference(network, point) for point in samples.points]
        defaults = _compute_tolerances(samples, self.references)
        self.tolerances = {index: tolerance or default for index, default in defaults.items()}

    def find_failure(self, arithmetic: Arithmetic) -> PrecisionFailure | None:
        """Return the first failure. Its point moves to the front, as it is likely to fail again."""
        for position, (tokens, expected) in enumerate(self.references):
            outputs = [
                value for output in run_forward_pass(self.network, tokens, arithmetic) for value in output
            ]
            for index, value in expected.items():
                found = to_fraction(outputs[index])
                if found is None or abs(found - value) >= self.tolerances[index]:
                    self.references.insert(0, self.references.pop(position))
                    return PrecisionFailure(tokens, index, value, found)
        return None

    def find_machine_failure(self, dtype: str) -> PrecisionFailure | None:
        import numpy as np

        with np.errstate(all="ignore"):
            return self.find_failure(create_machine_arithmetic(dtype))

    def is_sufficient(self, bits: int) -> bool:
        report_progress("trying precisions", bits)
        return self.find_failure(create_binary_arithmetic(bits)) is None

    def find_min_bits(self) -> int | None:
        if bits := next(filter(self.is_sufficient, range(2, _MAX_SCANNED_BITS + 1)), None):
            return bits
        upper_bound = 2 * _MAX_SCANNED_BITS
        while not self.is_sufficient(upper_bound):
            upper_bound *= 2
            if upper_bound > MAX_WORKING_BITS:
                return None
        return bisect_left(range(upper_bound), True, lo=upper_bound // 2 + 1, key=self.is_sufficient)


def find_precision_failure(
    query: Query, dtype: str, point_count: int = DEFAULT_POINT_COUNT
) -> PrecisionFailure | None:
    """Return a sampled input at which `dtype`, "float32" or "float64", is insufficient, or None."""
    return _PrecisionTest(query, point_count).find_machine_failure(dtype)


def measure_precision(
    query: Query, point_count: int = DEFAULT_POINT_COUNT, tolerance: Fraction | None = None
) -> PrecisionMeasurement:
    """Measure the network of a proved `query`. A given `tolerance` replaces that of every output."""
    test = _PrecisionTest(query, point_count, tolerance)
    failures = {dtype: test.find_machine_failure(dtype) for dtype in MACHINE_FORMATS}
    return PrecisionMeasurement(
        test.network, test.find_min_bits(), len(test.references), test.tolerances, failures
    )
