"""Lemma 20: keep part of a polytope and some points fixed, and send most of the rest to one new point."""

from fractions import Fraction

from exactnets.library.minwidth.definitions import polytopes
from exactnets.library.minwidth.definitions.narrow_networks import format_vector
from exactnets.library.minwidth.definitions.polytopes import contains_point, read_geometry, state_cap_collapse
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.forms import equate_all
from exactnets.trusted.specification.problem import Problem, Value
from exactnets.trusted.specification.side_conditions import (
    SatisfiesConstraints,
    evaluate_network_output,
    make_coordinate_forms,
)
from exactnets.trusted.specification.statement import Statement


def check_hypotheses(**parameters: Value) -> None:
    polytopes.check_hypotheses(**parameters)
    _, _, H, points = read_geometry(parameters)
    for i, v in enumerate(points):
        if not contains_point([H], v):
            raise BadInput(f"points[{i}] must lie in the half-space, but {format_vector(v)} does not")


def encode_claims(problem: Problem, delta: Fraction, **parameters: Value) -> None:
    n, P, H, points = read_geometry(parameters)
    x, y = problem.run_relu_network(n, n, width=n)
    new_point = state_cap_collapse(problem, x, y, P, H, delta)
    for i, v in enumerate(points, 1):
        f_v = evaluate_network_output(problem.network, v)
        problem.add_necessary_condition(
            f"f(v_{i}) = v_{i}",
            SatisfiesConstraints(f_v, equate_all(make_coordinate_forms(n), v)),
            format_vector(f_v),
            v,
        )
    problem.require_distinct("the points and the new point", [*points, new_point])


STATEMENT = Statement(
    "Collapsing a cap",
    "A ReLU network of width n has f(x) = x at the points v_i, and on the part of the polytope P in the "
    "half-space H. It sends the witness's S, a share of at least delta of P \\ H by measure, to the "
    "witness's point, which is neither a v_i nor in that part.",
    [*polytopes.create_parameters(2, lambda n: [[2] * n, [3] + [-1] + [0] * (n - 2)]), polytopes.DELTA],
    encode_claims,
    check_hypotheses,
)
