"""The checker's judgement of a family's certificate: each forgery is refused, and the scope is as stated."""

import copy

import pytest

from exactnets import BadInput, Certificate, InvalidCertificate, verify
from exactnets.lemma import check_family
from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.specification.family_library import build_library_prefix, load_library_text
from exactnets.trusted.vcgen.text_parser import format_statement, parse_families
from tests.support.families import format_family, format_identity_family, generate_conditions, replace_once

COUNT = format_family(
    "integer n; assume n >= 0; input x; s := x; for i in 1 .. n:; >s := s + 1; >invariant s == x + i; "
    "output s; claim y == x + n"
)
RELUS = format_family(
    "integer n; assume n >= 0; input x; s := x; for i in 1 .. n:; >s := relu(s); output s; claim y >= 0"
)
CALLER = format_family(
    "variable integer k, r[1 .. 1]; input x; suppose k == x, r[1] == x; output x; claim y != 1/2", "g"
) + format_family("input x[1 .. 2]; p[l in 1 .. 2] := g(x[l]); output p[1]; claim y != 1/2")
VACUITY_NOTE = "It is not known if the condition of 'A' can hold."


def make_certificate(text, witness, **fields):
    """Return the data of a certificate about `text`, which by default has no proof steps."""
    header = {"format": "exactnets.certificate/3", "id": "user.f", "scope": "all parameters", "network": None}
    parameters = {"family": format_statement(parse_families(text))}
    return header | {"parameters": parameters, "witness": {"proof": text} | witness, "proof": []} | fields


def make_refutation(text, numbers, condition=1):
    witness = {"at": {"family": "f", "numbers": numbers}}
    return Certificate(
        make_certificate(text, witness, verdict="refuted", counterexample={"condition": condition})
    )


@pytest.fixture(scope="module")
def proved_data():
    return check_family(COUNT).certificate.data


def edit_statement(data, old, new):
    data["parameters"]["family"] = replace_once(data["parameters"]["family"], old, new)


def edit_both_texts(data, old, new):
    edit_statement(data, old, new)
    data["witness"]["proof"] = replace_once(data["witness"]["proof"], old, new)


@pytest.mark.parametrize(
    ("forge", "message"),
    [
        (lambda data: edit_statement(data, "x + n", "x"), "another text"),
        (lambda data: edit_statement(data, "assume n >= 0\n", ""), "another text"),
        (lambda data: edit_both_texts(data, "x + n", "x + n + 1"), "fact"),
        (lambda data: edit_both_texts(data, "input x", "width -1\ninput x"), "each verification condition"),
        (lambda data: data.update(id="resnet.A3", parameters={}), "another text"),
        (lambda data: data["witness"].update(examples={}), "numbers that satisfy the hypotheses"),
        (lambda data: data["witness"]["examples"]["f"][0].update(n=-1), "does not hold"),
        (lambda data: data["witness"]["examples"]["f"][0].update(n="1/2"), "must be an integer"),
        (lambda data: data["witness"]["premises"].pop(), "each verification condition"),
        (lambda data: data["witness"]["premises"][-1].append({"lemma": "false", "premises": []}), "fact"),
        (
            lambda data: data.update(
                witness={"at": {"family": "f", "numbers": {"n": 1, "x": 0}}}, proof=[], gates=[]
            ),
            "an induction",
        ),
        (
            lambda data: data.update(verdict="refuted", proof=[], gates=[], counterexample={"condition": 0}),
            "refutes nothing",
        ),
        (lambda data: data.update(format="exactnets.certificate/1"), "version 1"),
        (lambda data: data["proof"].pop(), "no fact proves"),
    ],
)
def test_a_forged_proof_is_invalid(proved_data, forge, message):
    data = copy.deepcopy(proved_data)
    forge(data)
    with pytest.raises(InvalidCertificate, match=message):
        verify(Certificate(data))


def make_call_premise(**at):
    return {"call": 0, "claim": "y != 1/2", "at": {"k": ["1"], "r": ["j", "1"], "_0l": ["1"]} | at}


def build_caller_problem(premises):
    """Return the problem in which the last condition of `CALLER` has the listed `premises`."""
    condition_count = len(generate_conditions(CALLER))
    witness = {"examples": {}, "premises": [[]] * (condition_count - 1) + [premises]}
    return build_query(make_certificate(CALLER, witness)).problem


