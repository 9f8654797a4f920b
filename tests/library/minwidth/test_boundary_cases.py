"""Boundary cases of the arithmetic on cells, errors and caps. Statements are posed here, not proved."""

from fractions import Fraction as F

import pytest

from exactnets import BadInput
from exactnets.library.minwidth.definitions import cells, polytopes
from exactnets.library.minwidth.definitions.lp_error import bound_distance_power, bound_root
from exactnets.library.minwidth.lemma4.statement import _extend_cell_boxes, list_modulus_windows
from exactnets.trusted.checker import registry
from exactnets.trusted.specification.statement import Statement
from tests.support.dense import TINY, build_dense

CUT = {"a": [3, 1], "b": -9, "box": [[0, 1], [0, 1]], "gap": "1/8"}
GRID = {"cells": {"axes": [[[0, 1]]]}, "outputs": [["1/2"]], "range": [[0, 1]], "parts": 1}
CAP = {"gap": "1/4", "deep": [0, 0], "image": [-1, -1]}


def build_zero_network(dx=1, dy=1):
    return build_dense(([[0] * dx] * dy, [0] * dy))


def build_problem(id, network, witness, **given):
    statement = registry.load_statement(f"minwidth.{id}")
    return statement.build_problem(statement.parse_parameters(given), network, witness)


def list_failed_conditions(problem):
    return [condition.name for condition in problem.conditions if not condition.holds]


def satisfies_premises(problem, name, *x):
    """Return whether the point `x` satisfies the premises of the claim `name`."""
    (claim,) = [claim for claim in problem.claims if claim.name == name]
    values = problem.circuit.evaluate_variables(list(map(F, x)))
    return all(premise.is_satisfied(values) for premise in claim.sequent.premises)


def test_uncovered_fraction_is_relative_to_the_domain():
    domain = ((F(1), F(3)), (F(2), F(7)))
    assert cells.read_cells({"axes": [[[1, 2]], [[2, 3], [4, 7]]]}, "w", domain).uncovered_fraction == F(3, 5)
    assert cells.read_cells({"cuts": [CUT, CUT]}, "w", domain).uncovered_fraction == F(2, 8 * 6)


def test_covered_measure_may_equal_its_bound():
    witness = {"cells": {"axes": [[[0, "3/4"]]]}, "codewords": [0]}
    assert not list_failed_conditions(
        build_problem("lemma5", build_zero_network(), witness, dx=1, beta="1/4")
    )
    assert list_failed_conditions(
        build_problem("lemma5", build_zero_network(), witness, dx=1, beta=F(1, 4) - TINY)
    )


def test_a_piece_is_open_at_its_cut_and_a_cell_is_closed_at_its_gap():
    cuts = [{"a": [1], "b": b, "box": [[0, 1]], "gap": "1/8"} for b in ("-1/2", "-3/4")]
    problem = build_problem(
        "lemma5", build_zero_network(), {"cells": {"cuts": cuts}, "codewords": [0, 1]}, dx=1
    )
    assert satisfies_premises(problem, "cell 1", "3/8") and not satisfies_premises(
        problem, "cell 1", F(3, 8) + TINY
    )
    assert satisfies_premises(problem, "the box of piece 2", "1/2") and not satisfies_premises(
        problem, "the box of piece 1", "1/2"
    )
    assert [claim.role for claim in problem.claims] == ["support"] * 3 + ["claim"] * 2


@pytest.mark.parametrize(
    ("id", "extra_keys", "name", "role"),
    [
        ("lemma10", {}, "the cuts leave nothing", "claim"),
        ("claim18", {}, "the cuts leave nothing", "support"),
        ("claim18", {"rest": [[0, 1]]}, "the box of the rest", "support"),
    ],
)
def test_remainder_is_the_intersection_of_all_half_spaces(id, extra_keys, name, role):
    cuts = [{"a": [1], "b": b, "box": [[0, 1]]} for b in ("-1/4", "-1/2")]
    problem = build_problem(id, None, {"cuts": cuts, **extra_keys}, n=1)
    assert satisfies_premises(problem, name, "1/2") and not satisfies_premises(problem, name, "1/3")
    assert satisfies_premises(problem, "the box of piece 1", 0)
    assert (problem.claims[-1].role, problem.figures) == (role, {"cuts": 2})


