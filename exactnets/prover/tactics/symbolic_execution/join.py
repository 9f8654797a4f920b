"""The join of several nodes: one polyhedron with few sides that contains them, and perhaps unreachable
points.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from exactnets.prover.lra.search_tree.node import SearchNode, list_variables
from exactnets.prover.lra.search_tree.slack_table import FIRST_SLACK, SlackTable
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row, scale_row

from .polyhedra import Polyhedron, project_case, project_constraints

MAX_HULL_SIDES = 10  # of a convex hull, which is taken in the plane
MAX_OCTAGON_NAMES = 4  # up to which their sums and differences are bounded too


def _compute_convex_hull(slack_table: SlackTable, a: Polyhedron, b: Polyhedron) -> Polyhedron | None:
    """Return the closure of the points p + q with p in t*a and q in (1 - t)*b; None above two dimensions."""
    variables = sorted({v for row, _ in (*a.constraints, *b.constraints) for v in list_variables(row)})
    if len(variables) > 2:
        return None
    t = max(variables, default=0) + 2 * FIRST_SLACK
    p = {v: t + i for i, v in enumerate(variables, 1)}

    def homogenize_row(row: Row) -> Row:
        return {p.get(v, t): c for v, c in row.items()}

    constraints = [AffineForm({t: 1}) >= 0, AffineForm({t: 1}) <= 1]
    constraints += [
        Constraint(homogenize_row(row), "=" if relation == "=" else ">=") for row, relation in a.constraints
    ]
    constraints += [
        Constraint(row | scale_row(homogenize_row(row), -1), "=" if relation == "=" else ">=")
        for row, relation in b.constraints
    ]
    return project_constraints(slack_table, constraints, {t, *p.values()})


def _generate_directions(live: Sequence[int]) -> Iterator[AffineForm]:
    forms = [AffineForm({name: sign}) for name in live for sign in (1, -1)]
    yield from forms
    if 2 < len(live) <= MAX_OCTAGON_NAMES:
        yield from (a + b for a, b in combinations(forms, 2) if a != -b)


def join_cases(
    slack_table: SlackTable, nodes: Sequence[SearchNode], live: Sequence[int]
) -> Polyhedron | None:
    """Return a polyhedron over the `live` names that contains the `nodes`, of which none is empty."""
    sides = []
    for form in _generate_directions(live):
        minima = [minimum for node in nodes if (minimum := node.compute_minimum(form.row)) is not None]
        sides += [form >= min(minima)] if len(minima) == len(nodes) else []
    hull = project_case(nodes[0], live) if len(live) <= 2 else None
    for node in nodes[1:]:
        hull = hull and (state := project_case(node, live)) and _compute_convex_hull(slack_table, hull, state)
    if hull is not None:
        simplest = sorted(hull.constraints, key=lambda c: (c.relation != "=", max(map(abs, c.row.values()))))
        sides += simplest[:MAX_HULL_SIDES]
    return project_constraints(slack_table, sides)
