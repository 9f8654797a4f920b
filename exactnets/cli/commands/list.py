"""Show the results. With an id, show its statement, parameters, defaults and errata."""

from argparse import ArgumentParser, Namespace
from textwrap import fill, indent

from exactnets.api.family_description import format_family_statement
from exactnets.api.formatting import format_value
from exactnets.cli.statement_text import LINE_WIDTH
from exactnets.importers.result_ids import list_papers, list_result_ids, resolve_result_id
from exactnets.library.entry import load_library_entry
from exactnets.trusted.checker import registry
from exactnets.trusted.specification.statement import ALL_PARAMETERS, INSTANCE


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="a result, such as lemma16, or a paper")


def _print_statement(result_id: str, scope: str) -> None:
    statement = registry.load_statement(result_id, scope)
    print(f"{result_id}{' --all-parameters' if scope == ALL_PARAMETERS else ''}: {statement.title}\n")
    print(fill(statement.text, LINE_WIDTH))
    defaults = statement.parse_parameters({})
    if defaults:
        print("\nParameters, with their defaults:")
    for parameter in statement.parameters:
        default = defaults[parameter.name]
        print(f"  {parameter.name}" + ("" if default is None else f" = {format_value(default)}"))
        print(fill(parameter.help, LINE_WIDTH, initial_indent=" " * 6, subsequent_indent=" " * 6))
    if (text := format_family_statement(statement, defaults)) is not None:
        print("\n" + indent(text, "  "))


def _print_errata(result_id: str) -> None:
    entry = load_library_entry(result_id)
    print("\nErrata:" if entry.errata else "\nErrata: none.")
    for erratum in entry.errata:
        print(fill(erratum, LINE_WIDTH, initial_indent="  - ", subsequent_indent="    "))
    if entry.published_variant:
        print(f"\n`exactnets check {result_id} --as-printed` builds the printed form.")


def run_command(arguments: Namespace) -> int:
    paper, all_parameter_ids = (arguments.id or "").lower(), list_result_ids(ALL_PARAMETERS)
    if not paper or paper in list_papers():
        for result_id in list_result_ids(paper=paper):
            flags = ["--as-printed"] * bool(load_library_entry(result_id).published_variant)
            flags += ["--all-parameters"] * (result_id in all_parameter_ids)
            print(
                f"{result_id:<19} {registry.load_statement(result_id).title:<54} {' '.join(flags)}".rstrip()
            )
        return 0
    result_id = resolve_result_id(arguments.id)
    _print_statement(result_id, INSTANCE)
    if all(parameter.name != "network" for parameter in registry.load_statement(result_id).parameters):
        print("\n`--set network=@FILE` checks the statement for a network of your own.")
    _print_errata(result_id)
    if result_id in all_parameter_ids:
        print()
        _print_statement(result_id, ALL_PARAMETERS)
    return 0
