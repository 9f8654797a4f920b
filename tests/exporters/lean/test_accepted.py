"""What Lean accepts, and what it rejects. These tests need `lean` on the PATH."""

import subprocess
from fractions import Fraction
from pathlib import Path

import pytest

from exactnets import Certificate, Result, check_lemma, nets, prove, verify
from exactnets.api.certifying import certify_construction
from exactnets.api.lemma_files import check_file
from exactnets.builders.construction import Construction
from exactnets.exporters.lean.file import build_lean_file
from exactnets.importers.result_ids import list_result_ids
from exactnets.trusted.checker import registry
from exactnets.trusted.kernel.rules import RULES
from tests.support.dense import HAT, build_dense
from tests.support.paths import ROOT
from tests.support.random_claims import RandomQuery
from tests.support.results import MARKUP, build_sample_network, get_result, save_result

RESULTS = [
    *(f"minwidth.lemma{number}" for number in (7, 14, 15, 16, 19, 28)),
    "resnet.B1",
    "yarotsky.square",
    "bakaev.max5",
    "park.step_encoder",
]


def export_result(result, verdict="proved"):
    assert result.verdict == verdict
    file = build_lean_file(result.checked_verdict)
    assert "as its linear claims" not in file.body
    return file


@pytest.mark.parametrize("id", [id for id in RESULTS if id in list_result_ids()])
def test_results_at_their_defaults(lean, id):
    file = export_result(get_result(id))
    assert lean(file) is None
    assert file.unchecked == (["what exactnets reports as error_bound"] if id == "resnet.B1" else [])


def test_a_lemma_with_an_outline_and_integers(lean):
    file = export_result(check_file(ROOT / "proofs" / "sawtooth.py", k=3))
    assert "(x : K) (b1 b2 b3 : Int)" in file.body
    assert lean(file) is None


def test_too_many_words_leave_the_claims_about_their_digits(lean):
    file = export_result(check_lemma("minwidth.lemma28", T=2, codewords=list(range(20))))
    assert lean(file) is None
    assert "claim_23" in file.theorems and "different codes (it compares 420 values" in file.unchecked[0]
    assert file.unchecked[-1].endswith("of derived_1, derived_2")


def build_square_network(m):
    """Yarotsky's: x, less the i-th sawtooth over 4^i. A layer holds g, g - 1/2 and the sum so far."""
    layers = [([[1], [1], [1]], [0, "-1/2", 0])]
    for i in range(1, m + 1):
        total = [Fraction(-2, 4**i), Fraction(4, 4**i), 1]
        layers.append(([[2, -4, 0], [2, -4, 0], total], [0, "-1/2", 0]) if i < m else ([total], [0]))
    return build_dense(*layers)