@pytest.mark.parametrize(
    ("premises", "message"),
    [
        ([0], "has no hypothesis 0"),
        ([-1], "has no hypothesis -1"),
        ([True], "witness.premises"),
        ([["axiom", "false"]], "is no law"),
        ([["reciprocal", "1", "2"]], "is no law"),
        ([["reciprocal", "q"]], "q is no symbol"),
        ([["reciprocal", "_entry"]], "_entry is no symbol"),
        ([["reciprocal", "x"]], "has other indices"),
        ([["reciprocal", "sqrt(2)"]], "is no built-in function"),
        ([["reciprocal", "1 > 0"]], "where a number is expected"),
        ([["instance", "x[1] > 0", "1"]], "is no law"),
        ([["congruence", "x[1]", "p[1]"]], "is no law"),
        ([["congruence", "floor(x[1])", "ceil(x[1])"]], "is no law"),
        ([["congruence", "sum(j for j in 1 .. 2)", "prod(j for j in 1 .. 2)"]], "is no law"),
        ([["last", "max(x[j] for j in 1 .. 2)"]], "is no law"),
        ([["extremum", "sum(x[j] for j in 1 .. 2)"]], "is no law"),
        ([["least_witness", "for j in 1 .. 2: x[j] > 0", "y"]], "a new name"),
        ([["least_witness", "for j in 1 .. 2: x[j] > 0", "_entry"]], "a new name"),
        ([["least_witness", "for j in 1 .. 2: j != w", "w"]], "w is no symbol"),
        ([["least_witness", "for real u: u != 1/2", "w"]], "is no law"),
        ([["real_witness", "for j in 1 .. 2: x[j] > 0", "w"]], "is no law"),
        ([["least_witness", f"for j in 1 .. 2: j != {k}", "w"] for k in (1, 2)], "a new name"),
        (
            [[law, "for j in 1 .. 2: false", "w"] for law in ("least_witness", "greatest_witness")],
            "a new name",
        ),
        ([{"lemma": "q > 0", "premises": []}], "q is no symbol"),
        ([make_call_premise() | {"call": 1}], "has no call 1"),
        ([make_call_premise() | {"claim": "false"}], "has no claim"),
        ([make_call_premise(k=["_0l"])], "_0l is no symbol"),
        ([make_call_premise(r=["1"])], "with 1 indices"),
        ([make_call_premise(r=["j", "j", "1"])], "distinct names"),
        ([make_call_premise() | {"at": {"k": ["1"], "r": ["j", "1"]}}], "expected a value for _0l"),
        ([make_call_premise() | {"at": {"r": ["j", "1"], "_0l": ["1"]}}], "'k' has no value here"),
    ],
)
def test_a_listed_premise_that_is_no_instance_is_refused(premises, message):
    with pytest.raises(BadInput, match=message):
        build_caller_problem(premises)


@pytest.mark.parametrize("at", [{"k": ["1/2"]}, {"_0l": ["3/2"]}, {"_0l": ["0"]}, {"_0l": ["3"]}], ids=str)
def test_a_callee_claim_says_nothing_at_a_fraction_or_outside_the_range_of_the_calls(at):
    def count_premises(premises):
        return len(build_caller_problem(premises).claims[-1].sequent.premises)

    assert (
        count_premises([make_call_premise(**at)])
        == count_premises([])
        < count_premises([make_call_premise()])
    )


def test_a_refutation_gives_its_numbers():
    assert verify(make_refutation(RELUS, {"n": 0, "x": -1})).counterexample == (0, -1)


@pytest.mark.parametrize(
    ("numbers", "message"),
    [
        ({"n": 1}, "refutes nothing"),
        ({"x": 0}, "refutes nothing"),
        ({"n": -1}, "does not hold"),
        ({"i": 1}, "unknown"),
        ({"n": 10**9}, "limit"),
    ],
)
def test_a_refutation_needs_numbers_that_satisfy_the_hypotheses_and_violate_a_claim(numbers, message):
    with pytest.raises(InvalidCertificate, match=message):
        verify(make_refutation(RELUS, {"n": 0, "x": -1} | numbers))


def test_numbers_at_which_there_is_no_member_refute():
    text = format_family("real t[0 .. 1]; input x; output x/t[0]; claim true")
    result = verify(make_refutation(text, {"t": [0, 2], "x": 3}))
    assert result.counterexample == (0, 2, 3) and "expected f to have a member" in result.reasons[0]


