"""The L^p distance of a recurrent ReLU network from a target over a sequence (Section F.3.2).

The network is split at its one recurrent cell. The layers before that cell give a constant drive on each cell
of the encoder. So each word of encoder cells determines one state, which is computed here exactly. The layers
after the recurrent cell map that state to an output, as a lookup table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import product

from exactnets.trusted.analysis.sequences import expand_sequence_target
from exactnets.trusted.analysis.targets import Target
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.validators import (
    Box,
    Vector,
    check_length,
    expect_integer,
    expect_list,
    parse_matrix,
    parse_object,
)
from exactnets.trusted.base.validators import parse_box as read_box
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import constrain_to_box, equate_all
from exactnets.trusted.networks.activation import RELU
from exactnets.trusted.networks.recurrent import BidirectionalCell, RecurrentCell, RecurrentNetwork
from exactnets.trusted.specification.problem import Problem, make_indexed_names

from .approximation_goal import ApproximationGoal
from .cells import EncoderCells, read_cells, state_cells
from .lp_error import bound_error_integral, bound_root, compute_volume
from .recurrence import check_no_recurrent_weights, find_recurrent_cell

MAX_ENTRIES = 100_000  # of the table: one for each token and each word that its output can depend on
MAX_PARTS = 2_000_000  # boxes on which one token's targets are enclosed
MAX_TARGET_VARIABLES = (
    2_000_000  # T^2 * dx * dy, since each output of each token may read every input of every token
)
WITNESS_KEYS = ("cells", "drives", "outputs", "range", "parts")


@dataclass(frozen=True)
class TokenTargets:
    """The targets at one token, which may depend only on the first `visible_token_count` tokens."""

    targets: Sequence[Target]
    visible_token_count: int
    future_box: Box  # the domain of the remaining tokens

    def enclose_targets(self, box: Box) -> Box:
        """Return an enclosure of each target, valid almost everywhere with the visible tokens in `box`."""
        return tuple(
            [target.compute_bounds(box + self.future_box, almost_everywhere=True) for target in self.targets]
        )


@lru_cache(maxsize=1)  # one check calls this several times with the same goal
def read_token_targets(goal: ApproximationGoal) -> tuple[TokenTargets, ...]:
    """Return the targets at each token.

    Raise BadInput if one is unbounded or, in an RNN, reads a later token.
    """
    box, T = goal.box, goal.T
    check_limit(T * T * goal.dx * goal.dy, MAX_TARGET_VARIABLES, "T^2 * dx * dy")
    targets_by_output = [
        expand_sequence_target(text, goal.dx, T, f"target {j}") for j, text in enumerate(goal.targets, 1)
    ]
    tokens = []
    for t, targets in enumerate(zip(*targets_by_output, strict=True), 1):
        visible_count = t if goal.kind == "rnn" else T
        for target in targets:
            if target.reads and target.reads[-1] >= visible_count * goal.dx:
                raise BadInput(
                    f"{target.location} looks ahead to {target.names[target.reads[-1]]}, but an RNN's output "
                    "cannot depend on a later token; use a bidirectional network: the kind brnn, or theorem26"
                )
            target.compute_bounds(box * T)  # raises unless the target is defined and bounded
        tokens.append(TokenTargets(targets, visible_count, box * (T - visible_count)))
    return tuple(tokens)


def enumerate_word_boxes(token: TokenTargets, cells: EncoderCells) -> Iterator[Box]:
    """Return a bounding box for each word of cells that `token` can depend on, in lexicographic order."""
    return (sum(word, ()) for word in product(cells.boxes, repeat=token.visible_token_count))


def enumerate_states(
    cell: RecurrentCell | BidirectionalCell, drives: Sequence[Vector], word_length: int, t: int
) -> Iterator[Vector]:
    """Yield the state of `cell` at token `t` for each word of `word_length` drives in lexicographic order."""
    circuit = Circuit()
    drive_variables = [[circuit.add_input() for _ in drives[0]] for _ in range(word_length)]
    state = cell.add_states(circuit, RELU, drive_variables)[t - 1]
    for word in product(drives, repeat=word_length):
        values = circuit.evaluate_variables([entry for drive in word for entry in drive])
        yield tuple(h.evaluate_at(values) for h in state)


def bound_token_error(
    token: TokenTargets, cells: EncoderCells, outputs: Sequence[Vector], output_range: Box, p: int, parts: int
) -> Fraction:
    """Bound the integral, over all sequences, of the p-th powers of the errors at `token`."""
    word_length = token.visible_token_count
    covered_fraction = 1 - min(max(cells.uncovered_fraction, Fraction(0)), Fraction(1))
    uncovered_fraction = 1 - covered_fraction**word_length
    regions = zip(enumerate_word_boxes(token, cells), outputs, strict=True)
    domain = cells.domain * word_length
    integral = bound_error_integral(
        token.enclose_targets, regions, p, domain, uncovered_fraction, output_range, parts
    )
    return integral * compute_volume(token.future_box)


def certify_sequence_error(
    problem: Problem, network: RecurrentNetwork, witness: object, goal: ApproximationGoal
) -> Fraction:
    """Return an upper bound on the L^p distance of `network` from the targets, and add the claims it relies
    on.
    """
    witness = parse_object(witness, "witness", WITNESS_KEYS)
    tokens = read_token_targets(goal)

    # Lower the encoder x -> drive and the decoder h -> y separately. The recurrent cell lies between them.
    index = find_recurrent_cell(network)
    recurrent_cell = network.cells[index]
    x = problem.add_inputs(goal.dx)
    check_no_recurrent_weights(problem, "only one cell with recurrent weights", network, index + 1)
    (encoder,) = network.unroll_cells(problem.circuit, [x], stop=index)
    h = [problem.add_input(name) for name in make_indexed_names("h", recurrent_cell.size)]
    (decoder,) = network.unroll_cells(problem.circuit, [h], index + 1)
    y = list(
        map(problem.name_variable, make_indexed_names("y", network.outputs), decoder.outputs, strict=True)
    )
    drive = [problem.define_variable(f"drive{j}", z) for j, z in enumerate(encoder.outputs, 1)]
    problem.runs += [decoder, encoder._replace(outputs=drive)]

    # The drive is constant on each cell, and the output lies in the range for every state.
    cells = read_cells(witness["cells"], "witness.cells", goal.box)
    drives = parse_matrix(witness["drives"], "witness.drives")
    check_length(drives, len(cells.boxes), "witness.drives", "one for each cell")
    check_length(drives[0], len(drive), "witness.drives[0]", "one for each neuron of the recurrent cell")
    for i, (in_cell, cell_drive) in enumerate(zip(state_cells(problem, cells, x), drives, strict=True), 1):
        problem.add_claim(f"cell {i}", in_cell, equate_all(drive, cell_drive), role="support")
    output_range = read_box(witness["range"], "witness.range")
    check_length(output_range, len(y), "witness.range", "one for each target")
    problem.add_claim("the range", [], constrain_to_box(y, output_range), role="support")

    # The state of each word maps to that word's entry in the table.
    entry_count = sum(len(drives) ** token.visible_token_count for token in tokens)
    check_limit(entry_count, MAX_ENTRIES, "entries in the table")
    tables = expect_list(parse_matrix)(witness["outputs"], "witness.outputs")
    part_counts = expect_list(expect_integer(1, MAX_PARTS))(witness["parts"], "witness.parts")
    check_length(tables, len(tokens), "witness.outputs", "one for each token")
    check_length(part_counts, len(tokens), "witness.parts", "one for each token")
    integral = Fraction(0)
    for t, (token, outputs, parts) in enumerate(zip(tokens, tables, part_counts, strict=True), 1):
        word_length = token.visible_token_count
        check_length(outputs, len(drives) ** word_length, f"witness.outputs[{t - 1}]", "one for each word")
        check_length(outputs[0], len(y), f"witness.outputs[{t - 1}][0]", "one for each target")
        check_limit(
            len(outputs) * parts ** (word_length * goal.dx), MAX_PARTS, f"parts of words at token {t}"
        )
        states = enumerate_states(recurrent_cell, drives, word_length, t)
        for i, (state, output) in enumerate(zip(states, outputs, strict=True), 1):
            problem.add_claim(
                f"token {t}, word {i}", equate_all(h, state), equate_all(y, output), role="support"
            )
        integral += bound_token_error(token, cells, outputs, output_range, goal.p, parts)
    problem.figures.update(cells=len(drives), entries=entry_count)
    return bound_root(integral, goal.p)
