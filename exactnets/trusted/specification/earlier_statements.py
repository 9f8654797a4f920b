"""Certificates of a library result whose family has changed since they were saved.

Such a certificate holds its own text, which is what is checked. `earlier_statements.json` lists a digest of
each text that a release stated, so that no other text can pass under the result's id.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from exactnets.trusted.base.errors import BadInput, OutdatedCertificate
from exactnets.trusted.vcgen.text_parser import format_statement, parse_families

from .family import STATEMENT, FamilyClaims
from .statement import Parameter, Statement


def compute_statement_digest(id: str, parameters: Mapping[str, object], statement_text: str) -> str:
    return sha256(repr([id, sorted(parameters.items()), statement_text]).encode()).hexdigest()[:32]


def _find_statement(present: Statement, id: str, parameters: Mapping[str, object], proof: str) -> Statement:
    statement_text = format_statement(parse_families(proof))
    with suppress(BadInput):  # the present statement may have other parameters
        if isinstance(present.encode_claims, FamilyClaims):
            present_text = present.encode_claims.load_text(**present.parse_parameters(parameters))
            if format_statement(parse_families(present_text)) == statement_text:
                return present
    digests = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    if compute_statement_digest(id, parameters, statement_text) not in digests.get(id, []):
        raise BadInput("witness.proof is about another text than the statement's")
    return Statement(
        f"An earlier statement of {id}",
        f"This is an earlier statement of {id}, and says only what its text says. {STATEMENT.text}",
        [Parameter(name, lambda value, _: value, None, "a value that the text fixes") for name in parameters],
        FamilyClaims(lambda **_: proof, is_earlier=True),
    )


def select_statement(
    present: Statement, id: str, parameters: object, witness: object, version: int
) -> Statement:
    """Return the statement of a family's certificate: the `present` one of `id`, or an earlier one."""
    if not (
        isinstance(witness, Mapping)
        and isinstance(witness.get("proof"), str)
        and isinstance(parameters, Mapping)
    ):
        return present
    statement = _find_statement(present, id, parameters, witness["proof"])
    if version < 3:
        raise OutdatedCertificate("a family's proof in format 2 must be migrated")
    return statement
