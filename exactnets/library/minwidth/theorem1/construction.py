"""Theorem 1: Lemma 4 gives the upper bound, and Lemma 21 or 22 the lower bound for a narrower network."""

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.approximation_goal import ApproximationGoal, create_goal
from exactnets.library.minwidth.definitions.narrow_networks import check_width_below, require_hidden_layer
from exactnets.library.minwidth.lemma4 import construction as lemma4
from exactnets.library.minwidth.lemma4.refutation import find_refutation
from exactnets.library.minwidth.lemma21 import construction as lemma21
from exactnets.library.minwidth.lemma21.construction import build_narrow_network
from exactnets.library.minwidth.lemma22 import construction as lemma22
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem, Value

from .statement import has_lower_bound, state_lower_bound

ERRATA = ['The paper extends its results to "any compact domain". That holds of the upper half only.']


def compute_lower_witness(narrow: Network) -> dict[str, object]:
    """Return the witness that `certify_lower_bound` takes for the network `narrow`."""
    f = require_hidden_layer(narrow)
    check_width_below(f, max(f.inputs, f.outputs, 2), "max(dx, dy, 2)")
    if not has_lower_bound(f.inputs, f.outputs, f.activation):
        return {}
    return lemma21.compute_witness(f) if f.inputs + f.outputs >= 3 else lemma22.compute_witness(f)


def build_lower_bound_witness(narrow: Network | str | None, goal: ApproximationGoal) -> dict[str, Value]:
    """Return the keys of the witness that the lower half reads: "lower", and "narrow" if it is "default"."""
    if narrow is None:
        return {}
    if isinstance(narrow, Network):
        witness = {"lower": compute_lower_witness(narrow)}
        state_lower_bound(Problem(None, None), narrow, to_json_value(witness), goal)  # reject bad input early
        return witness
    default_network = build_narrow_network(goal.dx, goal.dy, goal.activation)
    return {"narrow": default_network, "lower": compute_lower_witness(default_network)}


def build_construction(
    encoder: str | None, narrow: Network | str | None, **parameters: Value
) -> Construction:
    goal = create_goal("dense", parameters)
    lower = build_lower_bound_witness(narrow, goal)
    upper = lemma4.build_approximant(goal, encoder)
    return upper._replace(witness=upper.witness | lower)


LIBRARY_ENTRY = LibraryEntry(
    build_construction, ERRATA, adopt_network=lemma4.adopt_network, find_refutation=find_refutation
)
