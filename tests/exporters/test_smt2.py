"""z3 reads the exported query, and agrees with the verdict."""

import copy
import json
import re
import subprocess
from fractions import Fraction
from importlib import metadata
from pathlib import Path

import pytest
import z3

from exactnets import check_lemma, prove
from exactnets.exporters.condition_formulas import get_relu_envelope
from exactnets.exporters.to_smt2 import format_query
from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.networks.activation import RELU_LIKE, parse_activation
from tests.support.dense import HAT, TINY, build_dense, create_evaluator, perturb_json, widen_network
from tests.support.results import (
    FAMILIES,
    IN_PARTS,
    PROVED,
    REFUTED,
    build_sample_network,
    get_result,
    save_result,
)


def solve_query(text):
    solver = z3.Solver(ctx=z3.Context())
    solver.set(timeout=300_000)  # so that a mistake cannot hang the suite
    solver.from_string(text)
    answer = str(solver.check())
    model = solver.model() if answer == "sat" else []
    return answer, {d.name(): Fraction(model[d].as_string()) for d in model if z3.is_rational_value(model[d])}


def export_query(cli, path, *options):
    run = cli("export", path, "--to", "smt2", "--out", "q.smt2", *options)
    assert (run.code, run.err) == (0, "")
    return Path("q.smt2").read_text(), run.out


@pytest.mark.parametrize("name", [name for name in PROVED + REFUTED if name != "resnet.A2"])
def test_z3_agrees_with_every_verdict(cli, name):
    text, out = export_query(cli, save_result(name))
    assert solve_query(text)[0] == ("sat" if name in REFUTED else "unsat")
    assert "(declare-const" in text or "(define-fun v" in text or "(define-fun $" in text
    assert all(f"; {line.strip()}\n" in text for line in out.splitlines()[1:] if " more." not in line)


@pytest.mark.parametrize("name", IN_PARTS)
def test_z3_confirms_a_nonlinear_query_at_values_of_its_symbols(cli, name):
    """With the symbols free, z3's time varies from run to run by too much for a test."""
    text, out = export_query(cli, save_result(name))
    assert "the argument that joins the steps" in out
    for values in ({"p": "0.25", "w": "0.0", "r": "(- 2.0)"}, {"p": "3.0", "w": "2.0", "r": "0.5"}):
        fixed = text
        for kind, value in values.items():
            fixed = re.sub(
                rf"\(declare-const (\${kind}_\w+) Real\)", rf"(define-fun \1 () Real {value})", fixed
            )
        assert solve_query(re.sub(r"\(set-logic \w+\)", "", fixed))[0] == "unsat"


@pytest.mark.parametrize("name", FAMILIES)
def test_z3_confirms_the_verification_conditions_of_a_family(cli, name):
    text, out = export_query(cli, save_result(name))
    assert "the argument that joins the steps" in out and solve_query(text)[0] == "unsat"


def test_slack_symbols_have_sign_constraints(cli):
    text = (
        export_query(cli, save_result("resnet.B1 in parts"))[0]
        + export_query(cli, save_result("resnet.A3 in parts"))[0]
    )
    assert set(re.findall(r"declare-const \$([pwr])_", text)) == set("pwr")
    assert set(re.findall(r"^\(assert \((\S+) \$(.)_", text, re.MULTILINE)) == {(">", "p"), (">=", "w")}


def test_a_step_function_is_confirmed_only_as_a_resnet(cli):
    assert (
        "empty query"
        in cli("export", save_result("resnet.A2"), "--to", "smt2", "--out", "q").get_error_line()
    )
    assert solve_query(format_query(check_lemma("A2", resnet=True, eps="1/5").query))[0] == "unsat"


