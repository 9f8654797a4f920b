"""Lemma 4: width max(dx, dy, 2) comes within eps of a target, in L^p."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise, product
from math import ceil

from exactnets.library.minwidth.definitions.approximation_goal import (
    ApproximationGoal,
    allow_refutation,
    create_goal,
)
from exactnets.library.minwidth.definitions.cells import (
    MAX_DX,
    EncoderCells,
    check_covered_measure,
    check_diameters,
    read_cells,
    read_nondegenerate_box,
    require_witness,
    state_cells,
)
from exactnets.library.minwidth.definitions.geometry import create_point_box
from exactnets.library.minwidth.definitions.lp_error import (
    TargetEnclosure,
    bound_distance_power,
    bound_error_integral,
    bound_root,
)
from exactnets.library.minwidth.lemma6.statement import MAX_P
from exactnets.library.minwidth.lemma14.statement import MAX_DY
from exactnets.trusted.analysis.targets import Target
from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import (
    Box,
    Vector,
    allow_none,
    check_length,
    expect_choice,
    expect_integer,
    expect_list,
    parse_matrix,
    parse_object,
    parse_positive,
    parse_string,
)
from exactnets.trusted.base.validators import parse_box as read_box
from exactnets.trusted.kernel.forms import constrain_to_box, equate_all
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem, Value
from exactnets.trusted.specification.statement import Parameter, ParameterValues, Statement

MAX_ENCLOSURES = 2_000_000  # boxes on which one statement encloses its targets
WITNESS_KEYS = ("cells", "outputs", "range", "parts")


def read_targets(targets: Sequence[str], dx: int) -> list[Target]:
    """Parse `targets` as expressions in x1, ..., x_dx."""
    names = [f"x{j + 1}" for j in range(dx)]
    return [Target(text, names, f"target {j}") for j, text in enumerate(targets, 1)]


def create_target_enclosure(goal: ApproximationGoal, almost: bool = True) -> TargetEnclosure:
    """Return the interval extension of the goal's targets.

    With `almost`, it holds almost everywhere, which suffices for an integral: it ignores a jump on a cell's
    boundary.
    """
    targets = read_targets(goal.targets, goal.dx)
    return lambda box: tuple([target.compute_bounds(box, almost) for target in targets])


def check_goal_parameters(dx: int | None, dy: int | None, **parameters: Value) -> None:
    """Raise BadInput unless the sizes agree, and the targets are defined and bounded on the box."""
    goal = create_goal("dense", parameters)
    goal.check_sizes(dx, dy)
    create_target_enclosure(goal, almost=False)(goal.box)


def _extend_cell_boxes(cells: EncoderCells) -> Sequence[Box]:
    """Return a bounding box for each cell. On a grid it includes the next gap, so that its ends are knots."""
    axes = [[*[(a[0], max(a[1], b[0])) for a, b in pairwise(axis)], axis[-1]] for axis in cells.axes]
    return list(product(*axes)) if axes else cells.boxes


def read_witness(
    witness: object, goal: ApproximationGoal
) -> tuple[EncoderCells, tuple[Vector, ...], Box, int]:
    """Return the cells, the output on each, the output range, and the number of parts per side of a cell."""
    witness = parse_object(witness, "witness", WITNESS_KEYS)
    cells = read_cells(witness["cells"], "witness.cells", goal.box)
    outputs = parse_matrix(witness["outputs"], "witness.outputs")
    output_range = read_box(witness["range"], "witness.range")
    check_length(outputs, len(cells.boxes), "witness.outputs", "one for each cell")
    check_length(outputs[0], goal.dy, "witness.outputs[0]", "one for each target")
    check_length(output_range, goal.dy, "witness.range", "one for each target")
    parts = expect_integer(1, MAX_ENCLOSURES)(witness["parts"], "witness.parts")
    check_limit(len(outputs) * parts**goal.dx, MAX_ENCLOSURES, "parts of cells in the witness")
    return cells, outputs, output_range, parts


def certify_error(problem: Problem, f: Network, witness: object, goal: ApproximationGoal) -> Fraction:
    """Return an upper bound on the L^p distance of `f` from the targets, and add the claims it relies on."""
    x = problem.add_inputs(goal.dx)
    y = problem.run_network(f, x)
    cells, outputs, output_range, parts = read_witness(witness, goal)
    for i, (in_cell, output) in enumerate(zip(state_cells(problem, cells, x), outputs, strict=True), 1):
        problem.add_claim(f"cell {i}", in_cell, equate_all(y, output), role="support")
    problem.add_claim(
        "the range", constrain_to_box(x, goal.box), constrain_to_box(y, output_range), role="support"
    )
    problem.figures["cells"] = len(outputs)
    regions = zip(_extend_cell_boxes(cells), outputs, strict=True)
    total = bound_error_integral(
        create_target_enclosure(goal),
        regions,
        goal.p,
        goal.box,
        cells.uncovered_fraction,
        output_range,
        parts,
    )
    return bound_root(total, goal.p)


def state_upper_bound(problem: Problem, witness: object, goal: ApproximationGoal) -> None:
    """State that the problem's network has the minimum width, and is within eps of the targets."""
    f = goal.expect_network(problem)
    problem.require_at_most("width", f.width, goal.minimum_width)
    problem.add_error_bound(certify_error(problem, f, witness, goal), goal.eps)


