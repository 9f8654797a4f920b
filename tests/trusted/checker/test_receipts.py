"""A receipt skips the replay of exactly the facts that it was signed for."""

import pytest

from exactnets import BadInput, InvalidCertificate, check_lemma
from exactnets.storage.serialization import Certificate
from exactnets.trusted.checker import verification
from exactnets.trusted.checker.verification import RECEIPT_KEY, CheckedVerdict, check_share

VERDICT = check_lemma("lemma16", M=1).checked_verdict
CONTENT, COUNT = VERDICT.content, len(Certificate.from_checked_verdict(VERDICT).data["proof"])


def list_unchecked_facts(*responses):
    return verification._list_unchecked_facts(CONTENT, lambda: responses, COUNT)


def test_a_receipt_covers_its_share():
    assert list_unchecked_facts(check_share(RECEIPT_KEY, CONTENT, 1, 2), None) == list(range(0, COUNT, 2))
    assert list_unchecked_facts(VERDICT.issue_receipt(RECEIPT_KEY)) == []


def test_a_receipt_for_another_key_or_share_is_ignored():
    other = check_share(RECEIPT_KEY, CONTENT, 1, 2)._replace(share=0)
    assert list_unchecked_facts(other, VERDICT.issue_receipt(b"another")) == list(range(COUNT))


def test_a_share_with_a_wrong_step_gets_no_receipt():
    with pytest.raises(InvalidCertificate):
        check_share(RECEIPT_KEY, CONTENT.replace(b'"close"', b'"absurd"'), 0, 1)


def test_an_oversized_certificate_is_rejected(monkeypatch):
    monkeypatch.setattr(verification, "MAX_FILE_BYTES", len(CONTENT) - 1)
    with pytest.raises(BadInput, match="bytes in a file"):
        CheckedVerdict(CONTENT)
