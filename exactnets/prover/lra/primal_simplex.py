"""Minimization over one polyhedron by the primal simplex method, warm-started from the last basis."""

from exactnets.trusted.kernel.forms import Row, scale_row

from .simplex import FeasibleTableau, eliminate_variable, exchange_basis


def _select_leaving(basis: dict[int, Row], entering: int, direction: int = 1) -> int | None:
    """Run the ratio test: return the basic slack that first reaches 0 as `entering` moves in `direction`.

    Ties are broken by Bland's rule.
    """
    best, best_distance, best_rate = None, 0, 0
    for slack, row in basis.items():
        if direction * row.get(entering, 0) * row[slack] > 0:
            distance, rate = abs(row.get(0, 0)), abs(row[entering])
            if best is None or (distance * best_rate, best) < (best_distance * rate, slack):
                best, best_distance, best_rate = slack, distance, rate
    return best


def _select_entering(objective: Row, objective_key: int) -> int | None:
    """Return a slack whose increase lowers `objective`, or None at the optimum."""
    return max([key for key, m in objective.items() if key < 0 < m and key != objective_key], default=None)


def minimize_row(tableau: FeasibleTableau, row: Row, objective_key: int) -> Row | None:
    """Return the optimal objective row for `row`, or None if `row` is unbounded below.

    In the result, `row` times the entry `objective_key`, plus negative multiples of the inequalities, equals
    the entry 0. `objective_key` must be a negative key that no slack has.
    """
    objective = row | {objective_key: 1}
    for variable, pivot_row in tableau.solved_variables:
        if variable in objective:
            objective = eliminate_variable(objective, pivot_row, variable)
    if max(objective) > 0:
        return None
    for slack, pivot_row in tableau.basis.items():
        if slack in objective:
            objective = eliminate_variable(objective, pivot_row, slack)
    while (entering := _select_entering(objective, objective_key)) is not None:
        if (leaving := _select_leaving(tableau.basis, entering)) is None:
            return None
        objective = eliminate_variable(objective, exchange_basis(tableau.basis, leaving, entering), entering)
    return objective


def is_implied(tableau: FeasibleTableau, slack: int) -> bool:
    """Return whether the other inequalities imply that of `slack`. If so, remove it from `tableau`."""
    basis, _, strict = tableau
    if slack not in basis:
        leaving = _select_leaving(basis, slack, -1)
        if leaving is None or 0 in basis[leaving]:
            return False
        exchange_basis(basis, leaving, slack)
    objective = basis.pop(slack)
    objective = objective if objective[slack] > 0 else scale_row(objective, -1)
    while (entering := _select_entering(objective, slack)) is not None:
        leaving = _select_leaving(basis, entering)
        if leaving is None:
            break
        improved = eliminate_variable(objective, basis[leaving], entering)
        if improved.get(0, 0) < 0:
            break
        exchange_basis(basis, leaving, entering)
        objective = improved
    else:
        if 0 in objective or not strict[~slack] or any(strict[~key] for key in objective if key != slack):
            return True
    basis[slack] = objective
    return False