@pytest.mark.parametrize(("D", "delta", "max_diameter"), [(4, 2, F(15, 4)), (1, 3, 0)])
def test_claim18_bounds_the_diameter_of_the_remainder(D, delta, max_diameter):
    for extra in (0, TINY):
        witness = {"cuts": [{"a": [1], "b": 0, "box": [[0, 0]]}], "rest": [[0, max_diameter + extra]]}
        assert len(
            list_failed_conditions(build_problem("claim18", None, witness, n=1, D=D, delta=delta))
        ) == bool(extra)


def test_distance_powers_and_roots_are_exact_at_low_precision():
    assert (
        bound_distance_power(((F(0), F(5)),), ((F(1), F(2)),), 2)
        == bound_distance_power(((F(1), F(2)),), ((F(0), F(5)),), 2)
        == 16
    )
    assert [bound_root(F(value), 2) for value in (0, "1/4", "0.0016", "1.048576")] == [
        0,
        F(1, 2),
        F(1, 25),
        F("1.024"),
    ]
    assert [bound_root(F(k, 3), 1) for k in (1, 2)] == [F("0.333334"), F("0.66667")]
    assert all(bound_root(F(k, 1000) ** 3, 3) == F(k, 1000) for k in range(1, 60))


def test_an_error_bound_may_equal_eps():
    problem = build_problem("lemma4", build_zero_network(), GRID, targets="x", eps="1/2")
    assert not list_failed_conditions(problem) and problem.figures == {"cells": 1, "error_bound": F(1, 2)}


def test_the_error_on_a_cell_of_a_grid_is_bounded_up_to_the_next_cell():
    grid = cells.read_cells({"axes": [[[0, "1/4"], ["1/2", "3/4"]]]}, "w", ((F(0), F(1)),))
    assert _extend_cell_boxes(grid) == [((0, F(1, 2)),), ((F(1, 2), F(3, 4)),)]


@pytest.mark.parametrize(("alpha", "starts"), [(F(1), [0]), (F(1, 2), [0, 1]), (F(3, 10), range(5))])
def test_some_window_contains_each_pair_within_alpha(alpha, starts):
    found = [side for (side,) in list_modulus_windows(alpha, 1)]
    assert [low for low, _ in found] == [k * alpha / 2 for k in starts]
    for x in [F(k, 60) for k in range(61)]:
        assert any(low <= x and min(x + alpha, 1) <= high <= 1 for low, high in found)


@pytest.mark.parametrize(
    ("target", "eps", "changes", "failures"),
    [
        ("x/8", "1/2", {}, []),
        ("x/7", "1/2", {}, ["omega"]),
        ("1/8", "1/2", {}, []),
        ("1/7", "1/2", {}, ["outputs within"]),
        ("1/8 - x/8", "1/2", {"outputs": [["1/4"]]}, []),
        ("x/8 - 1/64", "1/2", {}, ["targets and"]),
        ("x/8 + 57/64", "1/2", {"outputs": [[1]]}, ["targets and"]),
        ("0", "1/2", {"range": [["-1/64", 1]]}, ["targets and"]),
        ("0", "1/2", {"cells": {"axes": [[["1/4", 1]]]}}, []),
        ("0", "1/2", {"cells": {"axes": [[["0.26", 1]]]}}, ["cells of"]),
        ("0", "1/2", {"alpha": "0.99"}, ["diameters"]),
        ("Piecewise((1, x <= 0), (0, True))", "1/2", {}, ["omega", "outputs within"]),
    ],
)
def test_section_b2_boundary_cases(target, eps, changes, failures):
    witness = GRID | {"outputs": [[0]], "alpha": 1} | changes
    found = list_failed_conditions(
        build_problem("lemma4", build_zero_network(), witness, targets=target, eps=eps, p=1, budget="paper")
    )
    assert len(found) == len(failures) and all(map(str.startswith, found, failures, strict=False))


