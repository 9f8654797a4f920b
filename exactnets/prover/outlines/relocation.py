"""Map a builder's variables to those of any run of its network in a circuit.

A builder numbers its network as if it stood alone: the inputs from 1, and then the gates.
"""

from exactnets.trusted.kernel.circuit import MAX_GATES
from exactnets.trusted.kernel.forms import ONE, AffineForm
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import NetworkTrace

ABSOLUTE_OFFSET = 2 * MAX_GATES  # marks a variable of the circuit in a form over a builder's variables


def find_first_gate(run: NetworkTrace) -> int:
    """Return the first of the contiguous gates of `run`.

    A Leaky-ReLU has two, and its value is the second.
    """
    first_neuron = max((run.layers[0] if run.layers else run.outputs)[0].row)
    is_leaky = (
        isinstance(run.network, DenseNetwork)
        and run.layers
        and run.network.get_activations(0)[0].name == "leaky_relu"
    )
    return first_neuron - bool(is_leaky)


def mark_absolute(form: AffineForm) -> AffineForm:
    """Return a `form` over the circuit's variables as one that any `VariableRelocation` maps back to it."""
    return AffineForm({v and v + ABSOLUTE_OFFSET: c for v, c in form.row.items()}, form.denominator)


class VariableRelocation(dict[int, AffineForm]):
    """The substitution from a builder's variables to the forms of one `run`."""

    def __init__(self, run: NetworkTrace) -> None:
        super().__init__(enumerate([ONE, *run.inputs]))
        self.shift = find_first_gate(run) - len(self)

    def __missing__(self, variable: int) -> AffineForm:
        is_absolute = variable > ABSOLUTE_OFFSET
        return AffineForm({variable - ABSOLUTE_OFFSET if is_absolute else variable + self.shift: 1})
