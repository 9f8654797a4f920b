"""`MeasurementRequest`: the network, the box and the time budget of one measurement."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from random import Random
from time import monotonic
from typing import NamedTuple

from exactnets.api.execution import limit_time_without_gc, parse_timeout
from exactnets.builders.construction import DEFAULT_SEARCH_SECONDS
from exactnets.importers.loading import load_network
from exactnets.library.measure.definitions.interval_bounds import (
    NetworkIntervalBounds,
    compute_interval_bounds,
)
from exactnets.trusted.analysis.intervals import EnclosureError
from exactnets.trusted.analysis.pieces import MAX_FREE_DIMENSIONS, count_free_dimensions
from exactnets.trusted.base import validators
from exactnets.trusted.base.errors import BadInput, ExactnetsError, quote_value
from exactnets.trusted.base.validators import Box, Vector, check_length, expect_list
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.util.timeout import DeadlineExceeded, get_remaining_seconds, limit_time

CERTIFICATION_GRACE_SECONDS = 0.9  # past the timeout, for certifying the current bounds
SAMPLE_COUNT = 32
_SAMPLE_DENOMINATOR = 1009  # a prime, so that samples avoid the usual breakpoints


class MeasurementTimeout(ExactnetsError):
    """The timeout expired before any bounds were certified."""


def _has_outer_deadline_passed() -> bool:
    return (seconds_left := get_remaining_seconds()) is not None and seconds_left <= 0


def parse_box(value: object, network: Network, allow_recurrent: bool = False) -> Box:
    """Parse `value` as `[low, high]` for each input of `network`, or as a bare interval for one input."""

    def parse_bounded_interval(endpoints: object, location: str) -> tuple[Fraction, Fraction]:
        for endpoint in endpoints if isinstance(endpoints, list | tuple) else ():
            if str(endpoint).lower().strip("+- ") in ("inf", "infinity", "oo", "none"):
                raise BadInput(
                    f"{location} is unbounded; give each input two finite bounds"
                    f"; found {quote_value(endpoint)}"
                )
        return validators.parse_interval(endpoints, location)

    if isinstance(network, RecurrentNetwork) and not allow_recurrent:
        raise BadInput("the network is recurrent: it reads a sequence, and a box holds single inputs")
    entries = expect_list(lambda entry, _: entry)(value, "box")
    is_flat = network.inputs == 1 and not any(
        hasattr(e, "__len__") and not isinstance(e, str) for e in entries
    )
    box = expect_list(parse_bounded_interval)([entries] if is_flat else entries, "box")
    check_length(box, network.inputs, "box", "[low, high] for each input of the network")
    return box


class MeasurementRequest(NamedTuple):
    """A search gets only a fraction of `seconds`, because the checker then takes about as long again."""

    network: Network
    box: Box
    seconds: float

    @staticmethod
    def from_arguments(
        network: object, box: object, timeout: object, allow_recurrent: bool = False
    ) -> MeasurementRequest:
        loaded = load_network(network)
        return MeasurementRequest(
            loaded, parse_box(box, loaded, allow_recurrent), parse_timeout(timeout) or DEFAULT_SEARCH_SECONDS
        )

    def try_within_fraction[T](self, time_fraction: float, operation: Callable[[], T]) -> T | None:
        """Return `operation()`, or None if it takes more than `time_fraction` of `seconds`."""
        try:
            with limit_time_without_gc(self.seconds * time_fraction):
                return operation()
        except DeadlineExceeded:
            if _has_outer_deadline_passed():
                raise
            return None

    def try_enumeration[T](self, time_fraction: float, operation: Callable[[], T]) -> T | None:
        """As `try_within_fraction`, but return None if the box has too many dimensions to enumerate."""
        if count_free_dimensions(self.box) > MAX_FREE_DIMENSIONS:
            return None
        return self.try_within_fraction(time_fraction, operation)

    def compute_interval_bounds(self) -> NetworkIntervalBounds:
        try:
            return compute_interval_bounds(self.network, self.box)
        except EnclosureError:
            return NetworkIntervalBounds([], None, None)

    @property
    def center(self) -> Vector:
        return tuple((low + high) / 2 for low, high in self.box)

    def generate_samples(self) -> Iterator[Vector]:
        """Yield a fixed pseudo-random sequence of `SAMPLE_COUNT` points in the interior of the box."""
        generator = Random(0)
        for _ in range(SAMPLE_COUNT):
            numerators = [generator.randrange(1, _SAMPLE_DENOMINATOR) for _ in self.box]
            yield tuple(
                low + (high - low) * Fraction(numerator, _SAMPLE_DENOMINATOR)
                for (low, high), numerator in zip(self.box, numerators, strict=True)
            )


@contextmanager
def open_request(
    network: object, box: object, timeout: object, allow_recurrent: bool = False
) -> Iterator[MeasurementRequest]:
    """Apply one timeout to a complete measurement, from loading the network to checking the bounds."""
    seconds, start = parse_timeout(timeout), monotonic()
    try:
        with limit_time(seconds and seconds + CERTIFICATION_GRACE_SECONDS):
            request = MeasurementRequest.from_arguments(network, box, timeout, allow_recurrent)
            loading_seconds = 2 * (monotonic() - start)  # the checker reads the network too
            yield request._replace(seconds=max(request.seconds - loading_seconds, 0))
    except DeadlineExceeded:
        if _has_outer_deadline_passed():
            raise
        raise MeasurementTimeout("time ran out before any bounds were certified") from None