@pytest.mark.parametrize(("output", "is_within_gamma"), [("0.17", True), ("0.18", False)])
def test_section_b2_compares_squares_in_the_2_norm(output, is_within_gamma):
    """gamma = eps/2^(3/2) = 0.1767..."""
    witness = GRID | {"outputs": [[output]], "alpha": 1}
    assert (
        bool(
            list_failed_conditions(
                build_problem(
                    "lemma4", build_zero_network(), witness, targets="0", eps="1/2", p=2, budget="paper"
                )
            )
        )
        != is_within_gamma
    )


@pytest.mark.parametrize(("side", "output"), [([-1, 1], 0), (["1/2", 1], "1/2"), ([2, 3], 1)])
def test_section_b2_reads_the_target_inside_the_cube(side, output):
    cut = {"a": [1], "b": -2, "box": [side], "gap": "1/32"}
    witness = {
        "cells": {"cuts": [cut]},
        "outputs": [[output] * 2],
        "range": [[0, 1]] * 2,
        "parts": 1,
        "alpha": 2,
    }
    found = list_failed_conditions(
        build_problem(
            "lemma4", build_zero_network(1, 2), witness, targets=["x", "x"], eps="1/4", p=2, budget="paper"
        )
    )
    assert "cells of measure at least 63/64" in found and not any("gamma" in name for name in found)


@pytest.mark.parametrize(
    ("changes", "delta", "failures"),
    [
        ({}, "1/4", 0),
        ({}, F(1, 4) + TINY, 1),
        ({"gap": "1/2"}, TINY, 2),
        ({"gap": 5}, TINY, 2),
        ({"deep": [-1, 0]}, TINY, 2),
    ],
)
def test_collapsed_fraction_of_a_cap(changes, delta, failures):
    problem = build_problem("lemma20", build_zero_network(2, 2), CAP | changes, points=[], delta=delta)
    assert len(list_failed_conditions(problem)) == failures
    assert changes or (
        satisfies_premises(problem, "S goes to one point", 0, "1/4")
        and satisfies_premises(problem, "the kept part stays fixed", 0, "1/2")
    )


def create_lemma5_case(**cells):
    return "lemma5", build_zero_network(2), {"cells": cells, "codewords": [0]}, {}


