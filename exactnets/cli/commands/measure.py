"""Measure a network's range, Lipschitz constant and pieces over a box, or its error against a formula.

exactnets measure saw.json --box 0,1
exactnets measure net.onnx --box -1,1 --box 0,2 --lipschitz --out certificates
exactnets measure sine.json --box 0,1 --error "sin(3*x)" --p 2
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from time import perf_counter

from exactnets import measure
from exactnets.api.execution import parse_timeout
from exactnets.api.measuring.lipschitz import DiscontinuousNetwork
from exactnets.api.measuring.request import MeasurementTimeout
from exactnets.cli.options import add_out_option, allow_leading_minus, parse_box_options
from exactnets.cli.output import BAD_INPUT, PROVED, UNKNOWN, ResultTable, combine_exit_codes, print_error
from exactnets.cli.output_files import CertificateDirectory
from exactnets.cli.progress import show_progress
from exactnets.importers.loading import load_network
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.util.timeout import DeadlineExceeded, limit_time


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument("network", metavar="NETWORK", help="a network file, an ONNX file, or a certificate")
    parser.add_argument(
        "--box", action="append", required=True, help="[[LOW, HIGH], ...], or LOW,HIGH once for each input"
    )
    parser.add_argument("--range", action="store_true", help="the minimum and the maximum")
    parser.add_argument("--output", metavar="J", help="the range of output J alone, counted from 1")
    parser.add_argument("--lipschitz", action="store_true", help="the Lipschitz constant in the max-norm")
    parser.add_argument(
        "--pieces", action="store_true", help="the number of pieces, or of activation regions"
    )
    parser.add_argument(
        "--error", action="append", metavar="EXPR", help="the distance from this target; once for each output"
    )
    parser.add_argument("--p", help="the norm of the error: 1, 2 or inf, which is the default")
    parser.add_argument("--tolerance", help="the relative width of the error's enclosure; 0.02 by default")
    parser.add_argument("--T", "--tokens", help="the number of tokens, for the error of a recurrent network")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each quantity")
    parser.add_argument(
        "--timeout", type=parse_timeout, metavar="SECONDS", help="the timeout for each quantity"
    )
    add_out_option(parser)
    allow_leading_minus(parser)


def _select_quantities(arguments: Namespace) -> dict[str, Callable[..., measure.Measurement]]:
    """Return the measuring function of each quantity that `arguments` select, by name."""
    options = {
        key: value for key in ("p", "tolerance", "T") if (value := getattr(arguments, key)) is not None
    }
    quantities: dict[str, Callable[..., measure.Measurement]] = {
        "range": partial(measure.output_range, output=arguments.output),
        "lipschitz": measure.lipschitz,
        "pieces": measure.pieces,
        "error": lambda network, box, timeout: measure.error(
            network, arguments.error, box, **options, timeout=timeout
        ),
    }
    selected_names = [name for name in quantities if getattr(arguments, name)]
    if arguments.output is not None and selected_names and "range" not in selected_names:
        raise BadInput(
            "--output chooses the output for --range"
            f", which is not given; found --output {quote_value(arguments.output)}"
        )
    if options and "error" not in selected_names:
        raise BadInput(f"--{next(iter(options))} belongs to --error, which is not given")
    return {name: quantities[name] for name in selected_names or ("range", "lipschitz", "pieces")}


def _save_and_print(
    measurement: measure.Measurement, table: ResultTable, directory: CertificateDirectory | None
) -> int:
    """Save the certificate of `measurement` in `directory`, print its result, and return the exit code."""
    result, certificate_path = measurement.result, None
    exit_code = PROVED if measurement.finished else UNKNOWN
    if directory is not None and result.checked_verdict is not None:
        try:
            certificate_path = directory.save_certificate(result.id, result.checked_verdict)
        except BadInput as error:
            print_error(str(error))
            exit_code = BAD_INPUT
    table.print_result(result, certificate_path)
    return exit_code


def run_command(arguments: Namespace) -> int:
    quantities = _select_quantities(arguments)
    try:
        with limit_time(arguments.timeout):
            network, box = load_network(arguments.network), parse_box_options(arguments.box)
    except DeadlineExceeded:
        print_error("time ran out while the network was being read")
        return UNKNOWN
    table, exit_codes = ResultTable(arguments.json), list[int]()
    directory = None if arguments.out is None else CertificateDirectory(arguments.out, [arguments.network])
    for name, measure_quantity in quantities.items():
        start_time = perf_counter()
        try:
            with show_progress(name):
                measurement = measure_quantity(network, box, timeout=arguments.timeout)
        except DiscontinuousNetwork as discontinuity:
            if arguments.lipschitz:  # it is bad input only if the constant was requested explicitly
                raise
            print_error(str(discontinuity))
            continue
        except MeasurementTimeout as error:
            print_error(f"{name}: {error}")
            exit_codes.append(UNKNOWN)
            continue
        measurement.result.seconds = perf_counter() - start_time
        exit_codes.append(_save_and_print(measurement, table, directory))
    return combine_exit_codes(exit_codes)
