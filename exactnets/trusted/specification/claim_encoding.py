"""Encoding of the text of a term, an assumption or a conclusion in a problem's circuit."""

from collections.abc import Mapping

from exactnets.trusted.kernel.forms import FALSE, AffineForm
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.syntax.cases import Case, intersect_all
from exactnets.trusted.syntax.lowering import UndefinedCase, restrict_facts
from exactnets.trusted.syntax.parser import limit_recursion, parse_expression
from exactnets.trusted.syntax.tree import split_conjuncts

from .network_calls import NetworkCallEncoder
from .problem import Problem


def collect_variables(problem: Problem) -> dict[str, AffineForm]:
    """Return the problem's variables by name. A single x also has the name x1, and likewise x[t] and y."""
    unindexed = [name for name in problem.forms if name.partition("[")[0] in ("x", "y")]
    return {f"{name[0]}1{name[1:]}": problem.forms[name] for name in unindexed} | problem.forms


def encode_term(problem: Problem, names: Mapping[str, AffineForm], text: str, location: str) -> AffineForm:
    """Append the gates of the term `text`, and return its form."""
    with limit_recursion(location):
        return NetworkCallEncoder(problem, names, location).lower_form(parse_expression(text, location))


def _add_totality_claims(problem: Problem, domain: list[Case], undefined_cases: list[UndefinedCase]) -> None:
    """Add hypotheses that no point of `domain` lies in one of the `undefined_cases` of a Piecewise."""
    for case, text in undefined_cases:
        for sequent in restrict_facts(domain, [Sequent(case, [FALSE])]):
            problem.add_claim(f"a branch of each Piecewise in {text} applies", *sequent, role="hypothesis")


def encode_assumption(
    problem: Problem, names: Mapping[str, AffineForm], text: str, location: str
) -> list[Case]:
    """Return the cases of the assumption `text`.

    A Piecewise in it must be defined wherever the conjuncts without such a gap hold. Otherwise its gap would
    silently shrink the domain.
    """
    encoder, total, partial = (
        NetworkCallEncoder(problem, names, location),
        list[list[Case]](),
        list[list[Case]](),
    )
    with limit_recursion(location):
        for conjunct in split_conjuncts(parse_expression(text, location)):
            before, cases = len(encoder.undefined_cases), encoder.lower_cases(conjunct)
            (total if len(encoder.undefined_cases) == before else partial).append(cases)
    domain = intersect_all(total)
    _add_totality_claims(problem, domain, encoder.undefined_cases)
    return intersect_all([domain, *partial])


def encode_conclusion(
    problem: Problem,
    names: Mapping[str, AffineForm],
    domain: list[Case],
    text: str,
    location: str,
    name: str = "",
) -> None:
    """Add claims that `text` holds in each case of `domain`. `name` defaults to the text of a conjunct."""
    encoder = NetworkCallEncoder(problem, names, location)
    with limit_recursion(location):
        for conjunct in split_conjuncts(parse_expression(text, location)):
            for sequent in restrict_facts(domain, encoder.lower_facts(conjunct)):
                problem.add_claim(name or conjunct.text, *sequent)
    _add_totality_claims(problem, domain, encoder.undefined_cases)
