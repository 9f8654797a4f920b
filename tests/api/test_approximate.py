"""`approximate` for dense networks, Lemma 4 and Theorem 1."""

import re
from fractions import Fraction
from functools import cache
from math import cos, exp, log, pi, sin, sqrt, tanh

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, approximate, check_lemma, verify
from exactnets.library.minwidth.lemma4 import construction as lemma4
from tests.support.dense import HAT, TINY, build_dense, perturb_network, rationals, widen_network
from tests.support.forging import create_path_setter, recheck_forged_certificate
from tests.support.quadrature import measure_error

CASES = [
    ("sin(3*x1)*x2", "1/8", 2, {}, lambda x, y: [sin(3 * x) * y], 2),
    (["x", "-5*x^2", "cos(pi*x)"], "1/5", 3, {}, lambda x: [x, -5 * x * x, cos(pi * x)], 3),
    ("max(x1, x2) - min(x3, 1/2)", "1/5", 1, {}, lambda x, y, z: [max(x, y) - min(z, 0.5)], 3),
    ("sqrt(abs(x)) + tanh(x)", "1/8", 2, {"box": [[-2, 3]]}, lambda x: [sqrt(abs(x)) + tanh(x)], 2),
    ("Piecewise((exp(x), x < 1/3), (log(x), True))", "1/20", 2, {}, lambda x: [(exp, log)[x >= 1 / 3](x)], 2),
    ("Piecewise((x1, x1 < x2), (0, True))", "1/10", 1, {}, lambda x, y: [x * (x < y)], 2),
    ("x^2", "1/20", 2, {"encoder": "paper", "box": [[-1, 1]]}, lambda x: [x * x], 2),
    (["x1", "x2"], "2/3", 1, {"encoder": "paper", "box": [[2, 3], [-1, 0]]}, lambda x, y: [x, y], 2),
]


@pytest.mark.parametrize(("targets", "eps", "p", "options", "target", "width"), CASES)
def test_the_bound_is_near_eps_and_above_the_measured_error(targets, eps, p, options, target, width):
    result = approximate(targets, eps, p, **options)
    assert result and result.network.width == width
    assert Fraction(eps) * Fraction(4, 5) < result.error_bound <= Fraction(eps)
    n = {1: 301, 2: 17, 3: 5}[result.network.inputs]
    assert 0 < measure_error(result.network, target, p, n, options.get("box")) <= result.error_bound
    assert verify(result.certificate).error_bound == result.error_bound


@settings(max_examples=12)
@given(st.integers(1, 2), st.integers(1, 3), st.integers(1, 4), st.data())
def test_random_targets_get_the_minimum_width(dx, dy, p, data):
    terms = [(data.draw(rationals(-1, 1)), data.draw(rationals(-2, 2))) for _ in range(dy)]
    box = [[low, low + data.draw(rationals(Fraction(1, 2), 1))] for low in [data.draw(rationals(-1, 1))] * dx]
    targets = [f"({a})*x1 + sin(({b})*x{dx})" for a, b in terms]
    result = approximate(targets, data.draw(rationals(Fraction(1, 2), 1)), p, box=box)
    assert result and result.network.width == max(dx, dy, 2)
    measured = measure_error(
        result.network, lambda *x: [a * x[0] + sin(b * x[-1]) for a, b in terms], p, 9, box
    )
    assert measured <= result.error_bound


def test_cells_are_refined_only_where_the_target_varies():
    assert approximate("x2", "1/20", dx=4).figures["cells"] < 16
    assert approximate("Piecewise((1, x < 1/3), (0, True))", "1e-6").figures["cells"] < 50
    assert approximate("pi", "1e-9").figures["cells"] == 1


@pytest.mark.parametrize(("target", "eps"), [("x", "1/6"), ("x1 + x2", "1/2"), ("x1*x2", 2)])
def test_the_smaller_encoder_is_the_default(target, eps):
    depths = [approximate(target, eps, encoder=encoder).network.depth for encoder in (None, "grid", "paper")]
    assert depths[0] == min(depths[1:])


def test_sympy_and_text_give_the_same_network():
    import sympy

    x1, x2 = sympy.symbols("x1 x2")
    text = approximate(["x1*x2", "1/2"], "1/4", 1)
    assert approximate(sympy.Matrix([x1 * x2, sympy.S.Half]), sympy.Rational(1, 4), 1).network == text.network
    assert approximate(["x1*x2", 0.5], 0.25, p=1).certificate.data == text.certificate.data


@cache
def get_reference_result():
    return approximate("x1*x2", "1/8")


