"""The proofs in parts that version 1 of the format holds: they replay, and they are fragile."""

import copy
from fractions import Fraction
from functools import cache

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from exactnets import BadInput, Certificate, InvalidCertificate, check_lemma, verify
from exactnets.importers.result_ids import resolve_result_id
from exactnets.prover.driver import discharge_goals
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.format1.parts import SymbolicCase, SymbolicCircuit
from exactnets.trusted.format1.polynomials import parse_polynomial
from exactnets.trusted.format1.symbols import SlackParametrization
from exactnets.trusted.specification.problem import Problem
from tests.library.clauses.violations import load_released_certificate
from tests.support.parts import get_slacks_by_case, import_format1_module

IDS = [f"minwidth.lemma{n}" for n in (7, 14, 15, 16, 28)] + [f"resnet.{n}" for n in ("A3", "B1", "B3", "F")]
each_result = pytest.mark.parametrize("id", IDS)


@cache
def get_proved_result(id):
    return verify(Certificate(load_released_certificate(id)))


def load_certificate_data(id):
    return copy.deepcopy(get_proved_result(resolve_result_id(id)).certificate.data)


def make_numeric_certificate(id, at):
    question = get_proved_result(id).query
    return question.statement.build_problem(question.parameters, None, {**question.problem.witness, "at": at})


