"""Polyhedra in a canonical form, so that equal ones compare equal, and their projections."""

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from math import gcd

from exactnets.prover.lra.primal_simplex import is_implied, minimize_row
from exactnets.prover.lra.search_tree.node import SearchNode, list_variables
from exactnets.prover.lra.search_tree.slack_table import SlackTable
from exactnets.prover.lra.simplex import (
    FeasibleTableau,
    Infeasible,
    eliminate_variable,
    pivot_rows,
    solve_constraints,
    strip_derivation,
)
from exactnets.prover.lra.tracked_rows import GOAL_KEY, substitute_equalities
from exactnets.trusted.kernel.forms import Constraint, Row, make_primitive, scale_row

MAX_PAIRS = 100  # of inequalities that are combined to remove one name

type Direction = tuple[tuple[int, int], ...]  # a row with no constant and no common factor, sorted
type Offset = tuple[Fraction, bool]  # the constant, and whether the bound may be reached: less is tighter


def split_row(row: Row) -> tuple[Direction, Fraction]:
    terms = sorted([term for term in row.items() if term[0]])
    divisor = gcd(*[c for _, c in terms])
    direction = tuple(terms if divisor == 1 else [(v, c // divisor) for v, c in terms])
    return direction, Fraction(row.get(0, 0), divisor)


def build_row(direction: Direction, offset: Fraction) -> Row:
    numerator, denominator = offset.as_integer_ratio()
    row = {v: c * denominator for v, c in direction}
    return row | {0: numerator} if numerator else row


def _negate_direction(direction: Direction) -> Direction:
    return tuple([(v, -c) for v, c in direction])


def _build_inequalities(sides: dict[Direction, Offset]) -> list[Constraint]:
    return [
        Constraint(build_row(d, offset), ">=" if closed else ">") for d, (offset, closed) in sides.items()
    ]


class Polyhedron:
    """A non-empty polyhedron. Each equality is keyed by a pivot that occurs nowhere else, and no side is
    redundant.
    """

    def __init__(self, equalities: dict[int, Row], sides: dict[Direction, Offset]) -> None:
        self.equalities, self.sides = equalities, sides
        self.hyperplanes = dict(
            split_row(row if row[v] > 0 else scale_row(row, -1)) for v, row in equalities.items()
        )

    @cached_property
    def inequalities(self) -> list[Constraint]:
        return _build_inequalities(self.sides)

    @cached_property
    def constraints(self) -> list[Constraint]:
        equalities = [Constraint(build_row(*hyperplane), "=") for hyperplane in self.hyperplanes.items()]
        return equalities + self.inequalities

    @cached_property
    def _vertex(self) -> FeasibleTableau | Infeasible:
        return solve_constraints(self.inequalities)

    def implies_constraint(self, constraint: Constraint) -> bool:
        """Return whether `constraint` is implied. A strict one that touches the closure may be missed."""
        row = substitute_equalities(constraint.row.copy(), self.equalities)
        strict = constraint.relation == ">"
        if constraint.relation == "=":
            return not row
        if not any(row):
            return bool(row.get(0, 0) > 0 or not (row or strict))
        direction, offset = split_row(row)
        if direction in self.sides and self.sides[direction] <= (offset, not strict):
            return True
        if isinstance(self._vertex, Infeasible):
            return False
        objective_key = ~len(self.sides)
        minimum = minimize_row(self._vertex, row, objective_key)
        if minimum is None or minimum.get(0, 0) < 0:
            return False
        return (
            0 in minimum
            or not strict
            or any(self.inequalities[~key][1] == ">" for key in minimum if key > objective_key)
        )


def _keep_tightest(inequalities: Iterable[Constraint]) -> dict[Direction, Offset] | None:
    """Return the tightest offset in each direction, or None if a constant inequality is false."""
    sides: dict[Direction, Offset] = {}
    for row, relation in inequalities:
        if any(row):
            direction, constant = split_row(row)
            offset = constant, relation != ">"
            if direction not in sides or offset < sides[direction]:
                sides[direction] = offset
        elif row.get(0, 0) < 0 or (not row and relation == ">"):
            return None
    return sides


def _remove_redundant(
    slack_table: SlackTable, inequalities: Iterable[Constraint]
) -> dict[Direction, Offset] | None:
    """Return the irredundant sides and all bounds of integers, or None if they are infeasible."""
    sides = _keep_tightest(inequalities)
    if sides is None or not (coupled_names := {v for d in sides if len(d) > 1 for v, _ in d}):
        return sides
    directions = sorted([d for d in sides if d[0][0] in coupled_names], key=len, reverse=True)
    coupled = _build_inequalities({d: sides[d] for d in directions})
    slack_table.work += len(coupled) * (2 + len(coupled_names))
    if isinstance(tableau := solve_constraints(coupled), Infeasible):
        return None
    for i, direction in enumerate(directions):
        if (len(direction) > 1 or not slack_table.is_integer(direction[0][0])) and is_implied(tableau, ~i):
            del sides[direction]
    return sides


def _eliminate_name(inequalities: list[Constraint], name: int) -> list[Constraint] | None:
    """Eliminate `name` by Fourier-Motzkin; None if that needs more than `MAX_PAIRS` combinations."""
    lower_bounds = [c for c in inequalities if c.row.get(name, 0) > 0]
    upper_bounds = [c for c in inequalities if c.row.get(name, 0) < 0]
    if len(lower_bounds) * len(upper_bounds) > MAX_PAIRS:
        return None
    pairs = [
        Constraint(eliminate_variable(a.row, b.row, name), ">" if ">" in (a.relation, b.relation) else ">=")
        for a in lower_bounds
        for b in upper_bounds
    ]
    return [c for c in inequalities if name not in c.row] + pairs


def project_constraints(
    slack_table: SlackTable, constraints: Sequence[Constraint], dead: Collection[int] = ()
) -> Polyhedron | None:
    """Project the `dead` names out of `constraints`; None if that is too costly or the result is empty."""
    slack_table.work += 4 + len(constraints)
    equalities: dict[int, Row] = {}
    for row, relation in constraints:
        if relation == "=" and (row := substitute_equalities(row.copy(), equalities)):
            if not any(row):
                return None
            name = slack_table.select_pivot(
                row, [v for v in list_variables(row) if v in dead] or list_variables(row)
            )
            pivot_rows(equalities, row, name)
            equalities[name] = row
    inequalities = [
        Constraint(substitute_equalities(row.copy(), equalities), kind)
        for row, kind in constraints
        if kind != "="
    ]
    equalities = {v: row for v, row in equalities.items() if v not in dead}
    sides = _remove_redundant(slack_table, inequalities)
    while sides is not None and (remaining := [v for d in sides for v, _ in d if v in dead]):
        eliminated = _eliminate_name(_build_inequalities(sides), min(remaining, key=remaining.count))
        sides = None if eliminated is None else _remove_redundant(slack_table, eliminated)
    if sides is None:
        return None
    polyhedron = Polyhedron(equalities, sides)
    for direction, (offset, _) in sides.items():
        if (opposite := sides.get(_negate_direction(direction))) is not None and offset + opposite[0] <= 0:
            implicit_equality = Constraint(build_row(direction, offset), "=")
            return project_constraints(slack_table, [*polyhedron.constraints, implicit_equality])
    return polyhedron


def project_case(node: SearchNode, live: Sequence[int]) -> Polyhedron | None:
    """Project `node` onto the `live` names and the free integers that its constraints connect to them."""
    node.solve_tableau()
    definitions = []
    for name in live:
        if name in node.pivots:
            goal = node.reduce_goal({name: 1})
            definitions.append(
                Constraint(make_primitive(strip_derivation(goal) | {name: -goal[GOAL_KEY]}), "=")
            )
    connected = {*live, *[v for row, _ in definitions for v in list_variables(row)]}
    unvisited, bounds = node.general_bounds, []
    while adjacent := [bound for bound in unvisited if not connected.isdisjoint(bound.row)]:
        unvisited = [bound for bound in unvisited if connected.isdisjoint(bound.row)]
        bounds += adjacent
        connected.update([v for row, _ in adjacent for v in list_variables(row)])
    bounds += [bound for side, bound in node.box.items() if abs(side) in connected]
    dead = {v for v in connected if not node.slack_table.is_integer(v)}.difference(live)
    sides = [Constraint(strip_derivation(row), ">" if strict else ">=") for row, strict in bounds]
    polyhedron = project_constraints(node.slack_table, definitions + sides, dead)
    return polyhedron and _restrict_to_connected(polyhedron, live)


def _restrict_to_connected(polyhedron: Polyhedron, live: Sequence[int]) -> Polyhedron:
    """Return `polyhedron` without the integers that no chain of constraints connects to a `live` name."""
    connected = set(live)
    links = [{v for v, _ in d} for d in (*polyhedron.hyperplanes, *polyhedron.sides) if len(d) > 1]
    while adjacent := [link for link in links if not link <= connected and not link.isdisjoint(connected)]:
        connected.update(*adjacent)
    sides = {d: offset for d, offset in polyhedron.sides.items() if d[0][0] in connected}
    equalities = {v: row for v, row in polyhedron.equalities.items() if v in connected}
    is_unchanged = len(sides) == len(polyhedron.sides) and len(equalities) == len(polyhedron.equalities)
    return polyhedron if is_unchanged else Polyhedron(equalities, sides)