def create_lemma4_case(given=None, **changes):
    return "lemma4", build_zero_network(), GRID | changes, {"targets": "x"} | (given or {})


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (create_lemma5_case(cuts=[CUT | {"a": [1]}]), r"\.a has 1 entries"),
        (create_lemma5_case(cuts=[CUT, CUT]), "codewords has 1 entries"),
        (
            create_lemma5_case(cuts=[CUT | {"gap": F(1, k**50_000)} for k in (5, 7, 11)]),
            "bits in the measure",
        ),
        (create_lemma5_case(axes=[[[0, 1]]]), "axes has 1 entries"),
        (create_lemma5_case(axes=[[[0, 1]] * 317] * 2), "cells in witness.cells"),
        (create_lemma4_case(extra=1), "unknown key"),
        (create_lemma4_case(outputs=[[0], [0]]), "outputs has 2"),
        (create_lemma4_case(outputs=[[0, 0]]), r"outputs\[0\] has 2"),
        (create_lemma4_case(range=[[0, 1]] * 2), "range has 2"),
        (create_lemma4_case(parts=0), "parts must be"),
        (
            ("lemma4", build_zero_network(2), GRID | {"cells": {"axes": [[[0, 1]]] * 2}, "parts": 1415}, {}),
            "parts of cells",
        ),
        (
            (
                "lemma4",
                build_zero_network(2),
                GRID | {"cells": {"axes": [[[0, 1]]] * 2}, "alpha": "1/709"},
                {"budget": "paper"},
            ),
            "modulus",
        ),
        (create_lemma4_case({"box": [[0, 1]] * 65}), "inputs: 65"),
        (create_lemma4_case({"dy": 2}), "targets has 1"),
        (create_lemma4_case({"eps": "1e-1000", "p": 1000}), "digits in a power"),
        (create_lemma4_case({"targets": "Piecewise((x, x > 0))"}), "no branch"),
        (create_lemma4_case({"budget": "paper", "box": [[0, 2]]}), "unit cube"),
        (create_lemma4_case({"budget": "paper", "box": [[-1, 1]]}), "unit cube"),
        (("theorem1", build_zero_network(), 5, {"dx": 1}), "must be an object"),
        (("theorem1", build_zero_network(), GRID, {"dx": 1}), "lacks"),
        (("theorem1", build_zero_network(), GRID, {"narrow": "other"}), "narrow must be"),
        (("claim18", None, None, {"box": [[0, 1]]}), "box has 1"),
        (
            ("claim18", None, {"cuts": [{"a": [1], "b": 0, "box": [[0, 1]]}], "rest": CUT["box"]}, {"n": 1}),
            "rest has 2",
        ),
        (
            (
                "theorem1",
                build_zero_network(),
                GRID | {"lower": 5, "narrow": build_dense(([[1]], [0]), ([[1]], [0]))},
                {"dx": 1},
            ),
            r"^witness\.lower",
        ),
        (("lemma20", None, None, {"delta": 1}), "below 1"),
        (("lemma19", None, None, {"points": [[0, 0]]}), "outside the polytope"),
        (("lemma20", None, None, {"points": [[1, 1]]}), "outside the polytope"),
        (("lemma11", None, None, {"points": [[9]]}), r"points\[0\] has 1"),
        (("lemma11", None, None, {"polytope": [[1, 0]], "n": 2}), r"polytope\[0\] has 2 entries"),
        (("lemma11", None, None, {"polytope": [[1] * 14]}), "coordinates of the polytope: 13"),
        (("lemma11", None, None, {"polytope": [[1, 1]] * 2001}), "rows of the polytope"),
        (("lemma20", build_zero_network(2, 2), CAP | {"deep": [0]}, {}), "deep has 1"),
        (("lemma20", build_zero_network(2, 2), CAP | {"image": [0]}, {}), "image has 1"),
    ],
)
def test_a_malformed_witness_or_parameter_is_bad_input(case, message):
    with pytest.raises(BadInput, match=message):
        build_problem(*case[:3], **case[3])


def test_defaults_match_the_dimension():
    def get_defaults(id, **given):
        if id == "caps":
            return Statement(
                "", "", polytopes.create_parameters(1, lambda n: [[2] * n]), None
            ).parse_parameters(given)
        return registry.load_statement(f"minwidth.{id}").parse_parameters(given)

    alphas = [get_defaults("lemma5", dx=dx)["alpha"] for dx in (1, 2, 3, 4, 64)]
    assert alphas == [F(3, 4), F(3, 4), F(7, 5), F("1.87"), F("7.96")]
    square = ((1, 0, 0), (-1, 0, 1), (0, 1, 0), (0, -1, 1))
    assert get_defaults("caps") == {
        "n": None,
        "polytope": square,
        "a": (1, 1),
        "b": F(-1, 2),
        "points": ((2, 2),),
    }
    assert get_defaults("lemma11", n=1)["polytope"] == ((1, 0), (-1, 1))
    assert get_defaults("caps", polytope=[[1, 0]], points=[])["a"] == (1,)
    assert get_defaults("lemma4", dx=3, dy=3)["targets"] == ("x1*x2", "x1*x3", "x1*x1")
    assert get_defaults("lemma4", targets="x3", box=[[0, 2]] * 3)["budget"] == "cells"
    for given, message in [
        ({"n": 1}, "at least 2"),
        ({"polytope": [[1, 0]]}, "3 entries"),
        ({"a": [1]}, "a has 1"),
    ]:
        with pytest.raises(BadInput, match=message):
            get_defaults("lemma20", **given)


def test_new_point_on_the_boundary_of_the_kept_part_fails():
    problem = build_problem(
        "lemma20", build_zero_network(2, 2), CAP | {"image": [0, "1/2"]}, points=[], delta="1/4"
    )
    assert list_failed_conditions(problem) == ["the new point outside the kept part"]
