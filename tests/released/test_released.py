"""Files saved by earlier releases. They are never regenerated: each must open with its original meaning."""

import json
from fractions import Fraction
from hashlib import sha256
from pathlib import Path

import pytest

from exactnets import Certificate, InvalidCertificate, Network, load_network, verify
from exactnets.trusted.checker.verification import build_query

HERE = Path(__file__).parent
MEANINGS = json.loads((HERE / "meanings.json").read_text(encoding="utf-8"))
# The number of side conditions when the file was saved, where the checker now appends more (here, the width).
# Appending keeps the index that the refutation cites.
SAVED_CONDITION_COUNTS = {"minwidth.lemma16.as-printed.all-parameters.refuted.format2.json.gz": 4}


def compute_digest(data, condition_count=None):
    """Return a hash of the circuit, claims and side conditions that the checker builds for `data`."""

    def serialize_row(coefficients):
        return sorted([variable, str(coefficient)] for variable, coefficient in coefficients.items())

    problem = build_query(data).problem
    gates = zip(problem.circuit.kinds, problem.circuit.arguments, strict=True)
    stated = [
        [[str(kind), serialize_row(z.row), str(z.denominator)] for kind, z in gates],
        [
            [c.role, [[[serialize_row(r), relation] for r, relation in side] for side in c.sequent]]
            for c in problem.claims
        ],
        [[condition.holds, condition.is_necessary] for condition in problem.conditions[:condition_count]],
    ]
    return sha256(json.dumps(stated).encode()).hexdigest()[:16]


def is_migrated(data):
    """Return whether `data` is a family's proof in format 2, whose text is proved again in a new circuit."""
    kind = data["format"], data.get("scope"), data.get("verdict")
    return kind == ("exactnets.certificate/2", "all parameters", "proved")


def summarize_certificate(path):
    result = verify(path).to_json()
    found = {key: result.get(key) for key in ("verdict", "width", "depth", "counterexample", "error_bound")}
    data = Certificate.load(path).data
    return (
        found
        if is_migrated(data)
        else found | {"digest": compute_digest(data, SAVED_CONDITION_COUNTS.get(path.name))}
    )


@pytest.mark.parametrize("path", sorted((HERE / "certificates").iterdir()), ids=lambda path: path.name)
def test_a_certificate_replays_with_its_original_meaning(path):
    summary = summarize_certificate(path)
    assert summary == {key: MEANINGS[path.name][key] for key in summary}


@pytest.mark.parametrize(
    ("name", "message"),
    [("unsupported_function", "is no function"), ("fractional_exponent", "its text is refuted")],
)
def test_a_saved_proof_of_a_malformed_family_is_refused(name, message):
    """Each passes an undefined argument to a callee whose claims do not read it."""
    with pytest.raises(InvalidCertificate, match=message):
        verify(HERE / "malformed" / f"{name}.format2.json.gz")


def test_migration_does_not_turn_a_refutation_into_a_proof():
    path = HERE / "certificates" / "user.named_depth.all-parameters.proved.format2.json.gz"
    with pytest.raises(InvalidCertificate, match="verdict"):
        verify(Certificate(Certificate.load(path).data | {"verdict": "refuted"}))


@pytest.mark.parametrize("path", sorted((HERE / "networks").iterdir()), ids=lambda path: path.name)
def test_a_network_round_trips_byte_for_byte(path, tmp_path):
    load_network(path).save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == path.read_bytes()


def test_a_network_keeps_its_values():
    assert Network.load(HERE / "networks" / "hat.json")("3/4") == (Fraction(1, 2),)


def test_a_suite_gets_its_verdicts(cli):
    run = cli("check", "--suite", HERE / "suites" / "suite.toml")
    assert (run.code, run.out.splitlines()[-1]) == (0, "4 proved, 3 refuted; 7 of 7 as expected")
