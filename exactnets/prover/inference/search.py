"""The entry point of invariant inference."""

from typing import NamedTuple

from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.vcgen.program import Family

from .annotation import annotate_text
from .candidates import CandidateInvariant, collect_traces, guess_candidates
from .houdini import InvariantSelection
from .loop_heads import list_loop_heads

MAX_CANDIDATES = 1200  # of one family; each adds two verification conditions


class InferenceOutcome(NamedTuple):
    """`text` has the inferred invariants, and is None if they do not suffice.

    In that case, `open_condition` names the condition that did not follow, or is None if the work ran out.
    """

    text: str | None
    candidate_count: int
    open_condition: str | None = None


def infer_invariants(text: str, family: Family) -> InferenceOutcome:
    """Search for invariants that, with those that `family` has, prove it. `family` was parsed from `text`."""
    heads, traces = list_loop_heads(family), collect_traces(family)
    candidates: list[CandidateInvariant] = []
    for position, head in enumerate(heads):
        report_progress("guessing invariants", position, len(heads))
        if states := traces.get(head.key):
            candidates += guess_candidates(family, head, states)[: MAX_CANDIDATES // len(heads)]
    selection = InvariantSelection(family, candidates)
    if not selection.select_invariants():
        return InferenceOutcome(
            None, len(candidates), selection.open_condition.name if selection.open_condition else None
        )
    needed = selection.minimize_invariants()
    return InferenceOutcome(
        annotate_text(text, family, heads, [c for c in candidates if c in needed]), len(candidates)
    )
