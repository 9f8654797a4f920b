"""The checker rejects certificates that were tampered with."""

import copy
import json
from functools import cache

import pytest

from exactnets import Certificate, InvalidCertificate, check_lemma, prove, verify
from tests.support.dense import HAT, perturb_json, widen_network
from tests.support.paths import run_python

GENUINE = {
    "lemma16": lambda: check_lemma("lemma16", M=2),
    "lemma14": lambda: check_lemma("lemma14", dy=2, M=1),
    "or": lambda: prove(HAT, "x == 0 or x == 1", "y == 0"),
    "weak": lambda: prove(HAT, "0 <= x <= 1", "y <= 1"),
    "refuted": lambda: check_lemma("lemma16", as_printed=True),
    "wide": lambda: check_lemma("lemma15", network=widen_network(check_lemma("lemma15").network, 1)),
    "lemma6": lambda: check_lemma("lemma6"),
}
FORGERIES = {}


@cache
def load_genuine(name):
    return GENUINE[name]().certificate.data


def register_forgery(original, cause):
    def register(change):
        FORGERIES[change.__name__] = original, change, cause

    return register


def make_forgery(name):
    original, change, _ = FORGERIES[name]
    data = copy.deepcopy(load_genuine(original))
    change(data)
    return data


def find_steps(data, rule):
    return [(n, step) for n, fact in enumerate(data["proof"]) for step in fact["steps"] if step[0] == rule]


@register_forgery("lemma16", "step")
def perturb_weight(data):
    data["network"] = perturb_json(data["network"], 3, 1, 1)


@register_forgery("lemma16", "step")
def perturb_output_bias(data):
    data["network"] = perturb_json(data["network"], -1, 0)


@register_forgery("lemma16", "expected width at most 2, found width 3")
def add_neuron(data):
    data["network"] = widen_network(check_lemma("lemma16", M=2).network, 7).to_json()


@register_forgery("lemma16", "activation must be relu")
def change_activation(data):
    data["network"]["activation"] = "leaky_relu"


@register_forgery("lemma16", "no fact proves")
def increase_bit_count(data):
    data["parameters"]["M"] = 3


@register_forgery("lemma16", "step")
def shrink_gaps(data):
    data["parameters"]["delta"] = "1/17"


@register_forgery("lemma16", "unknown key")
def add_claims_key(data):
    data["claims"] = []


@register_forgery("lemma16", "scope")
def set_unknown_scope(data):
    data["scope"] = "every network"


@register_forgery("lemma16", "")
def widen_scope(data):
    data["scope"] = "all parameters"


@register_forgery("lemma16", "no result")
def set_id_to_module_name(data):
    data["id"] = "minwidth.__init__"


@register_forgery("lemma16", "needs a network")
def remove_network(data):
    data["network"] = None


@register_forgery("lemma16", 'lacks "proof"')
def remove_proof(data):
    del data["proof"]


@register_forgery("lemma16", "no fact proves claim 0")
def clear_proof(data):
    data["proof"] = []


@register_forgery("lemma16", "no fact proves claim 4")
def truncate_proof(data):
    data["proof"].pop()


@register_forgery("lemma16", "left open")
def truncate_fact(data):
    data["proof"][0]["steps"].pop()


@register_forgery("lemma16", "no fact proves claim 4")
def duplicate_claim(data):
    data["proof"][-1] = data["proof"][-2]


@register_forgery("lemma16", "keys")
def add_premises_to_claim(data):
    data["proof"][-1] |= {"if": [[">=", 0, -1]], "steps": [["absurd", [1, 0, 1]]]}


@register_forgery("lemma16", "negative")
def use_negative_multiplier(data):
    false = {
        "name": "x <= 0",
        "if": [[">=", 1, 1]],
        "then": [[">=", 1, -1]],
        "steps": [["close", [[1, 0, -1]]]],
    }
    data["proof"].append(false)


@register_forgery("lemma16", "expected the relation")
def use_unknown_relation(data):
    data["proof"].append({"name": "", "if": [["<=", 1, 1]], "then": [], "steps": [["close", []]]})


@register_forgery("lemma16", "expected an earlier fact")
def make_fact_circular(data):
    number, step = find_steps(data, "use")[0]
    step[1] = number


@register_forgery("lemma16", "expected an earlier fact")
def use_later_fact(data):
    number, step = find_steps(data, "use")[0]
    step[1] = number + 1


@register_forgery("weak", "unknown variable")
def add_self_referential_gate(data):
    data["gates"] = [["linear", 1, 0, 1, 5, 1]]


@register_forgery("weak", "denominator")
def add_gate_with_negative_denominator(data):
    data["gates"] = [["relu", -1, 1, 1]]


@register_forgery("weak", "expected a gate of the form")
def add_input_as_gate(data):
    data["gates"] = [["integer", 2, 1, 1]]


