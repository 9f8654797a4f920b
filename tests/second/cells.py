"""An independent enumeration of a network's cells and their simplices, following docs/certificates.md.

A cell is a list of (row, is strict), each for `row . (1, x) >= 0`. Its vertices are found by brute force.
"""

from fractions import Fraction
from itertools import combinations
from math import floor

from flint import fmpq, fmpq_mat

from tests.second.lowering import list_gates


def evaluate_row(row, x):
    return row[0] + sum(c * v for c, v in zip(row[1:], x, strict=True))


def to_flint_matrix(rows):
    return fmpq_mat([[fmpq(*Fraction(c).as_integer_ratio()) for c in row] for row in rows])


def to_fraction(number):
    return Fraction(int(number.p), int(number.q))


def compute_centroid(points):
    return tuple(sum(column) / len(points) for column in zip(*points, strict=True))


def compute_dimension(points):
    return to_flint_matrix([(1, *x) for x in points]).rank() - 1


def find_vertices(cell):
    """Return the sorted vertices of the closure of `cell`, or None if `cell` is empty."""
    found = set()
    for rows in combinations([row for row, _ in cell], len(cell[0][0]) - 1):
        if (square := to_flint_matrix([row[1:] for row in rows])).det() != 0:
            found.add(
                tuple(map(to_fraction, square.solve(to_flint_matrix([[-row[0]] for row in rows])).entries()))
            )
    found = sorted(x for x in found if all(evaluate_row(row, x) >= 0 for row, _ in cell))
    return (
        found
        if found and all(evaluate_row(row, compute_centroid(found)) > 0 for row, strict in cell if strict)
        else None
    )


def _split_cell(cell, z, k):
    return [*cell, ((k - z[0], *(-c for c in z[1:])), True)], [*cell, ((z[0] - k, *z[1:]), False)]


def _enumerate_cells(cell, forms, remaining_gates):
    if not remaining_gates:
        yield cell, forms
        return
    (kind, D, Z), size = remaining_gates[0], len(forms[0])
    z = tuple(sum((c * forms[v][i] for v, c in Z.items()), Fraction(0)) / D for i in range(size))
    values = [evaluate_row(z, x) for x in find_vertices(cell)]
    low, high, k, constant = min(values), max(values), 0, 0
    if kind == "floor":
        k, constant = max(floor(low) + 1, floor((low + high) / 2)), floor(low)
    if kind == "step":
        constant = int(low >= 0)
    is_cut = (
        low < 0 < high
        if kind == "relu"
        else kind != "linear" and all(map(find_vertices, _split_cell(cell, z, k)))
    )
    if is_cut:
        for side in _split_cell(cell, z, k)[:: 1 if [c for c in z if c][-1] > 0 else -1]:
            yield from _enumerate_cells(side, forms, remaining_gates)
    else:
        keeps = kind == "linear" or (kind == "relu" and high > 0)
        yield from _enumerate_cells(
            cell, [*forms, z if keeps else (constant, *[0] * (size - 1))], remaining_gates[1:]
        )


def iter_cells(network, box):
    """Yield each cell of `network` in `box`, in order, with the affine row of each output."""
    d = len(box)
    units = [tuple(Fraction(i == j) for j in range(d + 1)) for i in range(d + 1)]
    cell, forms = [], [units[0]]
    for (low, high), x in zip(box, units[1:], strict=True):
        cell += [((-low, *x[1:]), False), ((high, *(-c for c in x[1:])), False)]
        forms.append(x if low < high else (low, *[0] * d))
    count = len(network.get("layers", [network.get("output")])[-1]["bias"])
    for part, rows in _enumerate_cells(
        cell, forms, list_gates(network, [{i + 1: 1} for i in range(d)], d + 1)
    ):
        yield part, rows[-count:]


def triangulate_face(cell, face):
    if len(face) == 1:
        return [tuple(face)]
    boundary_faces = {tuple(x for x in face if evaluate_row(row, x) == 0) for row, _ in cell}
    facets = [
        on
        for on in boundary_faces
        if on and face[0] not in on and compute_dimension(on) == compute_dimension(face) - 1
    ]
    return sorted((face[0], *base) for facet in facets for base in triangulate_face(cell, facet))