TWINS = build_dense(([[1], [1]], [-1, -1]), ([["1/2", "1/2"], [1, 0]], [-1, -1]), ([[1, 1]], [0]))
BOX = "-1 <= x1 <= 1, -1 <= x2 <= 1"
TOKENS = ", ".join(f"0 <= x{i}[{t}] <= 1" for i in (1, 2) for t in (1, 2))
CLAIMS = {
    "a polynomial": lambda: prove(build_square_network(2), "0 <= x <= 1", "0 <= y - x^2 <= 4^-3"),
    "steps and floors": lambda: prove(
        nets.from_expression("step(x - 1/2) + floor(4*x) + relu(x)"),
        "0 <= x < 1, 8*x == j",
        "y == step(x - 0.5) + floor(4*x) + x, ceil(x) <= 1, mod(j, 2) <= 1",
        integers=["j"],
    ),
    "branches": lambda: prove(
        HAT, "x > -1", "y == Piecewise((0, x < 0), (2*x, x < 1/2), (2 - 2*x, x > -7)), sign(x) <= 1, x < oo"
    ),
    "calls": lambda: prove(
        {"p": HAT, "at": build_sample_network("dense")},
        "u <= fun <= 1/2",
        "p(u) <= p(fun), at(p(abs(K)), u) == at(p(abs(K)), u)",
        reals=["u", "fun", "K"],
    ),
    "gates that merge": lambda: prove(
        TWINS, "abs(x) <= 9", "y == 2*relu(x - 2), max(relu(x - 1), 0) <= abs(x)"
    ),
    "no input": lambda: prove(HAT, "relu(x) < 0", "y == 7"),
    "leaky": lambda: prove(
        build_sample_network("dense", {"name": "leaky_relu", "alpha": "-1/3"}), BOX, "y1 + y2 <= 99"
    ),
    "residual": lambda: prove(build_sample_network("resnet"), BOX, "Implies(x1 > 0, y1 < 99)"),
    "recurrent": lambda: prove(build_sample_network("rnn"), TOKENS, "y1[2] + y2[1] <= 999", T=2),
    "bidirectional": lambda: prove(build_sample_network("brnn"), TOKENS, "y1[2] + y2[1] <= 999", T=2),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_claims_as_they_were_written(lean, name):
    file = export_result(CLAIMS[name]())
    assert (lean(file), file.unchecked) == (None, [])


@pytest.mark.parametrize("seed", range(4))
def test_drawn_claims(lean, seed):
    question = RandomQuery(seed)
    result = prove(question.network, question.assume.text, question.show.text)
    assert lean(export_result(result, result.verdict)) is None


def test_definitions_and_names_that_lean_uses(lean):
    claims = {
        f"-/ {MARKUP}": {"assume": "0 <= x <= 1, end >= network", "show": "Evidence + end >= y + network"}
    }
    define = [{"name": "half", "value": "abs(x - 1/2)"}, {"name": "Evidence", "value": "1 - 2*half"}]
    parameters = {"reals": ["end", "network"], "define": define, "claims": claims, "width": 2}
    result = certify_construction(
        Result("user.odd", "instance"),
        registry.load_statement("user.odd").parse_parameters(parameters),
        Construction(HAT),
        "user",
    )
    file = export_result(result)
    assert "«half» = abs (x - 1 / 2) ∧" in file.body
    assert (lean(file), file.theorems) == (None, ["claim_1", "condition_1", "size_1"])


def build_every_rule_certificate():
    """HAT has the variables x, two neurons and y. Variables 5 to 10 are the proof's own gates."""
    data = dict(prove(HAT, "x <= 0", "y == 0").certificate.data, format="exactnets.certificate/2")
    assert not data.get("gates")
    data["gates"] = [
        ["relu", 2, 2, 1, 3, -1],
        ["linear", 3, 1, 1],
        ["step", 1, 1, 1],
        ["floor", 2, 1, 1],
        ["product", 1, 1, 2],
        ["product", 1, 1, 1, 8, 1],
    ]
    steps = [
        ["linear", 6],  # 3
        ["relu", 5],  # 4, 5
        ["chord", 3, -1, 1, 1, [1, 0, 2], [1, 1, 2]],  # 6: h2 <= x
        ["on", 2, [1, 0, 2]],  # 7
        ["one", 7, [1, 0, 1]],  # 8
        ["floor", 8],  # 9, 10
        ["product", 0, 1],  # 11: x^2 <= x
        ["times", 2, [1, 1]],  # 12: x * floor = 0
        ["square", [1, 1]],  # 13
        ["sum", [6, 3, 0, 0]],  # 14
        ["cut", [7, 1, 8, 1], 0],
        ["absurd", [1, 15, 1, 8, 1, 2, 1]],
        ["close", [[1, 14, 1], [1, 11, 1], [1, 12, 1], [1, 13, 1]]],
    ]
    premises = [[">=", 1, 1], [">=", 0, 1, 1, -1], ["=", 8, 1]]
    conclusions = [[">=", 1, 1, 3, -1], [">=", 1, 1, 9, -1], ["=", 10, 1], [">=", 9, 1]]
    negative = [["zero", 7, [1, 0, 1]], ["off", 2, [1, 0, 2]], ["close", [[1, 1, 1]]]]
    count = len(data["proof"])
    either = [
        ["split", [1, 1]],
        ["one", 7, [1, 0, 1]],
        ["close", [[1, 1, 1]]],
        ["use", count + 1, [[1, 0, 1]]],
        ["close", [[1, 1, 1]]],
    ]
    data["proof"] = [
        *data["proof"],
        {"name": "", "if": premises, "then": conclusions, "steps": steps},
        {"name": "", "if": [[">", 1, -1]], "then": [["=", 7, 1]], "steps": negative},
        {"name": "", "if": [], "then": [[">=", 7, 1]], "steps": either},
    ]
    return data


def test_every_rule_and_every_kind_of_gate(lean):
    data = build_every_rule_certificate()
    assert {step[0] for entry in data["proof"] for step in entry["steps"]} == set(RULES)
    assert lean(export_result(verify(Certificate(data)))) is None


REFUTED = {
    "a point": lambda: prove(HAT, "0 <= x <= 1, x == j/3", "y == x or floor(x) > 3", integers=["j"]),
    "as printed": lambda: get_result("minwidth.lemma16 as printed"),
    "two words": lambda: get_result("minwidth.lemma28 as printed"),
    "the width": lambda: check_lemma(
        "minwidth.lemma15", network=build_dense(([[1]] * 3, [0] * 3), ([[1] * 3], [0]))
    ),
}


@pytest.mark.parametrize("name", REFUTED)
def test_refutations(lean, name):
    file = export_result(REFUTED[name](), "refuted")
    assert (lean(file), file.theorems) == (None, ["refutation", "size_1"])


def replace_in_body(file, old, new):
    assert old in file.body
    return file._replace(body=file.body.replace(old, new, 1))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("⟨[2], -1⟩", f"⟨[2 + 1/{10**30}], -1⟩"),
        ("step off 2 linear 1 [ 0 2 ]", "step off 2 linear 1 [ 0 3 ]"),
        ("(x ≤ 0 → y = 0)", f"(x ≤ 1 / {10**30} → y = 0)"),
        ("network.width = 2", "network.width = 1"),
    ],
    ids=["a weight", "a multiplier", "a bound", "the width"],
)
def test_one_change_is_rejected(lean, old, new):
    steps = [
        ["off", 2, [1, 0, 2]],
        ["off", 3, [1, 0, 2]],
        ["linear", 4],
        ["close", [[1, 1, 1, 2, -2, 3, -1]]],
    ]
    data = dict(prove(HAT, "x <= 0", "y == 0").certificate.data, proof=[{"claim": 0, "steps": steps}])
    assert "error" in lean(replace_in_body(export_result(verify(Certificate(data))), old, new))


def test_a_point_that_refutes_nothing_is_rejected(lean):
    file = export_result(prove(HAT, "x == 1/2", "y < 1"), "refuted")
    assert "error" in lean(replace_in_body(file, "y < 1", "y ≤ 1"))


def test_an_unfinished_proof_is_not_accepted(lean):
    file = export_result(prove(HAT, "x == 1/2", "y < 1"), "refuted")
    assert lean(replace_in_body(file, "by decide +kernel⟩", "sorry⟩")) == "refutation depends on sorryAx"


def test_the_whole_file_needs_nothing_else(installed, cli):
    run = cli("verify", save_result("minwidth.lemma7"), "--lean", "--json")
    assert (run.code, run.lines[0]["lean"]["message"]) == (0, "Lean accepts 5 theorems.")


def test_lean_lists_the_axioms(installed, cli):
    cli("export", save_result(prove(HAT, "x == 1/2", "y < 1")), "--to", "lean", "--out", "proof.lean")
    completed = subprocess.run(["lean", Path("proof.lean")], capture_output=True, text=True, check=True)
    assert "refutation' depends on axioms: [propext" in completed.stdout