def list_modulus_windows(alpha: Fraction, dx: int) -> list[Box]:
    """Return boxes in the unit cube, such that any two points within distance `alpha` lie in a common box."""
    step = alpha / 2
    window_count = max(ceil(1 / step) - 2, 1)
    check_limit(
        min(window_count, 2**64) ** dx,
        MAX_ENCLOSURES,
        f"boxes for the modulus of continuity at {abbreviate_rational(alpha)}",
    )
    return list(
        product([(k * step, min((k + 3) * step, Fraction(1))) for k in range(window_count)], repeat=dx)
    )


def list_cell_corners(cells: EncoderCells) -> list[Box]:
    """Return a corner of each cell's box, clipped to the unit cube, as a degenerate box.

    It replaces the paper's point of the cell: it too is within alpha of every point of the cell.
    """
    return [
        tuple((min(max(low, Fraction(0)), Fraction(1)),) * 2 for low, _ in cell_box)
        for cell_box in cells.boxes
    ]


def check_paper_budget(problem: Problem, witness: object, alpha: Fraction, goal: ApproximationGoal) -> None:
    """Add the conditions of Section B.2. Norms are compared by their p-th powers, since 2^(1/p) is
    irrational.
    """
    cells, outputs, output_range, _ = read_witness(witness, goal)
    enclose = create_target_enclosure(goal, almost=False)
    eps, p = goal.eps, goal.p
    gamma_power = eps**p / 2 ** (p + 1)
    modulus_power = Fraction(0)
    ranges = list(output_range)
    for values in map(enclose, list_modulus_windows(alpha, goal.dx)):
        modulus_power = max(modulus_power, bound_distance_power(values, values, p))
        ranges += values
    output_errors = [
        bound_distance_power(enclose(corner), create_point_box(output), p)
        for corner, output in zip(list_cell_corners(cells), outputs, strict=True)
    ]
    problem.add_sufficient_condition(
        "targets and outputs in [0, 1]", all(low >= 0 and high <= 1 for low, high in ranges)
    )
    problem.add_sufficient_condition("omega(alpha) at most eps/2^(1+1/p)", modulus_power <= gamma_power)
    check_diameters(problem, cells.boxes, alpha)
    check_covered_measure(problem, cells, eps**p / (2 * goal.dy))
    problem.add_sufficient_condition(
        "outputs within gamma = eps/2^(1+1/p) of the target", max(output_errors) <= gamma_power
    )
    problem.notes.append(
        f"The cells and the outputs meet Section B.2, with alpha = {abbreviate_rational(alpha)}."
    )


def encode_claims(problem: Problem, goal: ApproximationGoal, budget: str, **others: object) -> None:
    if budget == "cells":
        state_upper_bound(problem, require_witness(problem), goal)
        return
    witness = dict(parse_object(require_witness(problem), "witness", ["alpha"], WITNESS_KEYS))
    alpha = parse_positive(witness.pop("alpha"), "witness.alpha")
    state_upper_bound(problem, witness, goal)
    check_paper_budget(problem, witness, alpha, goal)


def check_hypotheses(box: Box, budget: str, **others: Value) -> None:
    if budget == "paper" and any(low != 0 or high != 1 for low, high in box):
        raise BadInput(
            f'box must be the unit cube when budget is "paper", but its sides are {quote_value(box)}'
        )
    check_goal_parameters(box=box, **others)


def _read_expressions(value: object, location: str) -> tuple[str, ...]:
    return expect_list(parse_string, limit=MAX_DY)([value] if isinstance(value, str) else value, location)


def _choose_default_targets(given: ParameterValues) -> list[str]:
    return [f"x1*x{j % (given['dx'] or 2) + 1}" for j in range(1, (given["dy"] or 1) + 1)]


def choose_default_box(given: ParameterValues) -> list[list[int]]:
    """Return the unit cube of dimension dx or, if that is not given, of the largest index in the targets."""
    indices = [int(j) for text in given["targets"] for j in re.findall(r"\bx([1-9][0-9]{0,5})\b", text)]
    dx = given["dx"] or max(indices, default=1)
    check_limit(dx, MAX_DX, "inputs")
    return [[0, 1]] * dx


PARAMETERS = [
    Parameter("dx", allow_none(expect_integer(1, MAX_DX)), None, "the number of inputs; as the targets need"),
    Parameter(
        "dy", allow_none(expect_integer(1, MAX_DY)), None, "the number of outputs; one for each target"
    ),
    Parameter(
        "targets", _read_expressions, _choose_default_targets, "an expression in x1, x2, ... for each output"
    ),
    Parameter(
        "box",
        read_nondegenerate_box,
        choose_default_box,
        "the domain: [low, high] for each input; the unit cube",
    ),
    Parameter("eps", parse_positive, "1/4", "the error allowed"),
    Parameter("p", expect_integer(1, MAX_P), 2, "the norm; an integer"),
    Parameter(
        "encoder",
        allow_none(expect_choice("paper", "grid")),
        None,
        "paper or grid; the smaller of the two",
        label=True,
    ),
]

STATEMENT = Statement(
    "The upper bound",
    "A ReLU network of width max(dx, dy, 2) has ||f - targets||_p <= eps on the box, for an integer p. With "
    "the paper's budget, its cells and outputs also meet the alpha, beta and gamma of Section B.2.",
    [
        *PARAMETERS,
        Parameter(
            "budget", expect_choice("cells", "paper"), "cells", "sum the error by cells, or as the paper does"
        ),
    ],
    allow_refutation("dense", encode_claims),
    check_hypotheses,
)
