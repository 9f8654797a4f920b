"""The transitive fan-in of variables, constraints and sequents."""

from collections.abc import Container, Iterable, Set

from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import Constraint
from exactnets.trusted.kernel.rules import Sequent


def collect_fanin(circuit: Circuit, roots: Iterable[int], excluded: Container[int] = ()) -> list[int]:
    """Return `roots` and their transitive fan-in, sorted. Traversal does not enter `excluded` variables."""
    visited = set(roots)
    pending = list(visited)
    while pending:
        row = circuit.arguments[pending.pop()].row
        if visited.issuperset(row):  # the fast path for most gates of a dense layer
            continue
        for variable in row:
            if variable not in visited and variable not in excluded:
                visited.add(variable)
                pending.append(variable)
    return sorted(visited)


def collect_variables(*constraint_lists: Iterable[Constraint]) -> set[int]:
    """Return the variables that occur in the constraints, including 0 for a constant term."""
    return {variable for constraints in constraint_lists for row, _ in constraints for variable in row}


def collect_constraint_cone(circuit: Circuit, constraints: Iterable[Constraint]) -> list[int]:
    """Return the sorted variables on which `constraints` depend."""
    return collect_fanin(circuit, collect_variables(constraints))


def collect_sequent_cone(circuit: Circuit, sequent: Sequent) -> list[int]:
    """Return the sorted variables on which the premises and conclusions of `sequent` depend."""
    return collect_fanin(circuit, collect_variables(*sequent))


def split_fanin(circuit: Circuit, roots: Set[int], boundary: Set[int]) -> tuple[list[int], set[int]]:
    """Return the sorted fan-in of `roots` short of `boundary`, and the boundary variables that it reads."""
    interior = collect_fanin(circuit, roots - boundary, boundary)
    operands = {variable for gate in interior for variable in circuit.arguments[gate].row}
    return interior, {*roots, *operands} & boundary
