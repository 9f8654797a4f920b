"""The state that all theorems about one problem share: its circuit, names and network runs."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from exactnets.trusted.checker.verification import Query
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network, NetworkTrace
from exactnets.trusted.networks.recurrent import RecurrentNetwork

from . import networks
from .circuit import MergedCircuit, get_variable
from .names import LeanNetworkNames
from .terms import LeanTermBuilder, LeanUnsupportedError


class LeanRunSource(NamedTuple):
    """A run of a network, with a trace for each token."""

    network: Network
    traces: Sequence[NetworkTrace]


class LeanContext:
    def __init__(self, query: Query) -> None:
        self.query, self.problem = query, query.problem
        self.circuit, self.networks = MergedCircuit(self.problem.circuit), LeanNetworkNames(query)
        self.algebra, runs = LeanTermBuilder(self.circuit), self.problem.runs
        self.names = {get_variable(f): name for name, f in self.problem.forms.items() if len(f.row) == 1}
        self.neurons = {v for trace in runs for layer in trace.layers for f in layer for v in f.row}
        self.outputs = {v: trace for trace in runs for y in trace.outputs for v in y.row}
        self._sources: dict[int, LeanRunSource] = {}  # by the id of a trace
        self._runs: dict[tuple[int, tuple[AffineForm, ...]], tuple[Network, networks.LeanRun]] = {}

    def run_network(self, network: Network, tokens: Sequence[Sequence[AffineForm]]) -> networks.LeanRun:
        key = id(network), tuple(x for token in tokens for x in token)
        if key not in self._runs:  # holding the network keeps its id its own
            self._runs[key] = network, networks.run_network(self.circuit, network, tokens)
        return self._runs[key][1]

    def _iterate_candidate_sources(self, trace: NetworkTrace) -> Iterator[LeanRunSource]:
        """Yield networks that may have produced `trace`: for a token of an RNN, all its cells, the first, or
        the last.
        """
        if trace.network is not None:
            yield LeanRunSource(trace.network, [trace])
        elif isinstance(recurrent_network := trace.token_of, RecurrentNetwork):
            yield LeanRunSource(
                recurrent_network,
                [token for token in self.problem.runs if token.token_of is recurrent_network],
            )
            maps, count = (
                [*(cell.drive for cell in recurrent_network.cells), recurrent_network.output],
                len(trace.layers) + 1,
            )
            for part in maps[:count], maps[-count:]:
                if all(len(a.rows) == b.inputs for a, b in pairwise(part)):
                    yield LeanRunSource(DenseNetwork(part, recurrent_network.activation), [trace])

    def _matches_traces(self, source: LeanRunSource) -> bool:
        network, forms = source.network, self.circuit.forms
        tokens = [[x.substitute_forms(forms) for x in trace.inputs] for trace in source.traces]
        outputs = [[y.substitute_forms(forms) for y in trace.outputs] for trace in source.traces]
        return (
            all(len(x) == network.inputs for x in tokens)
            and self.run_network(network, tokens).outputs == outputs
        )

    def find_run_source(self, output: int) -> LeanRunSource:
        if id(trace := self.outputs[output]) not in self._sources:
            if (
                found := next(filter(self._matches_traces, self._iterate_candidate_sources(trace)), None)
            ) is None:
                raise LeanUnsupportedError("it refers to a part of a network that is not exported")
            self._sources[id(trace)] = found
        return self._sources[id(trace)]