@pytest.mark.parametrize("output", ["s(0)*x", "s(x)"])
@pytest.mark.parametrize("expression", ["1/u", "2^(u + 1/2)"])
def test_a_partial_function_refutes_nothing(output, expression):
    """The claim holds of every real function, and these expressions are none."""
    text = format_family(f"function s(u); input x; output {output}; claim y == {output}")
    with pytest.raises(InvalidCertificate, match="the function s must have a value everywhere"):
        verify(make_refutation(text, {"s": expression, "x": 0}))


def test_a_refutation_must_prove_the_hypotheses_on_its_function():
    text = format_family("function s(u); assume for real u: s(u) >= 0; input x; output s(x); claim y >= 0")
    data = make_refutation(text, {"s": "u", "x": -1}).data
    for premises, message in (([], "each verification condition"), ([[]], "no fact proves")):
        with pytest.raises(InvalidCertificate, match=message):
            verify(Certificate(data | {"witness": data["witness"] | {"premises": premises}}))


def test_an_ill_typed_text_has_no_refutation():
    data = make_refutation(format_identity_family("real a", "false"), {"a": 0, "x": 0}).data
    edit_both_texts(data, "real a", "real a\nassume for j in 1 .. 0: sqrt(a) > 0")
    with pytest.raises(InvalidCertificate, match="is no function"):
        verify(Certificate(data))


@pytest.mark.parametrize(
    "hypotheses", ["for real u: s(u) > u, s(u) < u", "for real u: s(u) > 0; assume s(1) < 0", "0 < 2*n < 2"]
)
def test_contradictory_hypotheses_are_not_proved(hypotheses):
    text = format_identity_family(f"integer n; function s(u); assume {hypotheses}", "y == x")
    try:
        result = check_family(text)
    except BadInput as error:
        assert "no numbers" in str(error)
    else:
        assert result.verdict == "unknown" and "no numbers" in result.reasons[0]


@pytest.mark.parametrize(
    "claim",
    [
        "a < 0 => y == 7",
        "a > 1 => a < 1 => y == 7",
        "Implies(a < 0, y == 7)",
        "for j in 1 .. 0: y == 7",
        "for j in 1 .. 2: j > 2 => y == 7",
        "y == x, (a < 0 => y == 7)",
    ],
)
def test_a_vacuous_claim_is_refused_and_its_certificate_has_a_note(claim):
    text = format_identity_family("real a; assume a > 0", f'"A": {claim}')
    with pytest.raises(BadInput, match="no numbers satisfy the condition of 'A'"):
        check_family(text)
    witness = {"examples": {"f": [{"a": 2, "x": 0}]}, "premises": [[]] * len(generate_conditions(text))}
    assert build_query(make_certificate(text, witness)).problem.notes == [VACUITY_NOTE]


def test_a_claim_whose_condition_only_irrational_numbers_satisfy_is_proved_with_a_note():
    result = check_family(format_identity_family("real a", '"A": a^2 == 2 => a != 0'))
    assert result.verdict == "proved" and VACUITY_NOTE in verify(result.certificate).notes


def test_each_condition_has_its_own_example_unless_it_reads_an_output():
    claims = 'claim "A": x_a > 5 => y_a > 5; claim "B": x_a < 0 => y_a == 0; claim "C": y_b < 0 => false'
    result = check_family(format_family(f"runs a, b; input x; output relu(x); {claims}"))
    assert result.verdict == "proved" and not any("not known" in note for note in result.notes)


@pytest.mark.parametrize("call", ["minwidth.lemma16", "lemma16", "minwidth.lemma16.quantiser"])
def test_a_text_is_linked_with_the_result_that_it_calls(call):
    prefix = build_library_prefix(f"family f\ninput x\nd, r := {call}(x)")
    assert prefix == f"from minwidth.lemma16\n{load_library_text('minwidth.lemma16')}\nfrom here\n"


@pytest.mark.parametrize(
    "lines", ["z := max(1, 2)*x", "z := x # := lemma16(x)", "let lemma16(u) = u; z := lemma16(x)"]
)
def test_a_text_that_calls_no_result_is_not_linked(lines):
    assert build_library_prefix(format_family(f"input x; {lines}")) == ""
