"""The claims and side conditions of the decoder lemmas on small instances, written out from the paper."""

import pytest

from exactnets import BadInput
from exactnets.api.formatting import ProblemFormatter
from exactnets.importers.result_ids import list_result_ids, resolve_result_id
from exactnets.library.minwidth.lemma14 import statement as lemma14
from exactnets.trusted.checker import registry
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.specification.claim_encoding import encode_conclusion
from exactnets.trusted.specification.problem import Problem
from tests.support.dense import HAT, build_dense

MAPS = [{"weight": [[w]], "bias": [b]} for w, b in ((1, 0), (-1, 0), (0, 1))]
INSTANCES = {
    "lemma7": (
        {"a": [2], "b": -1, "c": [3], "box": [[0, 4]]},
        """width at most 1; depth at most 1
        the half-space stays fixed: if x >= 0, x <= 4, x >= 1/2 then y = x
        the rest is projected along c: if x >= 0, x <= 4, x < 1/2 then y = 1/2""",
    ),
    "lemma12": ({"points": [[1], [2]]}, "width at most 0; f(0) = 0; the projections are distinct"),
    "lemma13": (
        {"knots": [0, 1], "values": [3, 4]},
        """width at most 2
        value 1: if x = 0 then y = 3
        value 2: if x = 1 then y = 4""",
    ),
    "lemma14": (
        {"dy": 2, "M": 2},
        """width at most 2
        every codeword decodes: if n1 >= 0, n1 <= 3, n2 >= 0, n2 <= 3, x = 1/4*n1 + 1/16*n2 \
then y1 = 1/4*n1, y2 = 1/4*n2
        the range: y1 >= 0, y1 <= 1, y2 >= 0, y2 <= 1""",
    ),
    "lemma15": (
        {"knots": [1, 3, 4], "values": [1, 2, 0]},
        """width at most 2
        piece 1: if x >= 1, x <= 3 then y = 1/2*x + 1/2
        piece 2: if x >= 3, x <= 4 then y = -2*x + 8""",
    ),
    "lemma15 with a target": (
        {"target": "Piecewise((x1, x < 1))"},
        """width at most 2
        f is the target: if x >= 0, x <= 1, x < 1 then y = x
        hypothesis, a branch of the target applies: if x >= 0, x <= 1, x >= 1 then false""",
    ),
    "lemma16": (
        {"M": 2, "delta": "1/4"},
        """width at most 2
        (3) on cell 0: if x >= 0, x <= 0 then y1 = 0, y2 = 4*x
        (3) on cell 1: if x >= 1/4, x <= 1/4 then y1 = 1/4, y2 = 4*x - 1
        (3) on cell 2: if x >= 1/2, x <= 1/2 then y1 = 1/2, y2 = 4*x - 2
        (3) on cell 3: if x >= 3/4, x <= 1 then y1 = 3/4, y2 = 4*x - 3
        the range (4): y1 >= 0, y1 <= 3/4, y2 >= 0, y2 <= 1""",
    ),
    "lemma17": (
        {"maps": MAPS},
        """width at most 2; layers at most 3
        the input is reproduced: if x >= 0, x <= 1 then y1 = x
        the string is reproduced: if x >= 0, x <= 1 then y2 = s3_1""",
    ),
    "lemma6": (
        {"codewords": [5], "targets": [[1]]},
        """width at most 2; each f(c_i) within gamma of v_i
        support, codeword 1: if x = 5 then y = 1
        the range: y >= 0, y <= 1""",
    ),
}


def build_problem(name, given, network=None, witness=None):
    statement = registry.load_statement(resolve_result_id(name))
    outputs = 2 if name in ("lemma14", "lemma16", "lemma17") else 1
    return statement.build_problem(
        statement.parse_parameters(given), network or build_dense(([[1]] * outputs, [0] * outputs)), witness
    )


@pytest.mark.parametrize("name", INSTANCES)
def test_claims_match_the_paper(name):
    given, expected = INSTANCES[name]
    problem = build_problem(name.split()[0], given, witness={"outputs": [[1]]})
    lines = ["; ".join(condition.name for condition in problem.conditions)]
    for title, fact, role in problem.claims:
        lines.append(
            f"{role}, " * (role != "claim") + f"{title}: {ProblemFormatter(problem).format_fact(fact)}"
        )
    assert lines == [line.strip() for line in expected.split("\n")]
    assert all(condition.holds for condition in problem.conditions)


def test_lemma6_measures_in_the_p_norm():
    def list_first_failure(output, gamma, p=2):
        given = {"codewords": [0, 1], "targets": [[1, 1], ["1/2", "1/2"]], "gamma": gamma, "p": p}
        network = build_dense(([[0], [0]], output))
        conditions = build_problem("lemma6", given, network, {"outputs": [output] * 2}).conditions
        return [(c.name, c.is_necessary, c.point) for c in conditions if not c.holds][:1]

    assert list_first_failure(["0.7", "0.6"], "0.5") == []
    assert list_first_failure(["0.7", "0.6"], "0.69", p=1) == [("f(0) within 69/100 of (1, 1)", True, (0,))]
    assert list_first_failure([1, 1], "0.7") == [("f(1) within 7/10 of (1/2, 1/2)", True, (1,))]


