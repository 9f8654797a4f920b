"""Certificates reference claims by index, and a weaker claim might still replay, so the claims are pinned."""

import json
from hashlib import sha256

import pytest

from exactnets.trusted.checker.verification import build_query
from tests.library.clauses.violations import load_released_certificate

DIGESTS = {
    "minwidth.lemma7": "7019add06386feba",
    "minwidth.lemma14": "092acfd0268cda97",
    "minwidth.lemma15": "df325048bc5cdd3c",
    "minwidth.lemma16": "dd02f84bcb963e7d",
    "minwidth.lemma28": "a39dcf43a79ca188",
    "resnet.A3": "f98d702d1ff67ace",
    "resnet.B1": "f5de0d84ea9b9578",
    "resnet.B3": "869182ac67495395",
    "resnet.F": "4c6e35b1c4a6d015",
}


def compute_digest(id):
    problem = build_query(load_released_certificate(id)).problem

    def serialize_row(entries):
        return sorted((variable, str(c)) for variable, c in entries.items())

    claims = [
        (name, role, [[(serialize_row(entries), relation) for entries, relation in side] for side in fact])
        for name, fact, role in problem.claims
    ]
    gates = [(serialize_row(z.row), str(z.denominator)) for z in problem.circuit.arguments]
    conditions = [condition[:5] for condition in problem.conditions]
    stated = [list(problem.forms), problem.circuit.kinds, gates, claims, conditions, problem.figures]
    return sha256(json.dumps([*stated, problem.notes]).encode()).hexdigest()[:16]


@pytest.mark.parametrize("id", DIGESTS)
def test_the_claims_are_as_released(id):
    assert compute_digest(id) == DIGESTS[id]