@pytest.mark.parametrize(
    ("assume", "show", "integers", "logic"),
    [
        ("0 <= x <= 1/3", "y <= 2/3", [], "QF_LRA"),
        ("0 <= j <= 1, x == j/3", "-1/7 <= y <= 2/3", ["j"], "QF_LIRA"),
        ("0 <= x <= 1/3", "floor(y/2) <= 1/7", [], "QF_LIRA"),
        ("0 <= j <= 1, x == j/3", "x*x/5 >= -1/2", ["j"], "QF_NIRA"),
    ],
)
def test_query_is_well_sorted_for_a_standard_compliant_reader(assume, show, integers, logic):
    network = build_dense(([["1/2"]], ["-1/9"]), ([["2/3"]], [0]))
    query = format_query(prove(network, assume, show, integers=integers).query)
    executable = next(
        file.locate() for file in metadata.files("z3-solver") if file.parts[-2:] == ("bin", "z3")
    )
    command = [executable, "smtlib2_compliant=true", "-in"]
    responses = subprocess.run(command, input=query, capture_output=True, text=True, timeout=60).stdout
    assert f"(set-logic {logic})" in query
    assert [line for line in responses.splitlines() if line != "success"] == ["unsat"]


def test_a_model_is_a_counterexample():
    found = get_result("minwidth.lemma16 as printed")
    y1, y2 = create_evaluator(found.network)(solve_query(format_query(found.query, refuted=True))[1]["x"])
    assert not (0 <= y1 <= Fraction(1, 2) and 0 <= y2 <= 1)


def test_solver_evaluates_the_two_sequences_of_a_collision():
    found = get_result("minwidth.lemma28 as printed")
    assert solve_query(format_query(found.query, refuted=True))[0] == "sat"
    repaired = check_lemma("lemma28", codewords=found.parameters["codewords"]).network.to_json()
    assert (
        solve_query(format_query(build_query(found.certificate.data | {"network": repaired}), refuted=True))[
            0
        ]
        == "unsat"
    )


def test_violation_of_1e_minus_30_is_found():
    assert solve_query(format_query(prove(HAT, "0 <= x <= 1", "y <= 1").query))[0] == "unsat"
    answer, model = solve_query(format_query(prove(HAT, "0 <= x <= 1", "y <= 1 - 1e-30").query, refuted=True))
    assert answer == "sat" and abs(model["x"] - Fraction(1, 2)) < TINY


def perturb_weight(layer, column, by):
    return lambda data: data | {"network": perturb_json(data["network"], layer, 0, column, by)}


def replace_witness(**changes):
    return lambda data: data | {"witness": data["witness"] | changes}


def replace_parameters(**changes):
    return lambda data: data | {"parameters": data["parameters"] | changes}


def replace_weights(weight):
    return lambda data: data | {"network": build_dense((weight, [0])).to_json()}


FLAT = build_dense(([[1], [0]], [0, 0]), ([[-6, 0], [0, 0]], [1, 0])).to_json()
WIDE = build_dense(([[1]], [0]), ([[1], [2]], [0, 0])).to_json()


@pytest.mark.parametrize(
    ("id", "change"),
    [
        ("minwidth.lemma16", perturb_weight(-1, None, TINY)),
        ("minwidth.lemma6", replace_parameters(gamma="1e-9")),
        ("minwidth.lemma29", replace_parameters(gamma="1e-9")),
        ("minwidth.lemma8", replace_parameters(eps="1e-9")),
        ("minwidth.lemma9", lambda data: replace_witness(point=[0] * len(data["witness"]["point"]))(data)),
        ("minwidth.lemma12", replace_weights([[1, 1]])),
        ("minwidth.lemma19", replace_parameters(points=[[2, 2], [-1, -1], [-2, 0], [-9, 1]], b=-3)),
        ("minwidth.lemma20", perturb_weight(-1, None, TINY)),
        ("minwidth.lemma21", perturb_weight(0, 0, TINY)),
        ("minwidth.lemma21", lambda data: data | {"network": WIDE, "witness": {"normal": [1, 1]}}),
        ("minwidth.lemma22", replace_witness(monotone="decreasing")),
        ("minwidth.theorem1", replace_witness(lower={"direction": [0, 0]})),
        ("minwidth.theorem3", lambda data: data | {"network": FLAT, "witness": {"point": [0]}}),
        ("resnet.E1", replace_witness(ray=[0, 0])),
    ],
)
def test_each_part_of_a_query_can_fail(id, change):
    assert (
        solve_query(format_query(build_query(change(copy.deepcopy(get_result(id).certificate.data)))))[0]
        == "sat"
    )


