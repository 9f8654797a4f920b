"""Section F: project onto the cube, and then give each block a layer with its neuron and a copy of the state.

The proof has one fact for each block, which bounds the state and says that it is equal in both networks.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.builders.lowering import lower_to_new_circuit
from exactnets.library.entry import LibraryEntry
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint
from exactnets.prover.strategy import GoalSearch
from exactnets.trusted.kernel.forms import ONE, AffineForm, Constraint, constrain_to_box, equate_all
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.network import NetworkTrace
from exactnets.trusted.networks.residual import ResidualBlock, ResidualNetwork

from .ranges import Range, compute_form_range, create_range_constraints, propagate_ranges

ERRATA = [
    "The paper claims equality everywhere. It holds on the cube [-N, N]^d, and everywhere only if the ResNet "
    "vanishes outside the cube.",
    "The offsets must be updated from layer to layer, as a <- a - b. Any lower bound serves for b.",
]

# If bounds do not show that a shallow ResNet vanishes, each half-space is searched for SEARCH_BUDGET steps.
MAX_SEARCHED_BLOCKS = 24
SEARCH_BUDGET = 5000


class BlockState(NamedTuple):
    """The ResNet's state after a block, as forms in either network, and the gates that compute it."""

    state: list[AffineForm]
    gates: Hint


def append_cube_projection(net: DenseBuilder, N: Fraction) -> BlockState:
    """Append equation (6): two layers that project the input onto the cube [-N, N]^d."""
    upper_slacks = net.layer(*[N - x for x in net.x])
    shifted = net.layer(*[2 * N - slack for slack in upper_slacks])
    return BlockState([neuron - N for neuron in shifted], list(zip(upper_slacks, shifted, strict=True)))


def append_block_layer(
    net: DenseBuilder, state: Sequence[AffineForm], block: ResidualBlock, box: Sequence[Range]
) -> BlockState:
    """Append the layer for `block`. By equation (5), it copies `state` minus the lower bounds of `box`."""
    lows = [low for low, _ in box if low is not None]  # on the cube, every bound is finite
    shifted = [coordinate - low for coordinate, low in zip(state, lows, strict=True)]
    neuron, *copies = net.layer(block.z.substitute_forms([ONE, *state]), *shifted)
    next_state = [copy + low + neuron * v for copy, low, v in zip(copies, lows, block.v, strict=True)]
    return BlockState(next_state, [copies, neuron])


def _list_outer_half_spaces(d: int, N: Fraction) -> list[list[Range]]:
    """Return the 2d half-spaces outside the cube, in the order of the statement's claims."""
    ends: list[Range] = [(None, -N), (N, None)]
    return [[side if j == i else (None, None) for j in range(d)] for i in range(d) for side in ends]


def _is_output_zero(R: ResidualNetwork, box: Sequence[Range]) -> bool:
    return all(end == 0 for row in R.output.rows for end in compute_form_range(row, box))


def _prove_output_zero(R: ResidualNetwork, half_space: Sequence[Range]) -> bool:
    """Return whether a bounded search proves that `R` is 0 on `half_space`."""
    if R.depth > MAX_SEARCHED_BLOCKS:
        return False
    circuit, x, y = lower_to_new_circuit(R)
    goal = Sequent(create_range_constraints(x, half_space), [y_i.equals(0) for y_i in y])
    return type(GoalSearch(circuit, goal).resume_search(SEARCH_BUDGET)) is list


def _get_residual_states(R: ResidualNetwork, trace: NetworkTrace) -> list[BlockState]:
    """Return the input of the ResNet `R`, and its state after each block."""
    states = [BlockState(trace.inputs, ())]
    for (neuron, *state), block in zip(trace.layers, R.blocks, strict=True):
        updated = [coordinate for coordinate, weight in zip(state, block.v, strict=True) if weight]
        states.append(BlockState(state, [neuron, updated]))
    return states


