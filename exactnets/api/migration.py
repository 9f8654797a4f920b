"""Migration of a family's proof from certificate format 2, by proving the text that it holds again."""

from collections.abc import Sequence

from exactnets.prover.inference.evidence_search import EvidenceSearch
from exactnets.storage.serialization import Certificate
from exactnets.trusted.base.errors import BadInput, InvalidCertificate
from exactnets.trusted.base.strict_json import decode_json_bytes, parse_json
from exactnets.trusted.base.validators import expect_choice, parse_object
from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.networks.network import CERTIFICATE_FORMATS


def migrate_certificate(content: bytes, name: str) -> bytes:
    """Return the certificate in format 3 with the id, the parameters and the text of `content`.

    The checker has accepted those three, and nothing else of `content` is used.
    """
    data = parse_json(decode_json_bytes(content, name), name)
    fields = parse_object(
        data, name, ["id", "parameters", "witness"], list(data) if isinstance(data, dict) else []
    )
    header = {key: fields[key] for key in ("id", "scope", "origin", "parameters", "network") if key in fields}
    header = {"format": CERTIFICATE_FORMATS[2], **header}
    reasons: list[Sequence[str]] = [["its text is refuted"]]
    try:
        expect_choice("proved")(fields.get("verdict", "proved"), "verdict")
        text = str(parse_object(fields["witness"], "witness", ["proof", "examples"], ["conditions"])["proof"])
        search = EvidenceSearch(
            text,
            lambda witness: build_query({**header, "witness": witness, "proof": []}).problem,
            reasons.append,
        )
        evidence = search.find_evidence()
    except BadInput as error:
        raise InvalidCertificate.from_cause(error, f"{name}: invalid certificate") from None
    if evidence is None or evidence["verdict"] != "proved":
        cause = "; ".join(reasons[0] if evidence else reasons[-1])
        raise InvalidCertificate(
            f"{name}: invalid certificate: its family could not be proved again: {cause}"
        )
    return bytes(Certificate(header | evidence))