def test_a_width_that_refutes_is_in_the_query():
    found = check_lemma("lemma16", network=widen_network(get_result("minwidth.lemma16").network, neurons=2))
    assert found.verdict == "refuted" and solve_query(format_query(found.query, refuted=True))[0] == "sat"


def test_omitted_conditions_are_listed(cli):
    text, out = export_query(cli, save_result("minwidth.lemma5"))
    for fragment in (text, out):
        assert (
            "left to `exactnets verify`: diameters at most 3/4; cells of measure at least 9/10." in fragment
        )


def test_query_that_omits_a_failing_condition_is_rejected(cli):
    Path("c.json").write_text(
        json.dumps(replace_parameters(alpha="1/9")(get_result("minwidth.lemma5").certificate.data))
    )
    assert "diameters at most 1/9" in cli("export", "c.json", "--to", "smt2", "--out", "q").get_error_line()
    assert not Path("q").exists()


def test_an_empty_query_is_refused(cli):
    path = save_result(prove(HAT, "x < 0, x > 1", "y == 7"))
    assert "empty query" in cli("export", path, "--to", "smt2", "--out", "q").get_error_line()


@pytest.mark.parametrize("name", RELU_LIKE)
def test_lemma23_is_confirmed_or_refused(cli, name):
    found = check_lemma("lemma23", activation=name, eps="1/4", interval=[-2, 2])
    if found.network.depth > 1 and name != "leaky_relu":
        assert (
            "empty query" in cli("export", save_result(found), "--to", "smt2", "--out", "q").get_error_line()
        )
    else:
        text, out = export_query(cli, save_result(found))
        assert solve_query(text)[0] == "unsat" and ("Assumed" in out) == (name != "leaky_relu")


@pytest.mark.parametrize("name", [name for name in RELU_LIKE if name != "leaky_relu"])
def test_relu_envelopes_are_sound_and_tight(name):
    from mpmath import erf, exp, findroot, log, mpf, sqrt, tanh

    phi = parse_activation(name, "activation")
    alpha, lam = mpf(float(phi.alpha)), mpf(float(phi.lam or 1))
    f = {
        "softplus": lambda z: log(1 + exp(z)),
        "gelu": lambda z: z * (1 + erf(z / sqrt(2))) / 2,
        "silu": lambda z: z / (1 + exp(-z)),
        "mish": lambda z: z * tanh(log(1 + exp(z))),
    }.get(name, lambda z: lam * (z if z > 0 else alpha * (exp(z) - 1)))
    points = [mpf(k) / 8 for k in range(-240, 241)]
    points += [findroot(lambda z: f(z + 1e-5) - f(z - 1e-5), -1)] if name in ("gelu", "silu", "mish") else []
    slope, low, high = map(float, get_relu_envelope(phi))
    differences = [f(z) - slope * max(z, 0) for z in points]
    assert -1e-13 <= min(differences) - low < 1e-8 and -1e-13 <= high - max(differences) < 1e-8


@pytest.mark.parametrize("kind", ["dense", "resnet", "rnn", "brnn"])
def test_bare_network_is_defined_exactly(cli, kind):
    net, recurrent = build_sample_network(kind, "leaky_relu"), kind.endswith("rnn")
    net.save("net.json")
    text, out = export_query(cli, "net.json", *["--tokens", 2] * recurrent)
    assert "no claim" in out and "\n(check-sat)" not in text
    tokens, subscripts = ([[1, -2], [3, 1]], ["[1]", "[2]"]) if recurrent else ([[1, -2]], [""])
    for token, fragment in zip(tokens, subscripts, strict=True):
        text += "".join(f"(assert (= |x{i}{fragment}| {x}))" for i, x in enumerate(token, 1))
    model = solve_query(text + f"(declare-const last Real) (assert (= last |y2{subscripts[0]}|))")[1]
    assert model["last"] == (net(tokens)[0] if recurrent else net(tokens[0]))[1]
