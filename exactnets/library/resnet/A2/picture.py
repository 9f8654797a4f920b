"""The target against the ResNet, or against the step function of the witness."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from exactnets.library.minwidth.lemma4.statement import read_targets
from exactnets.plotting.canvas import Picture, to_float_array
from exactnets.plotting.comparisons import draw_comparison, vectorize_targets
from exactnets.plotting.sampling import Array
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import InputSlice, create_view
from exactnets.trusted.networks.network import Network


def plot_figures(scene: Scene) -> Iterator[Picture]:
    witness, box = scene.problem.witness, to_float_array(scene.parameters["box"])
    target = vectorize_targets(read_targets([scene.parameters["target"]], len(box)))
    if scene.has_network:
        return draw_comparison(create_view(scene), target)
    parse_floats = np.vectorize(lambda text: float(Fraction(text)))
    knots, values = [parse_floats(axis) for axis in witness["knots"]], parse_floats(witness["values"])
    knots = knots if np.ndim(knots[0]) else [to_float_array(knots)]

    def evaluate_step_function(points: Array) -> Array:
        cells = [
            np.searchsorted(axis[1:-1], x, "right")
            for axis, x in zip(knots, to_float_array(points).T, strict=True)
        ]
        return values[tuple(cells)][:, None]

    view = InputSlice(Network.from_arrays([np.zeros((1, len(box)))], [np.zeros(1)]), box.tolist())
    return draw_comparison(view, target, ("target", "step function"), approximation=evaluate_step_function)
