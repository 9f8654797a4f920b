"""The summary of a result that notebooks, reports and exports share. No line is truncated."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

from exactnets.api.family_description import format_family_statement
from exactnets.importers.ambiguity import collect_declared_names, format_saved_text
from exactnets.trusted.checker.registry import find_ids_with_module
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.specification.lemma import Claim, Lemma
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import AtMost, Distinct, SideCondition

from .formatting import ProblemFormatter, escape_unprintable, format_figure, format_value

if TYPE_CHECKING:
    from jinja2 import Environment

MAX_LISTED_CLAIMS = 20  # linear claims, and side conditions, in HTML

SummaryRow = tuple[str, str]


def get_family_lines(query: Query) -> list[str]:
    """Return the indented lines of the families that state `query`. Other statements have none."""
    return (format_family_statement(query.statement, query.parameters) or "").splitlines()


def split_family_lines(query: Query) -> tuple[list[str], list[str]]:
    """Return the lines of the families of `query`: its own, and those that it links from the library."""
    lines = get_family_lines(query)
    if "from here" not in lines:
        return lines, []
    end = len(lines) - 1 - lines[::-1].index("from here")
    return lines[end + 1 :], lines[:end]


def format_parameter_rows(query: Query) -> Iterator[SummaryRow]:
    """Yield the parameters that have a value, except those that `format_lemma_rows` shows."""
    is_user_statement = query.problem.lemma is not None and query.id not in find_ids_with_module(
        "construction"
    )
    omitted_names = (*Lemma._fields, *Claim._fields, "networks") if is_user_statement else ("family",)
    for parameter in query.statement.parameters:
        value = query.parameters[parameter.name]
        if value not in (None, "", (), {}) and (parameter.label or parameter.name not in omitted_names):
            yield parameter.name + " (not checked)" * parameter.label, format_value(value)


def format_lemma_rows(query: Query) -> Iterator[SummaryRow]:
    """Yield the networks, variables, definitions and claims of a statement that is written as text."""
    if (lemma := query.problem.lemma) is None:
        return
    yield from ((name, repr(network)[1:-1]) for name, network in query.problem.networks.items())
    for kind, names in (("integers", lemma.integers), ("reals", lemma.reals)):
        if names:
            yield kind, ", ".join(names)
    declared = collect_declared_names(query.problem)
    yield from ((f"define {name}", format_saved_text(term, declared)) for name, term in lemma.define.items())
    for name, claim in lemma.claims.items():
        for side, text in claim._asdict().items():
            yield f"{name}: {side}" if name else side, format_saved_text(text, declared)


def list_relevant_conditions(problem: Problem) -> list[SideCondition]:
    """Return the side conditions of `problem`. A family's counterexample has only the necessary ones."""
    return [
        condition for condition in problem.conditions if condition.is_necessary or "at" not in problem.figures
    ]


def format_condition(condition: SideCondition) -> str:
    """Return `condition` with the numbers that it compares, and whether it fails."""
    match condition.content:
        case _ if not condition.holds:
            return f"{condition.name}: fails" + f"; found {condition.found}" * bool(condition.found)
        case AtMost():
            return f"{condition.name}: {condition.found}"
        case Distinct(points):
            return f"{condition.name}: {format_value([p[0] if len(p) == 1 else p for p in points])}"
        case _:
            return condition.name


def _format_fact_rows(scope: str, query: Query | None, figures: Mapping[str, object]) -> Iterator[SummaryRow]:
    yield "scope", scope
    if query is not None:
        if query.network is not None:
            yield "network", repr(query.network)[1:-1]
        yield from [*format_parameter_rows(query), *format_lemma_rows(query)]
    for name, value in figures.items():
        is_listed = query is not None and query.parameters.get(name) == value
        if (type(value) is Fraction or type(value) is int) and not is_listed:
            yield name.replace("_", " "), format_figure(Fraction(value))


def _format_checked_claims(query: Query) -> Sequence[str]:
    problem = query.problem
    if "family" in problem.figures:  # a verification condition uses symbols that the text does not name
        names = dict.fromkeys(claim.name for claim in problem.claims)
        return [*names, *map(format_condition, list_relevant_conditions(problem))]
    formatter = ProblemFormatter(problem, is_complete=True)
    claims = [
        f"{claim.name}: {formatter.format_fact(claim.sequent)}"
        for claim in problem.claims[:MAX_LISTED_CLAIMS]
    ]
    return [
        *claims,
        *formatter.format_definitions(),
        *map(format_condition, problem.conditions[:MAX_LISTED_CLAIMS]),
    ]


@cache
def get_template_environment() -> Environment:
    """Return the Jinja environment, which escapes markup and control characters in every value."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: escape_unprintable(value) if type(value) is str else value,
    )
    environment.globals.update(
        format_fact_rows=_format_fact_rows,
        format_checked_claims=_format_checked_claims,
        list_relevant_conditions=list_relevant_conditions,
        split_family_lines=split_family_lines,
        MAX_LISTED_CLAIMS=MAX_LISTED_CLAIMS,
    )
    return environment


def render_notebook_html(result: object) -> str:
    """Return the HTML for `result`, with dollar signs and backslashes hidden from MathJax."""
    html = get_template_environment().from_string(
        '{% from "result.html" import display %}{{ display(result) }}'
    )
    return html.render(result=result).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
