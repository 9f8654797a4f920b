"""Verification of a certificate: rebuild its claims from its id and parameters, and check its evidence.

A `CheckedVerdict` can be constructed only by passing this check. docs/certificates.md specifies the format.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple, NoReturn, cast, final

from exactnets.trusted.base.errors import ExactnetsError, InvalidCertificate, check_limit, quote_value
from exactnets.trusted.base.strict_json import MAX_FILE_BYTES, Json, decode_json_bytes, parse_json
from exactnets.trusted.base.validators import (
    allow_none,
    expect_choice,
    parse_object,
    parse_string,
    parse_vector,
)
from exactnets.trusted.kernel.forms import Assignment
from exactnets.trusted.kernel.replay import append_gates, check_facts, read_sequents
from exactnets.trusted.kernel.rules import Sequent, make_mismatch, read_index
from exactnets.trusted.networks.network import CERTIFICATE_FORMATS, Network
from exactnets.trusted.networks.reader import parse_network
from exactnets.trusted.specification.problem import EncodedClaim, Problem, Value
from exactnets.trusted.specification.side_conditions import SideCondition
from exactnets.trusted.specification.statement import ALL_PARAMETERS, INSTANCE, Statement

from . import registry

ORIGINS = ("construction", "as printed", "user")

# This process accepts only receipts that are signed with this key, and only a successful check signs one.
RECEIPT_KEY = os.urandom(32)

_REQUIRED_KEYS = ("format", "id", "parameters", "network", "proof")
_OPTIONAL_KEYS = ("scope", "verdict", "origin", "witness", "gates", "counterexample")


class Query(NamedTuple):
    """The statement, parameters and network of a certificate, and the problem that they define."""

    id: str
    scope: str
    statement: Statement
    parameters: dict[str, Value]
    network: Network | None
    problem: Problem


class ClaimViolation(NamedTuple):
    """A counterexample to `claim`, as the `values` of all variables of the circuit."""

    claim: EncodedClaim
    values: list[Fraction]


type Refutation = ClaimViolation | SideCondition


def build_query(data: object) -> Query:
    """Validate the certificate `data`, and build its problem. The proof and counterexample are not read."""
    if not isinstance(data, Mapping) or data.get("format") not in CERTIFICATE_FORMATS:
        found = quote_value(data.get("format")) if isinstance(data, Mapping) else "not an object"
        raise InvalidCertificate(f"expected the format {' or '.join(CERTIFICATE_FORMATS)}, found {found}")
    version = CERTIFICATE_FORMATS.index(data["format"]) + 1
    fields = parse_object(data, "the certificate", _REQUIRED_KEYS, _OPTIONAL_KEYS)
    expect_choice(*ORIGINS)(fields.get("origin", "user"), "origin")
    id, scope = parse_string(fields["id"], "id"), parse_string(fields.get("scope", INSTANCE), "scope")
    statement = registry.load_statement(id, scope, version)
    if scope == ALL_PARAMETERS and version > 1:
        from exactnets.trusted.specification.earlier_statements import (
            select_statement,  # only families need it
        )

        statement = select_statement(statement, id, fields["parameters"], fields.get("witness"), version)
    names = [parameter.name for parameter in statement.parameters]
    parameters = statement.parse_parameters(parse_object(fields["parameters"], "parameters", [], names))
    network = allow_none(parse_network)(fields["network"], "network")
    problem = statement.build_problem(parameters, network, fields.get("witness"))
    return Query(id, scope, statement, parameters, network, problem)


def is_counterexample(sequent: Sequent, values: Assignment) -> bool:
    """Return whether `values` satisfies every premise of `sequent` and violates a conclusion."""
    if not all(premise.is_satisfied(values) for premise in sequent.premises):
        return False
    return not all(conclusion.is_satisfied(values) for conclusion in sequent.conclusions)


def _check_refutation(problem: Problem, counterexample: Json) -> Refutation:
    """Return the claim or the necessary side condition of `problem` that `counterexample` violates."""
    if isinstance(counterexample, Mapping) and "condition" in counterexample:
        index = parse_object(counterexample, "counterexample", ["condition"])["condition"]
        condition = problem.conditions[read_index(index, len(problem.conditions), "a side condition")]
        if condition.holds or not condition.is_necessary:
            cause = "it holds" if condition.holds else "it is only sufficient"
            raise InvalidCertificate(
                f"the side condition {quote_value(condition.name)} refutes nothing: {cause}"
            )
        return condition
    fields = parse_object(counterexample, "counterexample", ["claim", "point"])
    claim = problem.claims[read_index(fields["claim"], len(problem.claims), "a claim of the statement")]
    values = problem.circuit.evaluate_variables(parse_vector(fields["point"], "counterexample.point"))
    # A claim of another role checks a witness or a hypothesis, so the statement may hold although it fails.
    if claim.role != "claim" or not is_counterexample(claim.sequent, values):
        raise InvalidCertificate(f"counterexample.point does not refute {quote_value(claim.name)}")
    return ClaimViolation(claim, values)


def _check_certificate(
    data: Json, select_facts: Callable[[int], Iterable[int]]
) -> tuple[Query, Refutation | None]:
    """Check the certificate `data`, and return its query and its refutation, which is None for a proof.

    `select_facts` takes the number of facts, and returns the indices of those whose steps are replayed.
    """
    query = build_query(data)
    problem, fields = query.problem, cast(Mapping[str, Json], data)  # build_query has validated the keys
    proof, gates, counterexample = fields["proof"], fields.get("gates", []), fields.get("counterexample")
    refutation = None
    if expect_choice("proved", "refuted")(fields.get("verdict", "proved"), "verdict") == "refuted":
        if not problem.refutation_needs_proof and (proof != [] or gates != []):
            raise make_mismatch("neither a proof nor gates in a refutation", gates if proof == [] else proof)
        refutation = _check_refutation(problem, counterexample)
    elif counterexample is not None:
        raise make_mismatch("no counterexample in a proof", counterexample)
    elif failed := next((condition for condition in problem.conditions if not condition.holds), None):
        raise InvalidCertificate.from_mismatch(failed.name, failed.found or "otherwise")
    if refutation is None or problem.refutation_needs_proof:
        append_gates(problem.circuit, gates)
        sequents = read_sequents(problem.circuit, [claim.sequent for claim in problem.claims], proof)
        check_facts(problem.circuit, sequents, proof, select_facts(len(sequents)))
    return query, refutation


class Receipt(NamedTuple):
    """A signed record that the kernel accepted the facts `share`, `share + shares`, ... of a certificate."""

    share: int
    shares: int
    signature: bytes


type ReceiptCollector = Callable[[], Iterable[object]]  # waits for workers, and returns their raw responses


def _make_receipt_signer(key: bytes, content: bytes) -> Callable[[int, int], Receipt]:
    """Return a function that signs a share of the certificate `content` with `key`."""
    import hmac  # deferred: only a parallel replay needs it

    content_key = hmac.digest(key, content, "sha256")

    def sign_share(share: int, shares: int) -> Receipt:
        return Receipt(share, shares, hmac.digest(content_key, b"%d/%d" % (share, shares), "sha256"))

    return sign_share


def check_share(key: bytes, content: bytes, share: int, shares: int) -> Receipt:
    """Replay one worker's `share` of the certificate `content`, and return a receipt signed with `key`."""
    data = parse_json(decode_json_bytes(content, "certificate"), "certificate")
    _check_certificate(data, lambda fact_count: range(share, fact_count, shares))
    return _make_receipt_signer(key, content)(share, shares)