def remove_last_slab(data):
    axes = data["witness"]["cells"]["axes"]
    del axes[0][-1], data["witness"]["outputs"][-len(axes[1]) :]


def substitute_perturbed_network(data):
    data["network"] = perturb_network(get_reference_result().network, -1, 0).to_json()


def substitute_wider_network(data):
    data["network"] = widen_network(get_reference_result().network).to_json()


@pytest.mark.parametrize(
    ("edit", "verdict", "cause"),
    [
        (create_path_setter("parameters", "eps", "1/10"), "unknown", "error bound"),
        (create_path_setter("parameters", "p", 9), "unknown", "error bound"),
        (create_path_setter("parameters", "targets", ["x1*x2 - 1/20"]), "unknown", "error bound"),
        (
            create_path_setter("parameters", "targets", ["x1*x2 + 1e9*max(0, 1e-4 - abs(x1 - 0.3))"]),
            "unknown",
            "bound",
        ),
        (create_path_setter("parameters", "box", [[0, 1], [0, 2]]), "refuted", "L^2 error"),
        (remove_last_slab, "unknown", "error bound"),
        (create_path_setter("witness", "range", [["1/4", "1/2"]]), "unknown", "the range"),
        (create_path_setter("witness", "outputs", 0, ["1/7"]), "unknown", "cell 1"),
        (substitute_perturbed_network, "unknown", "the witness is wrong"),
        (substitute_wider_network, "refuted", "width"),
    ],
)
def test_a_forgery_is_refused(edit, verdict, cause):
    actual_verdict, reasons = recheck_forged_certificate(get_reference_result(), edit)
    assert actual_verdict == verdict and cause in reasons


def test_eps_may_be_the_bound_but_no_less():
    edit = create_path_setter("parameters", "eps", str(get_reference_result().error_bound - TINY))
    assert recheck_forged_certificate(get_reference_result(), edit)[0] == "unknown"


def test_error_in_the_gaps_between_cells_is_counted():
    """The network is 0 on the cells, like the target, and 1000 in the gap."""
    spike = build_dense(([[1], [-1]], ["-1/2", "1/2"]), ([[-100_000, -100_000]], [1000]), ([[1]], [0]))
    cells = {"axes": [[[0, "0.49"], ["0.51", 1]]]}
    witness = {"cells": cells, "outputs": [[0], [0]], "range": [[0, 1000]], "parts": 1}
    instance = {"targets": "0", "p": 1, "network": spike, "witness": witness}
    assert 20 <= check_lemma("lemma4", eps=21, **instance).error_bound
    assert check_lemma("lemma4", eps=15, **instance).verdict == "unknown"
    assert check_lemma("lemma4", eps=9, **instance).verdict == "refuted"  # the true error is 10


@pytest.mark.parametrize("encoder", ["grid", "paper"])
def test_the_papers_budget_holds_and_costs_more_cells(encoder):
    instance = {"targets": "x^2", "eps": "1/4", "encoder": encoder}
    paper, reference = (check_lemma("lemma4", budget=budget, **instance) for budget in ("paper", "cells"))
    assert paper.figures["cells"] > 5 * reference.figures["cells"]
    alpha = Fraction(paper.certificate.data["witness"]["alpha"])
    assert 2 * alpha - alpha**2 <= 0.25 / 2**1.5  # the modulus of continuity of x^2
    assert measure_error(paper.network, lambda x: [x * x], 2, 101) <= paper.error_bound


def shorten_the_first_cell(data):
    data["witness"]["cells"]["axes"][0][0][0] = "1/50"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (create_path_setter("witness", "alpha", "1/8"), "omega(alpha)"),
        (create_path_setter("witness", "alpha", "1/100"), "diameters"),
        (shorten_the_first_cell, "measure at least 31/32"),
        (create_path_setter("parameters", "targets", ["x^2*0.9"]), "gamma"),
        (create_path_setter("witness", "range", [[0, "1.01"]]), "in [0, 1]"),
    ],
)
def test_each_clause_of_the_papers_budget(edit, cause):
    verdict, reasons = recheck_forged_certificate(check_lemma("lemma4", budget="paper", targets="x^2"), edit)
    assert verdict == "unknown" and cause in reasons and reasons.count("condition fails") == 1


@pytest.mark.parametrize(
    ("dx", "dy", "bound"), [(1, 1, "1/3"), (2, 1, "1/128"), (1, 3, "1/4"), (3, 4, "1/5")]
)
def test_theorem1_proves_the_upper_and_the_lower_bound(dx, dy, bound):
    result = check_lemma("theorem1", dx=dx, dy=dy, eps="1/2")
    assert result.network.width == max(dx, dy, 2) and result.figures["lower_bound"] == Fraction(bound)
    assert f"one network of width {max(dx, dy, 2) - 1}" in result.notes[1]