def iter_weights(value):
    """The holder and the key of every weight in a witness."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield from [(value, key)] if isinstance(value[key], str) else iter_weights(value[key])


def perturb_weight(text):
    above, _, below = text.strip("()").partition(")/(")
    above, below = parse_polynomial(above), parse_polynomial(below or "1")
    return f"({above * 10**30 + below})/({below * 10**30})"


@each_result
def test_no_certificate_survives_a_changed_weight(id):
    count = len(list(iter_weights(load_certificate_data(id)["witness"]["networks"])))
    for place in range(0, count, count // 7 + 1):
        data = load_certificate_data(id)
        holder, key = list(iter_weights(data["witness"]["networks"]))[place]
        holder[key] = perturb_weight(holder[key])
        with pytest.raises(InvalidCertificate, match="fact"):
            verify(Certificate(data))


@each_result
def test_no_certificate_survives_a_changed_multiplier(id):
    data = load_certificate_data(id)
    reasons = [r for entry in data["proof"] for step in entry["steps"] if step[0] == "close" for r in step[1]]
    reason = next(r for r in reasons if any(isinstance(c, str) for c in r[2::2]))
    place = next(i for i in range(2, len(reason)) if isinstance(reason[i], str))
    reason[place] += "+1"
    with pytest.raises(InvalidCertificate, match="close"):
        verify(Certificate(data))


@pytest.mark.parametrize(
    ("id", "part", "needed", "weaker"),
    [
        ("resnet.B1", "step", "a2 > a + 2*delta", "a2 > a"),
        ("resnet.B1", "adjustment", "k >= 1", "k >= 0"),
        ("resnet.B3", "step", "below >= H", "below >= 0"),
        ("resnet.B3", "step", "H >= max(h, -h)", "H >= max(h, 0)"),
        ("minwidth.lemma15", "step", "t2 > t", "t2 > t - 2"),
        ("minwidth.lemma14", "step", "0 < delta <= h*e", "0 < delta <= h"),
        ("minwidth.lemma16", "conclusion", "h = 1/N", "h = 1/(N + 1)"),
        ("minwidth.lemma28", "step", "h = 1/N", "h = 1/(N - 1)"),
    ],
)
def test_without_a_hypothesis_the_certificate_fails(id, part, needed, weaker, monkeypatch):
    data, module = load_certificate_data(id), import_format1_module(id)
    parts = [
        p._replace(hypotheses=[weaker if h == needed else h for h in p.hypotheses]) if p.name == part else p
        for p in module.PARTS
    ]
    monkeypatch.setattr(module, "PARTS", parts)
    with pytest.raises(InvalidCertificate):
        verify(Certificate(data))


def test_lemma7_needs_a_dot_c_to_be_positive(monkeypatch):
    module = import_format1_module("minwidth.lemma7")
    data, parts = load_certificate_data("lemma7"), module.build_parts(2)
    for weaker in ("ac >= 0", "ac"):
        changed = [
            p._replace(hypotheses=[weaker if h == "ac > 0" else h for h in p.hypotheses]) for p in parts
        ]
        monkeypatch.setattr(module, "build_parts", lambda dx, changed=changed: changed)
        with pytest.raises(InvalidCertificate):
            verify(Certificate(data))


@cache
def load_printed_refutation():
    return verify(Certificate(load_released_certificate("minwidth.lemma16", "refuted")))


def test_lemma16_without_its_bound_on_delta_is_refuted():
    assert verify(load_printed_refutation().certificate).verdict == "refuted"
    i, N, h, delta, _, z, g, _ = load_printed_refutation().counterexample
    assert i.denominator == 1 and N in (2, 4, 8, 16) and h == 1 / N and delta > h
    top = (i + 1) * h
    assert min(top, max((z - top) * h / delta + top, g)) > z >= g  # the remainder would be negative
    assert f"delta = {delta}" in load_printed_refutation().reasons[0]
    assert (
        check_lemma("lemma16", M=N.numerator.bit_length() - 1, delta=delta, as_printed=True).verdict
        == "refuted"
    )


@pytest.mark.parametrize(
    ("slack", "value", "message"),
    [
        ("w_i", "1/2", "an integer"),
        ("w_N", "1", "power of 2"),
        ("p_delta", "0", "range"),
        ("p_x", "1", "unknown"),
    ],
)
def test_a_refutation_needs_numbers_that_meet_the_hypotheses(slack, value, message):
    data = copy.deepcopy(load_printed_refutation().certificate.data)
    data["witness"]["at"]["slacks"][slack] = value
    with pytest.raises(InvalidCertificate, match=message):
        verify(Certificate(data))


def test_a_refutation_without_numbers_is_invalid():
    data = copy.deepcopy(load_printed_refutation().certificate.data)
    del data["witness"]["at"]
    with pytest.raises(InvalidCertificate, match="needs numbers"):
        verify(Certificate(data))


def test_a_proof_at_numbers_is_no_proof_for_all_parameters():
    at = {"case": "shift", "slacks": {"r_c": "3"}}
    outline, data = Outline(make_numeric_certificate("resnet.A3", at)), load_certificate_data("A3")
    assert discharge_goals(outline) is None
    data["witness"]["at"], data["proof"] = at, outline.serialize_proof()
    with pytest.raises(InvalidCertificate, match="found numbers in witness.at"):
        verify(Certificate(data))


@pytest.mark.parametrize("case", ["step, h < 0", "step, h = 0", "step, h > 0"])
def test_no_sign_may_be_left_out(case):
    data = load_certificate_data("B3")
    del data["witness"]["networks"][case]
    with pytest.raises(InvalidCertificate, match="not complete"):
        verify(Certificate(data))


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ("1*r_R", "does not have"),
        ("(1*r_c*r_c)/(1*r_c)", "may be zero"),
        ("c", "not a polynomial"),
        (1, "text"),
    ],
)
def test_a_weight_reads_only_its_own_symbols_and_never_divides_by_zero(weight, message):
    data = load_certificate_data("A3")
    data["witness"]["networks"]["shift"]["blocks"][0]["v"] = weight
    with pytest.raises(InvalidCertificate, match=message):
        verify(Certificate(data))


@pytest.mark.parametrize("key", ["networks", "uses", "at"])
@pytest.mark.parametrize(
    "invalid_value", [None, 3, "x", [[]], {"shift": 1}, {"R + c": 1}, {"case": [], "slacks": 1}]
)
def test_a_malformed_witness_is_invalid(key, invalid_value):
    data = load_certificate_data("A3")
    data["witness"][key] = invalid_value
    if (key, invalid_value) in (
        ("uses", {"shift": 1}),
        ("uses", {"case": [], "slacks": 1}),
    ):  # names of no clause
        assert verify(Certificate(data))
    else:
        with pytest.raises(InvalidCertificate):
            verify(Certificate(data))


@pytest.mark.parametrize(("id", "case"), [("minwidth.lemma14", "carry"), ("minwidth.lemma28", "step")])
def test_an_affine_map_is_no_neuron(id, case):
    data = load_released_certificate(id)
    del data["witness"]["networks"][case]["layers"][1]
    with pytest.raises(InvalidCertificate, match="a hidden neuron"):
        verify(Certificate(data))


def test_a_recurrent_cell_has_no_map_after_its_neuron():
    """With the state relu(z + 1) - 1, an RNN starts at -1 and not at 0."""
    data = load_released_certificate("minwidth.lemma28")
    neuron, output = data["witness"]["networks"]["step"]["layers"]
    neuron["bias"], output["bias"] = ["1"], ["-1"]
    data["witness"]["at"] = {"case": "step", "slacks": {"w_N": "2"}}
    problem = build_query(data).problem
    assert "the state is the neuron" in problem.claims[discharge_goals(Outline(problem)).claim].name


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda data: data["counterexample"]["point"].__setitem__(0, "77"), "does not refute"),
        (lambda data: data["witness"]["at"].update(case="another"), "must name a case"),
    ],
)
def test_a_refutation_is_of_the_case_and_the_numbers_that_it_names(corrupt, message):
    corrupt(data := load_released_certificate("minwidth.lemma16", "refuted"))
    with pytest.raises(InvalidCertificate, match=message):
        verify(Certificate(data))


@each_result
@settings(max_examples=6)
@given(data=st.data())
def test_the_numeric_checker_agrees_at_any_numbers(id, data):
    case, slacks = data.draw(st.sampled_from(list(get_slacks_by_case(id).items())))
    ranges = {"p": (Fraction(1, 9), 9), "w": (0, 9), "r": (-9, 9)}
    values = {s: data.draw(st.fractions(*ranges[s[0]], max_denominator=9)) for s in slacks}
    values |= {s: data.draw(st.integers(0, 2)) for s in slacks if s in ("w_i", "w_m", "w_k", "w_M", "w_K")}
    if "w_N" in values:
        values["w_N"] = 2 ** data.draw(st.integers(1, 3)) - 2 - values.get("w_i", 0)
        assume(values["w_N"] >= 0)
    assert discharge_goals(Outline(make_numeric_certificate(id, {"case": case, "slacks": values}))) is None


def test_the_specification_is_in_sympy():
    R, c = sympy.Symbol("R"), sympy.Symbol("r_c", real=True)
    assert {R, c} <= get_proved_result("resnet.A3").specification.free_symbols


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda layers: layers[0].update(more=1), "unknown key"),
        (lambda layers: layers[0]["bias"].append("0"), "one for each row"),
        (lambda layers: layers[0]["weight"][0].append("0"), "one for each input"),
        (lambda layers: layers[1].update(weight=[["1"], ["1"]], bias=["0", "0"]), "the output of"),
        (lambda layers: layers.clear(), "at least 1"),
    ],
)
def test_a_network_of_the_wrong_shape_is_invalid(corrupt, message):
    data = load_released_certificate("minwidth.lemma28")
    corrupt(data["witness"]["networks"]["step"]["layers"])
    with pytest.raises(InvalidCertificate, match=message):
        verify(Certificate(data))


def test_a_block_has_its_three_weights_and_a_part_may_have_no_block():
    data = load_released_certificate("resnet.A3")
    blocks = data["witness"]["networks"]["shift"]["blocks"]
    del blocks[0]["u"]
    with pytest.raises(InvalidCertificate, match='lacks "u"'):
        verify(Certificate(data))
    blocks.clear()
    with pytest.raises(InvalidCertificate, match="fact"):
        verify(Certificate(data))


def test_an_input_is_an_integer_in_every_case_or_in_none():
    case = SymbolicCase(Problem(None, None), "a case", SlackParametrization([]))
    case.get_input("n", integer=True)
    with pytest.raises(BadInput, match="two variables"):
        case.get_input("n")


def test_the_symbolic_circuit_reads_polynomials():
    assert SymbolicCircuit().parse_coefficient("1*p_a") == parse_polynomial("1*p_a")