def _list_unchecked_facts(content: bytes, collect_receipts: ReceiptCollector, fact_count: int) -> list[int]:
    """Return the indices of the facts that no valid receipt covers.

    The caller replays these itself, so a missing, duplicate or stale response cannot affect the verdict.
    """
    unchecked = set(range(fact_count))
    receipts = [response for response in collect_receipts() if type(response) is Receipt]
    if receipts:
        sign_share = _make_receipt_signer(RECEIPT_KEY, content)
        for share, shares, signature in receipts:
            if sign_share(share, shares).signature == signature:
                unchecked.difference_update(range(share, fact_count, shares))
    return sorted(unchecked)


@final
class CheckedVerdict:
    """The verdict that the certificate bytes `content` establish: proved if `refutation` is None.

    The constructor runs the check. Instances are immutable, the class is final, and unpickling checks again.
    """

    __slots__ = ("content", "name", "query", "refutation")
    content: bytes
    name: str
    query: Query
    refutation: Refutation | None

    def __new__(
        cls, content: bytes, name: str = "certificate", collect_receipts: ReceiptCollector = list
    ) -> CheckedVerdict:
        content = bytes(content)
        check_limit(len(content), MAX_FILE_BYTES, f"{name}: bytes in a file")
        data = parse_json(decode_json_bytes(content, name), name)
        try:
            query, refutation = _check_certificate(
                data, lambda fact_count: _list_unchecked_facts(content, collect_receipts, fact_count)
            )
        except ExactnetsError as error:
            raise InvalidCertificate.from_cause(error, f"{name}: invalid certificate") from None
        self = super().__new__(cls)
        for slot, value in zip(cls.__slots__, (content, name, query, refutation), strict=True):
            object.__setattr__(self, slot, value)
        return self

    def issue_receipt(self, key: bytes) -> Receipt:
        """Return a receipt for all facts of the certificate, signed with `key`."""
        return _make_receipt_signer(key, self.content)(0, 1)

    def __reduce__(self) -> tuple[type[CheckedVerdict], tuple[bytes, str]]:
        return CheckedVerdict, (self.content, self.name)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"cannot set {name}: CheckedVerdict is immutable")

    def __init_subclass__(cls) -> NoReturn:
        raise TypeError(f"{cls.__name__} cannot subclass CheckedVerdict, which is final")
