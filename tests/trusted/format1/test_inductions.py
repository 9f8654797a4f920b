"""Statements for all parameters: at some numbers, a changed network breaks one clause of a part and no other.

A part with no network has nothing to change. Some invariants hold of any network, or fail only together.
"""

from fractions import Fraction

import pytest

from exactnets.importers.result_ids import resolve_result_id
from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.format1.polynomials import parse_polynomial
from tests.library.clauses.violations import (
    find_violated_clauses,
    load_released_certificate,
    normalise_clause_name,
)
from tests.support.parts import get_slacks_by_case

UP, DOWN, HALF = Fraction(1, 8), Fraction(-1, 8), Fraction(1, 2)


def perturb_weight(layer, row, column, by):
    return "layers", layer, "weight", row, column, by


def perturb_bias(layer, row, by):
    return "layers", layer, "bias", row, by


def perturb_block(number, key, by):
    return "blocks", number, key, by


def append_block(u, b, v):
    return {"u": str(u), "b": str(b), "v": str(v)}


FOUR, NARROW_GAP = {"w_N": "2"}, {"p_delta": "1/8"}
BOX = {"r_low1": "-4", "r_low2": "-4", "w_high1": "8", "w_high2": "8"}
AXIS = "along axis 1, c1 > 0, c2 > 0"
# By result: the case, the slacks that are not 1, the clauses that break, and the changes.
VARIANTS = {
    "lemma7": [
        (AXIS, BOX, "the half-space stays fixed", perturb_weight(0, 0, 1, UP)),
        (AXIS, BOX, "the rest is projected along c", perturb_bias(1, 0, DOWN), perturb_bias(0, 1, DOWN)),
    ],
    "lemma14": [
        ("dy = 1", FOUR, "every codeword decodes", perturb_weight(0, 0, 0, DOWN)),
        ("dy = 1", FOUR, "the range", perturb_bias(0, 0, HALF), perturb_bias(1, 0, HALF)),
        ("carry", {}, "unchanged", perturb_weight(0, 0, 0, DOWN)),
    ],
    "lemma15": [
        ("base", {}, "from the knot on", perturb_weight(1, 1, 0, UP)),
        ("step, a > 0", {}, "from the knot on", perturb_weight(1, 0, 0, DOWN)),
        ("step, a > 0", {}, "before the knot", perturb_weight(1, 0, 1, -1), perturb_weight(0, 0, 1, 1)),
        ("conclusion", {}, "f is the function", perturb_weight(0, 0, 0, UP)),
    ],
    "lemma16": [
        ("base", FOUR, "clipped", perturb_weight(1, 0, 0, DOWN)),
        ("base", FOUR, "bounds", perturb_bias(1, 0, HALF), perturb_bias(2, 0, HALF)),
        ("step, delta > h", {}, "bounds", perturb_weight(2, 1, 1, UP)),
        ("step, delta > h", {}, "on top", perturb_weight(2, 1, 0, DOWN)),
        ("step, delta > h", {}, "clipped", perturb_weight(0, 0, 1, DOWN)),
        ("step, 0 < delta < h", NARROW_GAP, "on a stair", perturb_weight(0, 1, 1, DOWN)),
        ("conclusion", FOUR, "(3) on the last cell", perturb_weight(0, 0, 1, DOWN)),
    ],
    "lemma28": [
        ("step", FOUR, "bounds", perturb_weight(0, 0, 1, UP)),
        (
            "step",
            FOUR,
            "above; below",
            perturb_weight(0, 0, 0, 2 * DOWN),
        ),  # each is the other with the words swapped
        (
            "step",
            FOUR,
            "padding",
            perturb_weight(0, 0, 0, DOWN),
            perturb_weight(0, 0, 1, DOWN),
            perturb_bias(0, 0, UP),
        ),
        ("step", FOUR, "the state is the neuron", perturb_weight(1, 0, 0, DOWN)),
    ],
    "A3": [
        ("shift", {}, "R + c", perturb_block(0, "v", UP)),
        ("min", {}, "below the line", perturb_block(0, "u", UP)),
        ("min", {"r_alpha": "0"}, "above the line", perturb_block(0, "v", DOWN)),
        ("max", {}, "below the line", perturb_block(0, "u", UP)),
        ("max", {"r_beta": "-1"}, "above the line", perturb_block(0, "u", UP)),
    ],
    "B1": [
        ("base", {}, "C5", perturb_block(2, "u", DOWN)),
        ("step", {}, "C3", perturb_block(2, "b", UP)),
        ("step", {}, "C5", perturb_block(1, "u", DOWN)),
        ("tail", {}, "(a) on the right", perturb_block(0, "b", DOWN)),
        ("tail", {}, "(c)", append_block(1, -2, -1)),
        ("adjustment, h = H", {}, "(b)", perturb_block(0, "v", DOWN)),
        ("adjustment, h = H", {}, "(c)", append_block(1, -1, -1)),
        ("adjustment to zero", {}, "(b)", perturb_block(0, "v", UP)),
        ("adjustment to zero", {}, "(c)", append_block(1, -1, -1)),
    ],
    "B3": [
        ("step, h > 0", {}, "(b)", perturb_block(0, "v", UP)),
        ("step, h < 0", {}, "(c); depth at most", append_block(1, -2, -1)),
    ],
    "F": [
        ("base", {}, "the same state", perturb_weight(1, 0, 0, DOWN)),
        ("step", {}, "the same state", perturb_weight(0, 2, 1, UP)),
        ("conclusion", {}, "equal on the cube", perturb_weight(0, 0, 1, DOWN)),
    ],
}


