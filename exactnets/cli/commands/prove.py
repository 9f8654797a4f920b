"""Prove or refute your own claim about your own network.

exactnets prove hat.json --assume "0 <= x <= 1" --show "y == 1 - abs(2*x - 1)"
exactnets prove f=a.json g=b.json --show "f(x) == g(x)"
exactnets prove net.onnx property.vnnlib
"""

import os
import re
from argparse import ArgumentParser, Namespace
from functools import partial

from exactnets.api.proving import prove
from exactnets.api.result import Result
from exactnets.cli.options import add_out_option, add_statistics_option, add_task_options, allow_leading_minus
from exactnets.cli.output import ExtraOutput
from exactnets.cli.statement_text import build_statement_json, format_lemma_lines
from exactnets.cli.tasks import CommandTask, run_tasks
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.specification.statement import INSTANCE

ARITHMETIC_NOTE = "The claim is about real arithmetic on the exact values of the weights, not floating point."
VNNLIB_ANSWERS = {
    "proved": ("unsat", "no input reaches the unsafe case that the property describes"),
    "refuted": ("sat", "an input reaches the unsafe case that the property describes"),
}


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="NETWORK",
        help="a network file, an ONNX file or a certificate, and perhaps a VNN-LIB file in place of --show; "
        "or NAME=FILE for each network that the claim calls",
    )
    parser.add_argument(
        "--assume", action="append", default=[], metavar="TEXT", help="what holds of the input"
    )
    parser.add_argument("--show", action="append", metavar="TEXT", help="what must follow")
    for kind in ("reals", "integers"):
        parser.add_argument(f"--{kind}", action="append", default=[], metavar="U,V", help="further variables")
    parser.add_argument(
        "--invariant",
        action="append",
        default=[],
        metavar="TEXT",
        help="what holds of one layer's neurons hk_j",
    )
    parser.add_argument("--tokens", "--T", metavar="T", help="the length of a recurrent network's input")
    add_out_option(parser)
    add_task_options(parser)
    add_statistics_option(parser)
    allow_leading_minus(parser)


def _describe_claim(is_property: bool, result: Result) -> ExtraOutput:
    lines, json_fields = [*format_lemma_lines(result.query)], build_statement_json(result)
    if is_property:
        json_fields["answer"], meaning = VNNLIB_ANSWERS.get(result.verdict, ("unknown", ""))
        if meaning:
            lines.insert(0, f"{result.verdict}, {json_fields['answer']}: {meaning}")
        if (network := result.network) is not None:
            x, y = ("x1" if network.inputs > 1 else "x"), ("y1" if network.outputs > 1 else "y")
            lines.append(f"X_0 is {x}, and Y_0 is {y}.")
    return ExtraOutput([*lines, ARITHMETIC_NOTE], json_fields)


def _parse_file_arguments(file_arguments: list[str]) -> tuple[str | dict[str, str], str | None]:
    """Return the path of the network, or the paths by name, and the path of the VNN-LIB file, if any."""
    named: dict[str, str] = {}
    unnamed = []
    for argument in file_arguments:
        if re.search("[<>]|==|!=", argument) and not os.path.exists(argument):
            raise BadInput(
                f"{quote_value(argument)} is not a file; a claim follows --assume or --show, in quotes"
            )
        name, equals, path = argument.partition("=")
        if not (equals and name.isidentifier()) or os.path.exists(argument):
            unnamed.append(argument)
        elif named.setdefault(name, path) != path:
            raise BadInput(f"two networks are named {name}")
    if named and unnamed:
        raise BadInput(f"{quote_value(unnamed[0])} needs a name too, as in f=FILE")
    if len(unnamed) > 2:
        raise BadInput(
            f"give each of several networks a name, as in f=FILE; found {len(unnamed)} files without a name"
        )
    return named or unnamed[0], unnamed[1] if unnamed[1:] else None


def run_command(arguments: Namespace) -> int:
    network, vnnlib = _parse_file_arguments(arguments.files)
    is_property = vnnlib is not None
    if is_property == (arguments.show is not None):
        raise BadInput(
            "prove needs --show or a VNN-LIB file, and not both; several networks are given as f=FILE"
            f"; found {'both' if is_property else 'neither'}"
        )
    # The matrices are small, so more BLAS threads would only busy-wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    claim = arguments.assume, arguments.show
    variables = {"reals": arguments.reals, "integers": arguments.integers, "invariants": arguments.invariant}
    compute_result = partial(prove, network, *claim, **variables, vnnlib=vnnlib, T=arguments.tokens)
    input_paths = [network] if isinstance(network, str) else [*network.values()]
    task = CommandTask(
        "prove",
        INSTANCE,
        "prove",
        compute_result,
        extra_outputs=[partial(_describe_claim, is_property)],
        input_paths=input_paths,
    )
    return run_tasks([task], arguments)