def _prove_state_bounds(
    outline: Outline,
    name: str,
    premises: list[Constraint],
    states: Sequence[BlockState],
    boxes: Sequence[Sequence[Range]],
) -> Hint:
    """Prove by induction on the blocks that each state lies in its box, and return the last fact."""
    fact: Hint = ()
    for k, ((state, gates), box) in enumerate(zip(states, boxes, strict=True)):
        fact = outline.fact(name, premises, create_range_constraints(state, box), [fact, gates], f"block {k}")
    return fact


def _prove_equal_states(
    outline: Outline,
    in_cube: list[Constraint],
    dense_states: Sequence[BlockState],
    residual_states: Sequence[BlockState],
    boxes: Sequence[Sequence[Range]],
) -> Hint:
    """Prove by induction on the blocks that both networks have the same state, within its box."""
    fact: Hint = ()
    for k, (dense, residual, box) in enumerate(zip(dense_states, residual_states, boxes, strict=True)):
        conclusions = [
            *create_range_constraints(residual.state, box),
            *equate_all(dense.state, residual.state),
        ]
        fact = outline.fact(
            "same state", in_cube, conclusions, [fact, residual.gates, dense.gates], f"block {k}"
        )
    return fact


def _bound_outer_states(R: ResidualNetwork, N: Fraction) -> list[list[list[Range]]] | None:
    """Return the state's boxes on each half-space outside the cube, or None if `R` may not vanish."""
    boxes_by_half_space = []
    for half_space in _list_outer_half_spaces(R.inputs, N):
        boxes = propagate_ranges(R, half_space)
        if not (_is_output_zero(R, boxes[-1]) or _prove_output_zero(R, half_space)):
            return None
        boxes_by_half_space.append(boxes)
    return boxes_by_half_space


def _intersect_ranges(a: Range, b: Range) -> Range:
    lows, highs = ([end for end in ends if end is not None] for ends in zip(a, b, strict=True))
    return max(lows, default=None), min(highs, default=None)


def build_construction(network: ResidualNetwork, N: Fraction) -> Construction:
    R = network
    cube = [(-N, N)] * R.inputs
    cube_boxes = propagate_ranges(R, cube)
    net = DenseBuilder(R.inputs)
    dense_states = [append_cube_projection(net, N)]
    for block, box in zip(R.blocks, cube_boxes, strict=False):
        dense_states.append(append_block_layer(net, dense_states[-1].state, block, box))
    dense_network = net.finish(*R.output.apply_to_forms(dense_states[-1].state))
    boxes_by_half_space = _bound_outer_states(R, N)

    def write_outline(outline: Outline) -> None:
        trace = outline.problem.runs[1]
        residual_states = _get_residual_states(R, trace)
        fact = _prove_equal_states(
            outline, constrain_to_box(net.x, cube), dense_states, residual_states, cube_boxes
        )
        outline.claim("equal on the cube", [fact, outline.y, trace.outputs])

        for index, boxes in enumerate(boxes_by_half_space or []):
            if not _is_output_zero(R, boxes[-1]):
                continue  # bounds do not suffice, so this case is left to the search
            premises = create_range_constraints(net.x, boxes[0])
            fact = _prove_state_bounds(outline, "the ResNet outside", premises, residual_states, boxes)
            claim_index = outline.get_claim_indices("the ResNet vanishes outside")[index]
            outline.prove_claim_case(claim_index, [fact, trace.outputs])

            # The dense network projects the half-space onto a face of the cube.
            face_boxes = [
                list(map(_intersect_ranges, *pair, strict=True))
                for pair in zip(boxes, cube_boxes, strict=True)
            ]
            fact = _prove_state_bounds(
                outline, "the dense network outside", premises, dense_states, face_boxes
            )
            claim_index = outline.get_claim_indices("the dense network vanishes outside")[index]
            outline.prove_claim_case(claim_index, [fact, outline.y])

    return Construction(dense_network, write_outline, {"vanishes": boxes_by_half_space is not None})


LIBRARY_ENTRY = LibraryEntry(build_construction, ERRATA)
