"""Substitution of the activation in a network with one recurrent cell (Section F.4).

Before and after that cell, Lemma 23's network replaces each ReLU. The recurrent cell applies its activation
only once per token, so it uses phi(n * z) / (slope * n), or Leaky-ReLU itself, which equals ReLU where z >=
0.
"""

from collections.abc import Sequence
from fractions import Fraction

from exactnets.trusted.analysis.activations import get_asymptotic_slope
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.kernel.forms import ZERO, AffineForm
from exactnets.trusted.networks.activation import Activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.recurrent import BidirectionalCell, RecurrentCell, RecurrentNetwork
from exactnets.trusted.specification.side_conditions import make_coordinate_forms

from .geometry import create_identity, create_point_box
from .recurrence import find_recurrent_cell
from .substitution import SubstitutionBounds, bound_substitution_error, substitute_activation


def _split_at_recurrent_cell(
    original: RecurrentNetwork,
) -> tuple[DenseNetwork, RecurrentCell | BidirectionalCell, DenseNetwork]:
    """Return the encoder from a token to the recurrent cell's drive, that cell, and the decoder after it."""
    index = find_recurrent_cell(original)
    for k, cell in enumerate(original.cells):
        if k != index and (isinstance(cell, BidirectionalCell) or cell.has_recurrence):
            raise BadInput(
                "the ReLU original may have only one cell with recurrent weights or two directions, "
                f"but cells[{k}] is another"
            )
    drives = [cell.drive for cell in original.cells]
    return (
        DenseNetwork(drives[: index + 1]),
        original.cells[index],
        DenseNetwork([*drives[index + 1 :], original.output]),
    )


def _get_cell_scale(phi: Activation, n: int) -> int:
    """Return the n of h_n in the recurrent cell, where Leaky-ReLU cannot be iterated."""
    return 1 if phi.name == "leaky_relu" else n


def substitute_recurrent_activation(original: RecurrentNetwork, phi: Activation, n: int) -> RecurrentNetwork:
    """Return the ReLU network `original`, with the activation `phi` substituted for ReLU.

    The new recurrent cell stores slope * scale times the original state, and the next layer divides by that.
    """
    encoder, cell, decoder = _split_at_recurrent_cell(original)
    *encoder_layers, drive = substitute_activation(encoder, phi, n).layers
    decoder_layers = list(substitute_activation(decoder, phi, n).layers)
    scale, size = _get_cell_scale(phi, n), cell.size

    def rescale_cell(direction: RecurrentCell, drive_rows: Sequence[AffineForm]) -> RecurrentCell:
        recurrent = direction.recurrent
        if recurrent is not None:
            recurrent = recurrent._replace(
                rows=tuple(row / get_asymptotic_slope(phi) for row in recurrent.rows)
            )
        return RecurrentCell(AffineMap(drive.inputs, tuple(row * scale for row in drive_rows)), recurrent)

    if isinstance(cell, BidirectionalCell):
        cell = cell._replace(
            forward=rescale_cell(cell.forward, drive.rows[:size]),
            backward=rescale_cell(cell.backward, drive.rows[size:]),
        )
    else:
        cell = rescale_cell(cell, drive.rows)
    original_state = [h / (get_asymptotic_slope(phi) * scale) for h in make_coordinate_forms(size)]
    decoder_layers[0] = AffineMap(size, tuple(decoder_layers[0].apply_to_forms(original_state)))
    output = decoder_layers.pop()
    return RecurrentNetwork(
        original.kind,
        [*map(RecurrentCell, encoder_layers), cell, *map(RecurrentCell, decoder_layers)],
        output,
        phi,
    )


def _bound_state_error(
    cell: RecurrentCell, phi: Activation, scale: int, drive_errors: Vector, drive_box: Box, T: int
) -> SubstitutionBounds:
    """Return bounds on the state of `cell` that hold at each of `T` tokens.

    One step of the recurrence is a dense network of the previous state h and the drive z.
    """
    size = cell.size
    variables = make_coordinate_forms(2 * size)
    h, z = variables[:size], variables[size:]
    feedback = [ZERO] * size if cell.recurrent is None else cell.recurrent.apply_to_forms(h)
    arguments = tuple(a + b for a, b in zip(feedback, z, strict=True))
    step = DenseNetwork([AffineMap(2 * size, arguments), create_identity(size)])

    zeros = (Fraction(0),) * size
    history = [SubstitutionBounds(zeros, create_point_box(zeros))]
    for _ in range(T):
        errors, box = history[-1]
        history.append(bound_substitution_error(step, phi, scale, box + drive_box, errors + drive_errors))
    errors_by_neuron = zip(*[bounds.errors for bounds in history], strict=True)
    sides_by_neuron = zip(*[bounds.box for bounds in history], strict=True)
    return SubstitutionBounds(
        tuple(map(max, errors_by_neuron)),
        tuple((min(low for low, _ in sides), max(high for _, high in sides)) for sides in sides_by_neuron),
    )


def bound_recurrent_substitution_error(
    original: RecurrentNetwork, phi: Activation, n: int, box: Box, T: int
) -> Vector:
    """Bound each output's distance between `original` and its substitution, on `T` tokens in `box`."""
    encoder, cell, decoder = _split_at_recurrent_cell(original)
    errors, drive_box = bound_substitution_error(encoder, phi, n, box)
    scale, size = _get_cell_scale(phi, n), cell.size
    if isinstance(cell, RecurrentCell):
        state = _bound_state_error(cell, phi, scale, errors, drive_box, T)
    else:
        forward = _bound_state_error(cell.forward, phi, scale, errors[:size], drive_box[:size], T)
        backward = _bound_state_error(cell.backward, phi, scale, errors[size:], drive_box[size:], T)
        backward_rows = cell.B.apply_to_forms(make_coordinate_forms(2 * size)[size:])
        rows = tuple(a + b for a, b in zip(cell.A.rows, backward_rows, strict=True))
        combination = DenseNetwork([AffineMap(2 * size, rows)])  # A * forward + B * backward
        state = bound_substitution_error(
            combination, phi, n, forward.box + backward.box, forward.errors + backward.errors
        )
    return bound_substitution_error(decoder, phi, n, state.box, state.errors).errors
