"""The incremental simplex method of Dutertre and de Moura, on integer rows with exact values.

Only bounds change when the search backtracks. A slack variable enters the tableau when it gets a bound, and
leaves it when it is basic and has none, so atoms that the search does not assert cost no pivoting.
"""

from dataclasses import dataclass

from flint import fmpq

from exactnets.prover.lra.simplex import eliminate_variable
from exactnets.prover.nra.polynomials import ZERO
from exactnets.trusted.kernel.forms import Row

INITIAL_MARGIN = fmpq(1, 2**10)
GREEDY_PIVOTS = 40  # in one check; later pivots follow Bland's rule, which cannot cycle


@dataclass(frozen=True, slots=True)
class VariableBound:
    """A bound on variable v: `v >= value` for the `side` v, and `-v >= value` for the `side` -v.

    The `tag` identifies the bound to the caller.
    """

    side: int
    value: fmpq
    is_strict: bool
    tag: int


type BoundConflict = list[tuple[VariableBound, int]]  # bounds with their Farkas multipliers


class BoundedSimplex:
    """Variables are numbered from 1. `values` satisfy every row, and the bounds of each nonbasic variable.

    A strict bound is met with a positive margin, which shrinks whenever it alone causes a conflict.
    """

    def __init__(self) -> None:
        self.values: dict[int, fmpq] = {}  # of the variables in the tableau
        self.definitions: dict[int, Row] = {}  # of the slack variables
        self.bounds: dict[int, VariableBound] = {}  # by side
        self.operation_count = 0  # updated values and coefficients
        self._variable_count = 0
        self._rows: dict[int, Row] = {}  # by basic variable; each row equals 0
        self._limits: dict[int, fmpq] = {}  # by side: the variable's extreme value, with the margin
        self._margin = INITIAL_MARGIN
        self._trail: list[tuple[int, int, VariableBound | None]] = []  # timestamp, side, previous bound
        self._unchecked: set[int] = set()
        self._released: set[int] = set()

    def add_variable(self, value: fmpq) -> int:
        self._variable_count += 1
        self.values[self._variable_count] = value
        return self._variable_count

    def add_slack(self, definition: Row) -> int:
        self._variable_count += 1
        self.definitions[self._variable_count] = definition
        return self._variable_count

    def get_value(self, variable: int) -> fmpq:
        values = self.values
        if variable in values:
            return values[variable]
        total = ZERO
        for other, c in self.definitions[variable].items():
            total += values[other] * c
        return total

    def list_tight_bounds(self) -> list[VariableBound]:
        return [bound for side, bound in self.bounds.items() if self.values[abs(side)] == self._limits[side]]

    def _store_bound(self, bound: VariableBound) -> None:
        limit = bound.value + self._margin if bound.is_strict else bound.value
        self.bounds[bound.side], self._limits[bound.side] = bound, limit if bound.side > 0 else -limit

    def _shrink_margin(self) -> None:
        self._margin *= self._margin
        for bound in list(self.bounds.values()):
            self._store_bound(bound)

    def assert_bound(self, bound: VariableBound, timestamp: int) -> None:
        """Replace the bound on its side by a tighter one that does not contradict the opposite bound."""
        side = bound.side
        self._trail.append((timestamp, side, self.bounds.get(side)))
        self._store_bound(bound)
        variable = abs(side)
        while -side in self._limits and self._limits[variable] > self._limits[-variable]:
            self._shrink_margin()
        self._unchecked.add(variable)

    def retract_bounds(self, timestamp: int) -> None:
        """Undo the assertions at `timestamp` and later."""
        while self._trail and self._trail[-1][0] >= timestamp:
            _, side, previous = self._trail.pop()
            if previous is not None:
                self._store_bound(previous)
            else:
                del self.bounds[side], self._limits[side]
                self._released.add(abs(side))

    def _find_violated_side(self, variable: int) -> int:
        """Return the side of `variable` whose limit its value violates, or 0."""
        value, limits = self.values[variable], self._limits
        if variable in limits and value < limits[variable]:
            return variable
        return -variable if -variable in limits and value > limits[-variable] else 0

    def _add_row(self, slack: int) -> None:
        self.values[slack] = self.get_value(slack)
        row = self.definitions[slack] | {slack: -1}
        for variable in self.definitions[slack]:
            if variable in self._rows:
                row = eliminate_variable(row, self._rows[variable], variable)
                self.operation_count += len(row)
        self._rows[slack] = row

    def _move_nonbasic(self, variable: int, change: fmpq) -> None:
        values = self.values
        values[variable] += change
        for basic, row in self._rows.items():
            if variable in row:
                values[basic] -= change * row[variable] / row[basic]
                self._unchecked.add(basic)
                self.operation_count += 8

    def _pivot_tableau(self, leaving: int, entering: int) -> None:
        rows, pivot_row = self._rows, self._rows.pop(leaving)
        for basic, row in rows.items():
            if entering in row:
                rows[basic] = row = eliminate_variable(row, pivot_row, entering)
                self.operation_count += (len(row) + len(pivot_row)) * (1 + row[basic].bit_length() // 128)
        rows[entering] = pivot_row
        self._unchecked.add(entering)
        self._released.add(entering)

    def _update_tableau(self) -> None:
        """Drop the rows that no bound needs, add those that one does, and move nonbasic values into range."""
        bounds = self.bounds
        for variable in self._released & self._rows.keys():
            if variable in self.definitions and variable not in bounds and -variable not in bounds:
                del self._rows[variable], self.values[variable]
        self._released.clear()
        self._unchecked = {v for v in self._unchecked if v in bounds or -v in bounds}
        new_slacks = []
        for variable in sorted(self._unchecked - self._rows.keys()):
            if variable not in self.values:
                new_slacks.append(variable)
                continue
            self._unchecked.remove(variable)
            if side := self._find_violated_side(variable):
                self._move_nonbasic(variable, self._limits[side] - self.values[variable])
        for slack in new_slacks:
            self._add_row(slack)

    def find_conflict(self) -> BoundConflict | None:
        """Move `values` inside all the bounds, or else return bounds that contradict each other."""
        self._update_tableau()
        values, limits, pivot_count = self.values, self._limits, 0
        while self._unchecked:
            basic = min(self._unchecked)
            if basic not in self._rows or not (violated := self._find_violated_side(basic)):
                self._unchecked.remove(basic)
                continue
            row = self._rows[basic]
            sign = 1 if (row[basic] > 0) == (violated > 0) else -1
            sides = [v if sign * c > 0 else -v for v, c in row.items()]
            movable = [
                abs(side)
                for side in sides
                if side != violated and (side not in limits or values[abs(side)] != limits[side])
            ]
            self.operation_count += 4 * len(row)
            if not movable:
                conflict = [(self.bounds[side], abs(row[abs(side)])) for side in sides]
                excess = sum([bound.value * multiplier for bound, multiplier in conflict], ZERO)
                if excess > 0 or (not excess and any(bound.is_strict for bound, _ in conflict)):
                    return conflict
                self._shrink_margin()
                continue
            if (pivot_count := pivot_count + 1) > GREEDY_PIVOTS:
                entering = min(movable)
            else:
                entering = min(movable, key=lambda v: ((v in limits) + (-v in limits), -v))
            self._move_nonbasic(entering, (values[basic] - limits[violated]) * row[basic] / row[entering])
            self._pivot_tableau(basic, entering)
        return None
