"""Write a network, or a certificate's claim, for another tool.

exactnets export minwidth.lemma16.json --to smt2 --out lemma16.smt2
exactnets export minwidth.lemma16.all-parameters.json --set M=5 --set delta=1/100 --to json --out five.json

A certificate is replayed, and the output states its verdict. Only the Lean format includes the proof.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module

from exactnets.api.execution import parse_timeout, replay_certificate
from exactnets.api.family_description import format_family_statement
from exactnets.api.formatting import escape_unprintable
from exactnets.api.result import Result
from exactnets.cli.output import UNKNOWN, print_error
from exactnets.cli.output_files import OutputFile
from exactnets.exporters.source import ExportedFile, ExportSource
from exactnets.importers.loading import FOREIGN_NETWORK_SUFFIXES, has_suffix, load_network
from exactnets.importers.settings import read_settings
from exactnets.storage.files import encode_json, read_json
from exactnets.storage.serialization import Certificate
from exactnets.trusted.base.errors import BadInput, InvalidCertificate
from exactnets.trusted.base.validators import expect_choice, expect_integer
from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.networks.reader import parse_network
from exactnets.trusted.specification.prove import MAX_TOKENS
from exactnets.util.timeout import DeadlineExceeded, limit_time

# The module of `exporters` whose function `export_<format>` writes each format.
EXPORTER_MODULES = {
    "onnx": "to_onnx",
    "vnnlib": "to_vnnlib",
    "smt2": "to_smt2",
    "sympy": "to_python",
    "latex": "to_latex",
    "family": "to_family",
    "lean": "lean.file",
}


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a network file, an ONNX file, or a certificate")
    parser.add_argument(
        "--to",
        required=True,
        type=lambda text: expect_choice("json", *EXPORTER_MODULES)(text, "--to"),
        metavar="FORMAT",
        help=f"json, {', '.join(EXPORTER_MODULES)}",
    )
    parser.add_argument("--out", required=True, metavar="PATH", help="the file to write")
    parser.add_argument("--dtype", choices=["float32", "float64"], help="of an ONNX file; float32 by default")
    parser.add_argument(
        "--tokens",
        type=lambda text: expect_integer(1, MAX_TOKENS)(text, "--tokens"),
        metavar="T",
        help="the length to which smt2, sympy and latex unroll a recurrent network",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="K=V", help="a parameter of a family, for its member"
    )
    parser.add_argument("--timeout", type=parse_timeout, metavar="SECONDS", help="the timeout for the export")


def _read_source(path: str) -> ExportSource:
    """Read the network or the certificate at `path`. A certificate is replayed."""
    if has_suffix(path, *FOREIGN_NETWORK_SUFFIXES):
        return ExportSource(load_network(path))
    data = read_json(path)
    if not (isinstance(data, Mapping) and str(data.get("format")).startswith("exactnets.certificate/")):
        return ExportSource(parse_network(data, f"{path}: network"))
    with suppress(InvalidCertificate):  # the proof is invalid, but another tool may still decide the claim
        result = Result.from_checked_verdict(replay_certificate(Certificate(data, path)))
        return ExportSource(
            result.network, result.query, not result, result=result, file_name=os.path.basename(path)
        )
    try:
        query = build_query(data)
        stated_verdict = expect_choice("proved", "refuted")(data.get("verdict", "proved"), "verdict")
    except (BadInput, InvalidCertificate) as error:
        raise InvalidCertificate(f"{path}: invalid certificate: {error}") from None
    return ExportSource(query.network, query, stated_verdict == "refuted")


def _instantiate_member(source: ExportSource, settings: Sequence[str]) -> ExportSource:
    """Return the member of the family in `source` at the `--set` values `settings`."""
    from exactnets.api.families import member

    query = source.query
    if query is None or (family_text := format_family_statement(query.statement, query.parameters)) is None:
        raise BadInput("--set is for the certificate of a family")
    dimensions = {name: value for name, value in query.parameters.items() if type(value) is int}
    if "earlier" in query.problem.figures:  # its text has no parameter for a dimension
        dimensions = {}
    if not source.result:
        print_error("warning: the certificate does not prove the family's claims")
    return ExportSource(member(family_text, **dimensions | read_settings(settings)))


def _convert_source(source: ExportSource, arguments: Namespace) -> ExportedFile:
    if arguments.tokens is not None:
        if source.network is None or source.network.kind not in ("rnn", "brnn"):
            raise BadInput(
                "--tokens is for a recurrent network"
                f"; found {source.network.kind if source.network is not None else 'no network'}"
            )
        is_network_smt2 = arguments.to == "smt2" and source.query is None
        if arguments.to not in ("sympy", "latex") and not is_network_smt2:
            raise BadInput(
                "--tokens is for sympy and latex, and for smt2 from a network file"
                f"; found --to {arguments.to}"
            )
    is_family = source.query is not None and "family" in source.query.problem.figures
    if is_family and arguments.to in ("json", "onnx"):
        raise BadInput(f"{arguments.to} holds one network; --set the family's parameters to export a member")
    if arguments.to == "json":
        if source.network is None:
            raise BadInput("json holds a network, and this result has none")
        return ExportedFile(encode_json(source.network.to_json()), [])
    options = {"dtype": arguments.dtype} if arguments.dtype else {}
    module = import_module(f"exactnets.exporters.{EXPORTER_MODULES[arguments.to]}")
    export = getattr(module, f"export_{arguments.to}")
    exported: ExportedFile = export(source._replace(tokens=arguments.tokens), **options)
    return exported


def run_command(arguments: Namespace) -> int:
    if arguments.dtype and arguments.to != "onnx":
        raise BadInput(f"--dtype is for --to onnx; the other formats are exact; found --to {arguments.to}")
    output_file = OutputFile("--out", arguments.out, arguments.to, [arguments.file])
    try:
        with limit_time(arguments.timeout):
            source = _read_source(arguments.file)
            try:
                if arguments.set:
                    source = _instantiate_member(source, arguments.set)
                exported = _convert_source(source, arguments)
            except BadInput as error:
                raise error.with_location(arguments.file) from None
    except DeadlineExceeded:
        print_error("time ran out, and nothing was written")
        return UNKNOWN
    output_file.write_content(exported.data)
    stream = sys.stdout if os.path.isfile(arguments.out) else sys.stderr  # a pipe receives only the export
    print(escape_unprintable(f"wrote {arguments.out}"), file=stream)
    for remark in (*source.describe_verdict(), *exported.remarks):
        print(escape_unprintable(f"    {remark}"), file=stream)
    for warning in exported.warnings:
        print_error(f"warning: {warning}")
    return 0
