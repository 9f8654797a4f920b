"""Families: find the evidence for a text, have the checker judge it, and build its members."""

from collections.abc import Mapping, Sequence

from exactnets.builders.members import build_member_network
from exactnets.importers.ambiguity import normalize_characters, reject_ambiguous
from exactnets.importers.result_ids import resolve_result_id
from exactnets.prover.inference.evidence_search import EvidenceSearch
from exactnets.storage.serialization import Certificate, to_json_value
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import expect_choice, parse_string
from exactnets.trusted.checker import registry
from exactnets.trusted.networks.network import CERTIFICATE_FORMATS, Network
from exactnets.trusted.specification.family_library import build_library_prefix
from exactnets.trusted.specification.statement import ALL_PARAMETERS
from exactnets.trusted.syntax.parser import limit_recursion
from exactnets.trusted.vcgen.program import Family, raise_at
from exactnets.trusted.vcgen.text_parser import format_statement, parse_families
from exactnets.trusted.vcgen.valuations import parse_point

from .execution import replay_certificate, replay_dispatcher, run_with_timeout
from .family_description import load_statement_text
from .result import Result

MAX_ID_LENGTH = 100


def prove_families(
    pending: Result, parameters: Mapping[str, object], origin: str, text: str | None = None
) -> Result:
    """Return the result for `pending.id`. `text` is its statement with a proof; by default, the library's."""
    statement = registry.load_statement(pending.id, ALL_PARAMETERS)

    def record_reasons(reasons: Sequence[str]) -> None:
        pending.reasons = tuple(reasons)

    search = EvidenceSearch(
        text or load_statement_text(statement, parameters) or "",
        lambda witness: statement.build_problem(parameters, None, witness),
        record_reasons,
    )
    with limit_recursion("the family"):
        if (evidence := search.find_evidence()) is None:
            return pending
    header = {"format": CERTIFICATE_FORMATS[2], "id": pending.id, "scope": ALL_PARAMETERS, "origin": origin}
    certificate = Certificate(header | {"parameters": to_json_value(parameters), "network": None} | evidence)
    return Result.from_checked_verdict(replay_certificate(certificate, replay_dispatcher.get()))


def _reject_ambiguous_formulas(family: Family) -> None:
    names = [d.name for d in family.parameters + family.variables + family.inputs] + [*family.abbreviations]
    for formula in family.source_formulas:
        try:
            reject_ambiguous(formula, "ambiguous text", names)
        except BadInput as error:
            raise_at(formula.span, str(error))


def parse_user_text(text: object) -> tuple[str, Mapping[str, Family]]:
    """Return a user's `text`, linked with the library's families that it calls, and all those families."""
    own_text = normalize_characters(parse_string(text, "the family"))
    prefix = build_library_prefix(own_text)
    return prefix + own_text, parse_families(prefix + own_text, 1 - prefix.count("\n"))


def prove_user_text(pending: Result, text: object, is_named_by_family: bool = False) -> Result:
    """Prove or refute a user's `text`. With `is_named_by_family`, the result's id names its last family."""
    linked_text, families = parse_user_text(text)
    for family in families.values():
        _reject_ambiguous_formulas(family)
    if is_named_by_family:
        pending.id = f"user.{list(families)[-1][:MAX_ID_LENGTH]}"
    return prove_families(pending, {"family": format_statement(families)}, "user", linked_text)


def check_family(text: str, /, *, timeout: object = None) -> Result:
    """Prove or refute the claims of the families in `text`, for all parameters. `timeout` is in seconds."""
    pending = Result("user.family", ALL_PARAMETERS)
    return run_with_timeout(
        lambda result: prove_user_text(result, text, is_named_by_family=True), pending, timeout
    )


def family_of(id: str, /, **parameters: object) -> str:
    """Return the text of a result's families, with their proofs. Text that you append may call them."""
    statement = registry.load_statement(resolve_result_id(id), ALL_PARAMETERS)
    return load_statement_text(statement, statement.parse_parameters(parameters)) or ""


def member(text: str, /, family: object = None, **numbers: object) -> Network:
    """Return the network of `family`, by default the last one of `text`, at the parameters `numbers`."""
    _, families = parse_user_text(text)
    selected = families[list(families)[-1] if family is None else expect_choice(*families)(family, "family")]
    with limit_recursion("the family"):
        return build_member_network(selected, parse_point(selected, numbers, parameters_only=True))
