"""Format a statement and its parameters for the terminal. No line is truncated."""

from collections.abc import Iterator
from textwrap import wrap

from exactnets.api.formatting import ProblemFormatter, format_value
from exactnets.api.result import Result
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.specification.statement import INSTANCE

LINE_WIDTH = 100
MAX_LISTED_CONDITIONS = 8  # the rest follow from the parameters


def format_lemma_lines(query: Query | None, separator: str = ":") -> Iterator[str]:
    """Yield the lines of a statement that is written as text, with `separator` after `assume` and `show`."""
    if query is None or (lemma := query.problem.lemma) is None:
        return
    # Imported here, because other results do not need the parser.
    from exactnets.importers.ambiguity import collect_declared_names, format_saved_text

    declared = collect_declared_names(query.problem)
    yield from (f"{name}: {network!r}" for name, network in query.problem.networks.items())
    for kind, names in (("integers", lemma.integers), ("reals", lemma.reals)):
        if names:
            yield f"{kind}: {', '.join(names)}"
    yield from (f"{name} is {format_saved_text(term, declared)}" for name, term in lemma.define.items())
    for name, claim in lemma.claims.items():
        if name:
            yield f"claim {name!r}"
        for side, text in claim._asdict().items():
            yield f"{'  ' if name else ''}{side}{separator} {format_saved_text(text, declared)}"
    for name, points in lemma.distinct.items():
        yield f"{name} = {format_value([p[0] if len(p) == 1 else p for p in points])}"
    if query.id == "prove" and query.parameters["T"] is not None:
        yield f"T{separator} {query.parameters['T']}"


def _format_parameter_lines(query: Query) -> Iterator[str]:
    parameters = query.parameters
    if query.scope != INSTANCE:
        from exactnets.api.family_description import format_family_statement

        if (text := format_family_statement(query.statement, parameters)) is not None:
            yield from text.splitlines()
            return
    if query.id.startswith("user."):
        if parameters["title"]:
            yield f"title, which is not checked: {parameters['title']}"
        if settings := [f"{name} = {value}" for name, value in parameters["settings"].items()]:
            yield f"settings, which are not checked: {', '.join(settings)}"
    elif query.id != "prove":
        for parameter in query.statement.parameters:
            value = " ".join(format_value(parameters[parameter.name]).split())
            yield f"{parameter.name}{' (not checked)' * parameter.label} = {value}"
    yield from format_lemma_lines(query, " =" if query.id == "prove" else ":")


def format_statement_lines(result: Result, include_claims: bool = False) -> Iterator[str]:
    """Yield the statement of `result`, its parameters, its side conditions and optionally its claims."""
    if (query := result.query) is None:
        return
    problem = query.problem
    yield from wrap(result.statement, LINE_WIDTH)
    yield from _format_parameter_lines(query)
    if result.network is not None:
        yield f"network: {result.network!r}"
    # A family's counterexample always fails the sufficient condition that it be a proof.
    conditions = [c.name for c in problem.conditions if c.is_necessary or "at" not in problem.figures]
    if not include_claims and (omitted := conditions[MAX_LISTED_CONDITIONS:]):
        conditions[MAX_LISTED_CONDITIONS:] = [f"and {len(omitted):,} more, which --claims shows"]
    claim_label = "linear claims" if result.scope == INSTANCE else "verification conditions"
    yield "; ".join([f"{claim_label}: {len(problem.claims):,}", *conditions])
    if include_claims:
        formatter = ProblemFormatter(problem, is_complete=True)
        yield from (f"{claim.name}: {formatter.format_fact(claim.sequent)}" for claim in problem.claims)
        yield from formatter.format_definitions()


def build_statement_json(result: Result) -> dict[str, object]:
    return {"statement": result.statement, "parameters": to_json_value(result.parameters)}
