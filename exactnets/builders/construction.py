"""The value that a construction returns to the prover."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Value

DEFAULT_SEARCH_SECONDS = 60  # the timeout of a search, if the caller sets none


class Construction(NamedTuple):
    """A network, with optional help for its proof.

    `outline` writes the steps of the proof. `witness` is the data whose existence the statement asserts.
    `probes` are inputs to test as counterexamples if the outline fails. Each of the `invariants` is text or
    sympy in the neurons hk_j, and holds after the last layer that it references.
    """

    network: Network | None
    outline: Callable[[Outline], None] | None = None
    witness: Value = None
    probes: Sequence[Sequence[Fraction]] = ()
    invariants: Sequence[object] = ()
