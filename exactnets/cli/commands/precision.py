"""Measure the minimum floating-point precision at which a certificate's network still outputs its codewords.

The certificate is replayed first. The bits are a measurement on the points tried, and not a proof.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from decimal import Context
from fractions import Fraction
from functools import partial

from exactnets.api.execution import run_with_timeout
from exactnets.api.result import Result
from exactnets.api.verifying import verify
from exactnets.cli.options import add_task_options
from exactnets.cli.output import ExtraOutput
from exactnets.cli.tasks import make_replay_task, run_tasks
from exactnets.precision.evaluation import MAX_WORKING_BITS
from exactnets.precision.measurement import (
    DEFAULT_POINT_COUNT,
    MACHINE_FORMATS,
    MAX_POINT_COUNT,
    PrecisionFailure,
    PrecisionMeasurement,
    measure_precision,
)
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import expect_integer, parse_positive
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.specification.problem import make_indexed_names
from exactnets.trusted.specification.statement import INSTANCE


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="CERTIFICATE")
    parser.add_argument(
        "--points",
        type=lambda text: expect_integer(1, MAX_POINT_COUNT)(text, "--points"),
        default=DEFAULT_POINT_COUNT,
        metavar="N",
        help=f"try at most N inputs (default {DEFAULT_POINT_COUNT})",
    )
    parser.add_argument(
        "--tolerance",
        type=lambda text: parse_positive(text, "--tolerance"),
        metavar="T",
        help="accept an output whose error is below T (default: half the gap between codewords)",
    )
    add_task_options(parser)


def _format_number(value: Fraction | None) -> str:
    if value is None:
        return "not finite"
    exact = abbreviate_rational(value)
    return exact if len(exact) <= 24 else f"about {Context(17).divide(*value.as_integer_ratio()):g}"


def _get_output_name(network: Network, output_index: int) -> str:
    t, j = divmod(output_index, network.outputs)
    return make_indexed_names("y", network.outputs)[j] + (
        f"[{t + 1}]" if isinstance(network, RecurrentNetwork) else ""
    )


def _describe_failure(network: Network, failure: PrecisionFailure) -> str:
    tokens = [
        abbreviate_rational(x[0]) if len(x) == 1 else f"({', '.join(map(abbreviate_rational, x))})"
        for x in failure.tokens
    ]
    input_text = f"[{', '.join(tokens)}]" if isinstance(network, RecurrentNetwork) else tokens[0]
    name = _get_output_name(network, failure.output_index)
    found, expected = _format_number(failure.found), _format_number(failure.expected)
    return f"not enough: at x = {input_text}, {name} is {found} and should be {expected}"


def _format_lines(measurement: PrecisionMeasurement) -> Iterator[str]:
    min_tolerance, max_tolerance = min(measurement.tolerances.values()), max(measurement.tolerances.values())
    tolerance_text = _format_number(min_tolerance) + (
        "" if min_tolerance == max_tolerance else f" to {_format_number(max_tolerance)}, by output"
    )
    point_count = measurement.point_count
    yield f"a measurement on {point_count} inputs, not a proof; a hit is an error below {tolerance_text}"
    yield f"fewest bits: {measurement.bits or f'more than {MAX_WORKING_BITS:,}'}"
    for name, failure in measurement.failures.items():
        yield f"{name}: {'enough' if failure is None else _describe_failure(measurement.network, failure)}"


def _build_json_fields(measurement: PrecisionMeasurement) -> dict[str, object]:
    network = measurement.network

    def build_format_fields(failure: PrecisionFailure | None) -> dict[str, object]:
        if failure is None:
            return {"enough": True, "input": None}
        x = failure.tokens if isinstance(network, RecurrentNetwork) else failure.tokens[0]
        name = _get_output_name(network, failure.output_index)
        return {
            "enough": False,
            "input": x,
            "output": name,
            "wanted": failure.expected,
            "found": failure.found,
        }

    tolerances = {_get_output_name(network, j): value for j, value in measurement.tolerances.items()}
    formats = {
        name: to_json_value(build_format_fields(failure)) for name, failure in measurement.failures.items()
    }
    return {
        "bits": measurement.bits,
        "points": measurement.point_count,
        "tolerance": to_json_value(tolerances),
        **formats,
    }


def run_command(arguments: Namespace) -> int:
    path, lines = arguments.path, ["nothing is measured"]
    json_fields = {"measurement": True, **dict.fromkeys(["bits", "points", "tolerance", *MACHINE_FORMATS])}

    def verify_and_measure(pending: Result) -> Result:
        result = verify(path)
        pending.id, pending.scope, pending.query = result.id, result.scope, result.query
        if result and result.query is not None:
            try:
                measurement = measure_precision(result.query, arguments.points, arguments.tolerance)
            except BadInput as error:
                raise error.with_location(path) from None
            lines[:] = _format_lines(measurement)
            json_fields.update(_build_json_fields(measurement))
        return result

    task = make_replay_task(path, lambda _: ExtraOutput(lines, json_fields))
    compute_result = partial(run_with_timeout, verify_and_measure, Result(path, INSTANCE))
    return run_tasks([task._replace(compute_result=compute_result)], arguments)
