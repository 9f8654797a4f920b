"""Integer expressions to branch on, where branching on single variables may never end.

If equations have no integer solution, some integer combination of the variables is fixed by them at a
fraction. The Hermite normal form finds it, as in Dillig, Dillig and Aiken's "Cuts from proofs".
"""

from collections.abc import Container, Iterable

from flint import fmpq_mat, fmpz_mat

from exactnets.prover.lra.simplex import eliminate_variable
from exactnets.trusted.kernel.forms import Row


def _project_to_integers(rows: Iterable[Row], integers: Container[int]) -> list[Row]:
    """Return a basis of the combinations of `rows` that read only `integers`."""
    pivots: dict[int, Row] = {}
    for row in sorted(rows, key=len):
        for variable, pivot_row in pivots.items():
            if variable in row:
                row = eliminate_variable(row, pivot_row, variable)
        if row:
            pivots[max(row, key=lambda v: (v not in integers, v))] = row
    return [row for variable, row in pivots.items() if variable in integers]


def list_fixed_integer_rows(rows: Iterable[Row], integers: Container[int]) -> list[Row]:
    """Return a reduced lattice basis of the integer rows over `integers` in the span of `rows`."""
    if not (basis := _project_to_integers(rows, integers)):
        return []
    variables = sorted({variable for row in basis for variable in row})
    matrix = fmpz_mat([[row.get(variable, 0) for variable in variables] for row in basis])
    hermite = fmpz_mat(matrix.transpose().hnf().tolist()[: len(basis)]).transpose()
    saturated, _ = fmpq_mat(hermite).solve(fmpq_mat(matrix)).numer_denom()
    return [
        {variable: int(c) for variable, c in zip(variables, entries, strict=True) if c}
        for entries in saturated.lll().tolist()
    ]
