"""Lemma 5: the encoder, from most of the cube to finitely many codewords."""

from fractions import Fraction

from exactnets.library.minwidth.definitions.cells import (
    MAX_DX,
    check_covered_measure,
    check_diameters,
    choose_default_diameter,
    read_cells,
    require_witness,
    state_cells,
)
from exactnets.library.minwidth.definitions.geometry import create_unit_cube
from exactnets.trusted.base.validators import (
    check_length,
    expect_choice,
    expect_integer,
    parse_object,
    parse_positive,
    parse_vector,
)
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement


def encode_claims(problem: Problem, dx: int, alpha: Fraction, beta: Fraction, encoder: str) -> None:
    x, (y,) = problem.run_relu_network(dx, 1, width=max(dx, 2))
    witness = parse_object(require_witness(problem), "witness", ["cells", "codewords"])
    cells = read_cells(witness["cells"], "witness.cells", create_unit_cube(dx))
    codewords = parse_vector(witness["codewords"], "witness.codewords")
    check_length(codewords, len(cells.boxes), "witness.codewords", "one for each cell")
    for i, (in_cell, c) in enumerate(zip(state_cells(problem, cells, x), codewords, strict=True), 1):
        problem.add_claim(f"cell {i}", in_cell, [y.equals(c)])
    check_diameters(problem, cells.boxes, alpha)
    check_covered_measure(problem, cells, beta)
    problem.require_distinct("the codewords", [(c,) for c in codewords])
    problem.figures["cells"] = len(codewords)


PARAMETERS = [
    Parameter("dx", expect_integer(1, MAX_DX), 2, "the number of inputs"),
    Parameter(
        "alpha",
        parse_positive,
        lambda given: choose_default_diameter(given["dx"]),
        "the largest diameter of a cell",
    ),
    Parameter("beta", parse_positive, "1/10", "the measure that the cells may miss"),
    Parameter(
        "encoder", expect_choice("paper", "grid"), "paper", "the construction: paper or grid", label=True
    ),
]

STATEMENT = Statement(
    "The encoder",
    "The witness's cells T_1, ..., T_k are disjoint subsets of [0, 1]^dx, each of diameter at most alpha, "
    "and together of measure at least 1 - beta. A ReLU network of width max(dx, 2) sends all of T_i to the "
    "witness's codeword c_i, and the codewords are distinct.",
    PARAMETERS,
    encode_claims,
)
