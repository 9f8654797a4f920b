"""Tamper with the certificate of a proved result, and check the outcome."""

import copy

import pytest

from exactnets import Certificate, InvalidCertificate, check_lemma, verify


def recheck_forged_certificate(result, edit):
    """Assert that `edit` invalidates the certificate. Return the verdict and reasons of a new check."""
    data = copy.deepcopy(result.certificate.data)
    edit(data)
    with pytest.raises(InvalidCertificate):
        verify(Certificate(data))
    rechecked = check_lemma(
        data["id"], network=data["network"], witness=data["witness"], timeout=20, **data["parameters"]
    )
    return rechecked.verdict, " ".join(rechecked.reasons)


def create_path_setter(*path):
    """Return an edit that stores the last argument at the path of keys that the others form."""

    def edit(data):
        for key in path[:-2]:
            data = data[key]
        data[path[-2]] = path[-1]

    return edit
