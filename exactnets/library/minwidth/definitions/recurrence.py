"""The decomposition of a recurrent network into token-wise layers and a recurrent cell."""

from typing import cast

from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network, NetworkTrace
from exactnets.trusted.networks.recurrent import RecurrentNetwork, TokenForms
from exactnets.trusted.specification.problem import Problem


def expect_recurrent_network(
    problem: Problem, kind: str, inputs: int | None, outputs: int | None, activation: str | None = "relu"
) -> RecurrentNetwork:
    """Return the problem's network, or raise BadInput unless it matches. `kind` is "rnn" or "brnn"."""
    return cast(RecurrentNetwork, problem.expect_network(inputs, outputs, kind, activation))


def check_no_recurrent_weights(
    problem: Problem, name: str, network: RecurrentNetwork, start: int = 0
) -> None:
    """Add the sufficient condition `name`: no cell from index `start` on has recurrent weights.

    Those cells then apply one function to each token separately.
    """
    cell_numbers = [k + 1 for k in range(start, network.depth) if network.cells[k].has_recurrence]
    problem.add_sufficient_condition(
        name, not cell_numbers, f"some in cell {cell_numbers[0]}" if cell_numbers else ""
    )


def extract_first_token_network(network: Network) -> DenseNetwork:
    """Return the dense network that computes an RNN's first output.

    If no cell has recurrent weights, it computes the output at every token.
    """
    rnn = expect_recurrent_network(Problem(network, None), "rnn", None, None, None)
    return DenseNetwork([*[cell.drive for cell in rnn.cells], rnn.output], rnn.activation)


def restrict_to_first_token(problem: Problem) -> None:
    """Replace the problem's RNN by the dense network of its first token.

    A counterexample at that token refutes the RNN. With no recurrent weights, a proof there covers every
    token.
    """
    network = expect_recurrent_network(problem, "rnn", None, None)
    check_no_recurrent_weights(problem, "no recurrent weights", network)
    problem.replace_network(extract_first_token_network(network))


def find_recurrent_cell(network: RecurrentNetwork) -> int:
    """Return the index of the first cell with recurrent weights, or of the last cell if none has any."""
    return next((m for m, cell in enumerate(network.cells) if cell.has_recurrence), network.depth - 1)


def unroll_from_drives(network: RecurrentNetwork, circuit: Circuit, drives: TokenForms) -> list[NetworkTrace]:
    """Lower `network` from its first recurrent cell on, given that cell's drive at each token."""
    index = find_recurrent_cell(network)
    states = network.cells[index].add_states(circuit, network.activation, drives)
    return network.unroll_cells(circuit, states, index + 1)