@register_forgery("lemma14", "only integer inputs")
def cut_real_variable(data):
    find_steps(data, "cut")[0][1][1] = [1, 1]


@register_forgery("lemma14", "expected an integer")
def cut_at_fraction(data):
    find_steps(data, "cut")[0][1][2] = "1/2"


@register_forgery("or", "no fact proves claim 1")
def remove_disjunct_proof(data):
    data["proof"] = [fact for fact in data["proof"] if fact.get("claim") != 1]


@register_forgery("or", "no fact proves claim 2")
def add_disjunct(data):
    data["parameters"]["assume"] += " or x == 1/2"


@register_forgery("weak", "expected f > 0")
def make_inequality_strict(data):
    data["parameters"]["show"] = "y < 1"


@register_forgery("weak", "wrong to say that its input meets")
def move_example_outside_domain(data):
    data["witness"] = {"example": ["2"]}


@register_forgery("weak", "no fact proves claim 1")
def claim_unproved_vacuity(data):
    data["witness"] = {"empty": True}


@register_forgery("refuted", "no counterexample")
def relabel_refutation_as_proof(data):
    data["verdict"] = "proved"


@register_forgery("refuted", "does not refute")
def move_point_to_satisfy_claim(data):
    data["counterexample"]["point"] = ["1"]


@register_forgery("refuted", "does not refute")
def move_point_outside_premises(data):
    data["counterexample"]["claim"] = 0


@register_forgery("refuted", "refutes nothing")
def cite_satisfied_condition(data):
    data["counterexample"] = {"condition": 0}


@register_forgery("wide", "width")
def relabel_wide_network_as_proved(data):
    data |= {"verdict": "proved", "counterexample": None}


@register_forgery("lemma14", "fraction")
def use_fractional_digit(data):
    data |= {"verdict": "refuted", "proof": [], "counterexample": {"claim": 0, "point": ["1/4", "1/2", "0"]}}


@register_forgery("lemma6", "does not refute")
def relabel_bad_witness_as_refutation(data):
    data["witness"]["outputs"][0][0] = "1/1000"
    data |= {"verdict": "refuted", "proof": [], "counterexample": {"claim": 0, "point": ["-2"]}}


MALFORMED = [
    ("weak", {"format": "exactnets.certificate/99"}, "found 'exactnets.certificate/99'"),
    ("weak", {"origin": "proof"}, "origin is 'proof'"),
    ("weak", {"gates": {}}, "expected a list of gates"),
    ("weak", {"gates": [["relu", 0, 1, 1]]}, "denominator"),
    ("weak", {"proof": {}}, "expected a list of facts"),
    ("weak", {"proof": [7]}, "fact 0: expected a well-formed fact"),
    ("weak", {"proof": [{"name": "", "if": {}, "then": [], "steps": []}]}, "expected a list of constraints"),
    ("refuted", {"proof": [{}]}, "neither a proof nor gates"),
    ("refuted", {"gates": [[]]}, "neither a proof nor gates"),
    ("refuted", {"counterexample": {"claim": 0}}, 'lacks "point"'),
]


@pytest.mark.parametrize(("name", "change", "cause"), MALFORMED)
def test_a_malformed_certificate_is_rejected(name, change, cause):
    with pytest.raises(InvalidCertificate, match=cause):
        verify(Certificate(load_genuine(name) | change))


def test_only_an_object_is_a_certificate():
    with pytest.raises(InvalidCertificate, match="found not an object"):
        verify(Certificate([]))


def test_the_optional_keys_may_be_left_out():
    bare = {key: load_genuine("weak")[key] for key in ("format", "id", "parameters", "network", "proof")}
    assert verify(Certificate(bare))


def test_a_proof_may_reference_an_auxiliary_gate():
    data = copy.deepcopy(load_genuine("weak")) | {"gates": [["linear", 1, 1, 2]]}
    steps = [["linear", 5], ["close", [[1, 0, 2, 1, -1]]]]
    data["proof"].append({"name": "2x > 0", "if": [[">", 1, 1]], "then": [[">", 5, 1]], "steps": steps})
    assert verify(Certificate(data))


@pytest.mark.parametrize("name", GENUINE)
def test_the_originals_are_accepted(name):
    assert verify(Certificate(load_genuine(name))).verdict == load_genuine(name)["verdict"]


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_rejected(name):
    with pytest.raises(InvalidCertificate) as error:
        verify(Certificate(make_forgery(name)))
    assert FORGERIES[name][2] in str(error.value)


def test_forgeries_are_rejected_with_assertions_disabled(tmp_path):
    for name in FORGERIES:
        (tmp_path / f"{name}.json").write_text(json.dumps(make_forgery(name)))
    run = run_python("-O", "-m", "exactnets", "verify", tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert [": invalid certificate: " in line for line in run.stderr.splitlines()] == [True] * len(FORGERIES)