def test_decoder_neuron_limit(monkeypatch):
    monkeypatch.setattr(lemma14, "MAX_NEURONS", 0)
    with pytest.raises(BadInput, match=": 288 is past"):
        lemma14.check_hypotheses(4, 4)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("lemma6", {"codewords": [1], "targets": [[0]] * 3}, "targets has 3 entries"),
        ("lemma6", {"codewords": [1], "targets": [[0] * 257]}, "past the limit"),
        ("lemma6", {"codewords": [1], "targets": [["-1e-9"]]}, "must lie in"),
        ("lemma6", {"codewords": [1, 2], "targets": [[0], [0]]}, "outputs has 1 entries"),
        ("lemma6", {"codewords": [1], "targets": [[0]]}, r"outputs\[0\] has 2 entries"),
        ("lemma7", {"a": [1] * 257}, "past the limit"),
        ("lemma7", {"netwerk": 1}, "did you mean network"),
        ("lemma17", {"maps": MAPS * 2, "box": [[1, 0]]}, "is empty"),
        ("lemma7", {"a": [1, 2], "box": [[0, 1]]}, "box has 1 entries"),
        ("lemma13", {"knots": [0], "values": [0] * 4}, "values has 4 entries"),
        ("lemma13", {"knots": ["-1e-9", 1], "values": [0, 0]}, "must lie in"),
        ("lemma13", {"knots": [0, "1.1"], "values": [0, 0]}, "must lie in"),
        *[("lemma15", {key: None}, "either") for key in ("knots", "values")],
        *[("lemma15", {"target": "x", key: [0, 1]}, "either") for key in ("knots", "values")],
        ("lemma15", {"target": "x", "interval": None}, "either"),
        ("lemma15", {"knots": [0, 1], "values": [0] * 4}, "values has 4 entries"),
        ("lemma15", {"interval": [0, 1]}, "either"),
        ("lemma15", {"interval": [0, 1], "knots": None, "values": None}, "either"),
        ("lemma15", {"target": "x +"}, "^target: column"),
        ("lemma15", {"target": "z"}, "^target: 'z'"),
        ("lemma17", {"box": [[0, 1]]}, "box has 1 entries"),
        ("lemma17", {"maps": [MAPS[0], {"weight": [[1], [1]], "bias": [0, 0]}]}, r"maps\[1\].weight has 2"),
        ("lemma17", {"maps": [MAPS[0], {"weight": [[1, 1]], "bias": [0]}]}, r"maps\[1\].weight\[0\] has 2"),
    ],
)
def test_invalid_parameters_are_rejected(name, given, message):
    with pytest.raises(BadInput, match=message):
        build_problem(name, given, witness={"outputs": [[0, 0]]})


def test_side_condition_holds_only_for_true():
    problem = Problem(HAT, None)
    problem.add_necessary_condition("a", 1)
    problem.add_sufficient_condition("b", "yes")
    problem.require_distinct("c", [5, 6, 5])
    assert [(c.holds, c.is_necessary) for c in problem.conditions] == [
        (False, True),
        (False, False),
        (False, True),
    ]
    assert problem.conditions[2].found == "numbers 1 and 3 equal"
    for name, expected in (("", "x > 0"), ("named", "named")):
        encode_conclusion(problem, {"x": AffineForm({1: 1})}, [[]], "x > 0", "show", name)
        assert problem.claims[-1].name == expected
    problem.add_inputs(1)
    with pytest.raises(BadInput, match="two variables are named x"):
        problem.add_input("x")
    with pytest.raises(BadInput, match="kind must be resnet"):
        problem.expect_network(1, 1, "resnet")
    assert problem.expect_network(None, None, activation=None) is HAT


def test_registry_lists_and_resolves_ids():
    listed = list_result_ids(paper="minwidth") + list_result_ids(paper="resnet")
    assert listed[:3] == ["minwidth.theorem1", "minwidth.theorem2", "minwidth.theorem3"] and len(listed) == 38
    assert listed[-8:] == [f"resnet.{name}" for name in ("A2", "A3", "B1", "B3", "C1", "D", "E1", "F")]
    assert resolve_result_id(" ResNet.b1 ") == resolve_result_id("b1") == "resnet.B1"
    for name, hint in (
        ("minwidth.lema16", "mean minwidth.lemma16"),
        ("lema16", "mean lemma16"),
        (16, "expected"),
    ):
        with pytest.raises(BadInput, match=hint):
            resolve_result_id(name)
    for id, scope in (
        ("prove", "all parameters"),
        ("user.", "all parameters"),
        ("user.", "instance"),
        ("resnet.B1", ""),
    ):
        with pytest.raises(BadInput, match="there is no result"):
            registry.load_statement(id, scope)
    with pytest.raises(BadInput, match="no proof for all parameters"):
        registry.load_statement("minwidth.lemma12", "all parameters")
    assert registry.resolve_module_name("user.a", "instance") == "exactnets.trusted.specification.user"
    assert (
        registry.resolve_module_name("resnet.B1", "all parameters", 1)
        == "exactnets.trusted.format1.resnet_b1"
    )
    assert "minwidth.lemma16" in list_result_ids("all parameters")


def test_unused_network_is_rejected():
    statement = registry.load_statement("minwidth.lemma16")._replace(encode_claims=lambda problem: None)
    with pytest.raises(BadInput, match="takes no network"):
        statement.build_problem({}, HAT, None)
    assert statement.build_problem({}, None, None).claims == []
