"""The linear regions of a network: the affine maps on the region of a point, and a search order for a box."""

from collections import deque
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import cycle

from exactnets.trusted.analysis.pieces import GateEliminator, make_box_polytope
from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network


def linearize_layers(network: DenseNetwork, point: Sequence[Fraction]) -> Iterator[AffineMap]:
    """Yield each layer's pre-activations, and then the outputs, as affine maps of the input near `point`.

    The activation must be ReLU or Leaky-ReLU.
    """
    values = [AffineForm({i + 1: 1}) for i in range(network.inputs)]
    assignment = [Fraction(1), *point]
    for layer in network.layers:
        arguments = layer.apply_to_forms(values)
        yield AffineMap(network.inputs, tuple(arguments))
        values = [z if z.evaluate_at(assignment) > 0 else z * network.activation.alpha for z in arguments]


def enumerate_regions(network: Network, box: Box) -> Iterator[list[tuple[Vector, Vector]]]:
    """Yield the (input, output) pairs at the vertices of each cell of `enumerate_pieces`, in a fair order.

    A network that fits its target almost everywhere is wrong on thin cells, so the thinner half of each
    split is refined first. The other halves are taken alternately from both ends of a queue, so that a part
    with very many cells cannot starve the rest.
    """
    circuit, outputs = network.lowered
    eliminator = GateEliminator(circuit, box)
    queue = deque([eliminator.create_root(outputs, make_box_polytope(box))])
    pop_alternately = cycle([queue.pop, queue.popleft])
    while queue:
        residual, splitter = eliminator.eliminate_gates(next(pop_alternately)())
        while splitter is not None:
            values = [splitter.evaluate_at(vertex.point) for vertex in residual.cell.vertices]
            below, above = residual.cell.split_by_sign(splitter)
            thinner, thicker = (below, above) if -min(values) < max(values) else (above, below)
            queue.append(residual._replace(cell=thicker))
            residual, splitter = eliminator.eliminate_gates(residual._replace(cell=thinner))
        yield [(x[1:], tuple(y.evaluate_at(x) for y in residual.outputs)) for x, _ in residual.cell.vertices]
