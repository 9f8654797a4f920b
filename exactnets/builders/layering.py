"""Convert a circuit of ReLUs, steps and floors to a dense network of minimum depth with the same gates."""

from collections.abc import Sequence

from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.activation import RELU, Activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork

from .size_limits import check_network_size


def _drop_constant(form: AffineForm) -> AffineForm:
    """Return the terms of `form` in circuit variables, without its constant and its neurons."""
    return AffineForm(
        {variable: weight for variable, weight in form.row.items() if variable > 0}, form.denominator
    )


def _normalize_direction(form: AffineForm) -> AffineForm:
    """Return a key that is equal for two forms whose linear parts are proportional."""
    return _drop_constant(form) / form.get_coefficient(max(form.row))


class _HiddenLayerPlan:
    """The neurons of one hidden layer: the gates of that level, and a basis of the values that pass through.

    In its forms, the variable -j is neuron j of this layer.
    """

    def __init__(self, circuit: Circuit, gates: Sequence[int]) -> None:
        self.circuit = circuit
        self.neurons: dict[tuple[Activation, AffineForm], AffineForm] = {}  # by activation and argument
        self.gate_neurons: dict[int, AffineForm] = {}
        self.zero_forms: dict[int, AffineForm] = {}  # identically 0; each eliminates its last variable
        self.relu_arguments: dict[AffineForm, AffineForm] = {}  # by direction
        for gate in gates:
            argument = circuit.arguments[gate]
            self.gate_neurons[gate] = self._add_neuron(argument, Activation(circuit.kinds[gate].value))
            if circuit.kinds[gate] is GateKind.RELU:
                self.relu_arguments[_normalize_direction(argument)] = argument

    def _add_neuron(self, argument: AffineForm, activation: Activation = RELU) -> AffineForm:
        return self.neurons.setdefault((activation, argument), AffineForm({-len(self.neurons) - 1: 1}))

    def _carry_form(self, form: AffineForm) -> AffineForm:
        """Add neurons that pass `form` through the layer. Return the resulting zero form."""
        if {self.circuit.kinds[variable] for variable in form.row} <= {GateKind.RELU, GateKind.STEP}:
            for signed in (form, -form):
                if min(signed.row.values()) > 0:  # it is non-negative, so one ReLU copies it
                    return signed - self._add_neuron(signed)
        # A gate of this layer may already be one of the two neurons.
        form = self.relu_arguments.get(_normalize_direction(form), form)
        return form - self._add_neuron(form) + self._add_neuron(-form)

    def express_form(self, form: AffineForm) -> AffineForm:
        """Return `form` as a row of the next affine map, by Gaussian elimination. This may add neurons."""
        form = form.substitute_forms(
            {variable: self.gate_neurons.get(variable) or AffineForm({variable: 1}) for variable in form.row}
        )
        while (pivot := max(form.row, default=0)) > 0:
            if pivot not in self.zero_forms:
                self.zero_forms[pivot] = self._carry_form(_drop_constant(form))
            zero_form = self.zero_forms[pivot]
            form -= zero_form * (form.get_coefficient(pivot) / zero_form.get_coefficient(pivot))
        return AffineForm({-variable: weight for variable, weight in form.row.items()}, form.denominator)


def convert_circuit_to_dense(circuit: Circuit, outputs: Sequence[AffineForm]) -> DenseNetwork:
    """Return a dense network that computes `outputs`. The layers are planned from the last to the first.

    The circuit's inputs must precede its gates, which must be ReLUs, steps and floors of non-constant forms.
    """
    levels = [0] * (1 + len(circuit.inputs))
    for argument in circuit.arguments[len(levels) :]:
        levels.append(1 + max(levels[variable] for variable in argument.row))
    depth = max((levels[variable] for output in outputs for variable in output.row), default=0)

    required = list(outputs)  # the forms that the next affine map must compute
    maps, activations = [], []
    neuron_count = weight_count = 0
    for level in range(depth, 0, -1):
        gates = sorted({variable for form in required for variable in form.row if levels[variable] == level})
        plan = _HiddenLayerPlan(circuit, gates)
        rows = {}
        for form in sorted(required, key=lambda form: len(form.row)):
            rows[form] = row = plan.express_form(form)
            weight_count += len(row.row)
            check_network_size(neuron_count + len(plan.neurons), weight_count)
        neuron_count += len(plan.neurons)
        maps.append(AffineMap(len(plan.neurons), tuple(rows[form] for form in required)))
        activations.append([activation for activation, _ in plan.neurons])
        required = [argument for _, argument in plan.neurons]
    return DenseNetwork([AffineMap(len(circuit.inputs), tuple(required)), *maps[::-1]], activations[::-1])