def apply_edit(network, edit):
    if isinstance(edit, dict):
        network["blocks"].append(edit)
        return
    *path, key, by = edit
    for step in path:
        network = network[step]
    above, _, below = network[key].strip("()").partition(")/(")
    above, below = parse_polynomial(above), parse_polynomial(below or "1")
    network[key] = f"({above * by.denominator + below * by.numerator})/({below * by.denominator})"


@pytest.mark.parametrize(("id", "row"), [(id, row) for id, rows in VARIANTS.items() for row in rows])
def test_a_perturbation_violates_only_its_own_clause(id, row):
    (case, slacks, clauses, *edits), data = row, load_released_certificate(resolve_result_id(id))
    names = get_slacks_by_case(resolve_result_id(id))[case]
    data["witness"]["at"] = {"case": case, "slacks": dict.fromkeys(names, "1") | slacks}
    numbers = {normalise_clause_name("symbols, if this is to be a proof")}
    assert find_violated_clauses(build_query(data).problem) == numbers
    for edit in edits:
        apply_edit(data["witness"]["networks"][case], edit)
    assert find_violated_clauses(build_query(data).problem) == numbers | {
        normalise_clause_name(f"{case}: {name}") for name in clauses.split("; ")
    }


def add_neuron(network):
    """Idle neurons in a hidden layer, which is made if there is none."""
    layers = network["layers"]
    if len(layers) == 1:
        add_layer(network)
    for _ in range(4):
        layers[0]["weight"].append(["0"] * len(layers[0]["weight"][0]))
        layers[0]["bias"].append("0")
        for row in layers[1]["weight"]:
            row.append("0")


def add_layer(network):
    """One more layer or block, which passes on what is not negative."""
    if "blocks" in network:
        network["blocks"].append(append_block(0, 0, 0))
        return
    size = range(len(network["layers"][-1]["weight"][0]))
    identity = {"weight": [[str(int(i == j)) for j in size] for i in size], "bias": ["0" for _ in size]}
    network["layers"].insert(-1, identity)


LIMITED_DEPTH = {
    "lemma7": [AXIS],
    "lemma14": ["carry"],
    "lemma28": ["step"],
    "A3": ["shift", "min", "max"],
    "B3": ["step, h > 0"],
    "F": ["step"],
}


def list_failing_conditions(id, case, corrupt):
    data = load_released_certificate(id)
    corrupt(data["witness"]["networks"][case])
    return {
        normalise_clause_name(condition.name)
        for condition in build_query(data).problem.conditions
        if not condition.holds
    }


@pytest.mark.parametrize("id", ["lemma7", "lemma14", "lemma15", "lemma16", "lemma28", "F"])
def test_every_case_has_its_width_checked(id):
    id = resolve_result_id(id)
    for case in load_released_certificate(id)["witness"]["networks"]:
        assert list_failing_conditions(id, case, add_neuron) == {
            normalise_clause_name(f"{case}: width at most")
        }


@pytest.mark.parametrize(
    ("id", "case"), [(id, case) for id, cases in LIMITED_DEPTH.items() for case in cases]
)
def test_a_step_of_one_layer_or_block_has_its_depth_checked(id, case):
    assert list_failing_conditions(resolve_result_id(id), case, add_layer) == {
        normalise_clause_name(f"{case}: depth at most")
    }