def test_theorem1_lower_bound_applies_to_a_users_narrow_network():
    narrow = build_dense(([[1, 3]], [0]), ([[1]], [0]))
    result = check_lemma("theorem1", narrow=narrow)
    assert result and "lower_bound" not in get_reference_result().figures
    other = build_dense(([[3, 1]], [0]), ([[1]], [0])).to_json()
    assert (
        recheck_forged_certificate(result, create_path_setter("parameters", "narrow", other))[0] == "unknown"
    )
    with pytest.raises(BadInput, match="width"):
        check_lemma("theorem1", dx=1, narrow=HAT)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("sin(3*x1)*x2", {}),
        ("x", {"encoder": "paper"}),
        ("Piecewise((1, x1 < x2), (0, True))", {}),
        ("sin(1e6*x)", {}),
    ],
)
def test_eps_suggested_by_a_size_error_succeeds(target, options, monkeypatch):
    monkeypatch.setattr(lemma4, "MAX_CELLS", 300)
    monkeypatch.setattr(lemma4, "MAX_CUTS", 100)
    with pytest.raises(BadInput, match=r"needs about \S+ cells, past the limit") as caught:
        approximate(target, "1e-4", **options)
    assert approximate(target, re.search(r"eps = (\S+) would fit", str(caught.value))[1], **options)


def test_approximate_command(cli):
    run = cli(
        "approximate", "-x1^2", "-.5*x2", "--eps", "1", "--box", "-1,1", "--dx", 2, "--json", "--out", "c"
    )
    (line,) = run.lines
    assert (run.code, line["id"], line["width"]) == (0, "minwidth.theorem1", 2)
    assert cli("verify", line["certificate"], "--json").lines[0]["error_bound"] == line["error_bound"]
    parameters = verify(line["certificate"]).parameters
    assert (parameters["targets"], parameters["box"]) == (("-x1^2", "-.5*x2"), ((-1, 1), (-1, 1)))
    for box in (["[[0,1/2],[-1,0]]"], ["0,1/2", "--box", "[-1, 0]"]):
        assert cli("approximate", "--box", *box, "--eps", "1/4", "-sin(x2)").code == 0
    assert cli("approximate", "x1*x2", "--eps", "1/100", "--timeout", "1e-6").code == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["1 + 1/x1"], "'1/x1'"),
        (["x2 * log(x1 - 1)"], "'log(x1 - 1)'"),
        (["x", "sqrt(x)", "--box", "-1,1"], "target 2"),
        (["x3", "--dx", 2], "x3"),
        (["x1000"], "past the limit"),
        (["x1 +"], "column"),
        (["x", "--p", "3/2"], "p must be an integer"),
        (["x", "--eps", "-1/2"], "eps must be positive"),
        (["x1*x2", "--eps", "1e-9"], "would fit"),
        (["Piecewise((1, x < 1/3), (0, True))", "0", "--eps", "1e-9"], "levels for each output"),
        (["x", "--box", "1,1"], "must have low < high"),
        (["x", "--box", "[[0,1"], "--box"),
        (["x", "--box", "[[0,1],[0,1]]", "--dx", 3], "needs 3"),
        (["x", "--T", 2], "rnn or brnn"),
        (["x", "--alpha", 2], "alpha"),
        (["x", "--kind", "resent"], "did you mean resnet"),
    ],
)
def test_bad_input_names_its_cause(cli, arguments, cause):
    assert cause in cli("approximate", "--eps", "1/4", *arguments).get_error_line()


@pytest.mark.parametrize("targets", [["x1*x2"], ["x1", "x2", "-x1"]])
@pytest.mark.parametrize(("encoder", "eps"), [("grid", "1/4"), ("paper", "4/5")])
def test_a_network_with_its_witness_is_proved_at_another_eps(targets, encoder, eps):
    reference = approximate(targets, eps, encoder=encoder)
    given = {"network": reference.network, "targets": targets, "dx": 2, "eps": 1, "narrow": None}
    adopted = check_lemma("theorem1", witness=reference.certificate.data["witness"], **given)
    names = [[fact.get("name") for fact in r.certificate.data["proof"]] for r in (reference, adopted)]
    assert adopted.error_bound == reference.error_bound and names[0] == names[1]
    with pytest.raises(BadInput, match="needs a witness"):
        check_lemma("theorem1", **given)
