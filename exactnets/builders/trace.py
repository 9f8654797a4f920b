"""The trace of a counterexample: the values that the author named, layer by layer."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from exactnets.prover.outlines.relocation import VariableRelocation
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.specification.problem import Problem

from .annotations import NamedValues, get_annotations

MAX_TRACED_LAYERS = 64


def format_trace(problem: Problem, values: Sequence[Fraction]) -> list[str]:
    """Return one line for each layer with named values. Past `MAX_TRACED_LAYERS`, omit the middle."""
    assignments: defaultdict[str, list[str]] = defaultdict(list)
    for number, trace in enumerate(problem.runs, 1):
        relocation = VariableRelocation(trace)
        prefix = f"call {number}, of {trace.name}, " if trace.name else ""
        for annotation in get_annotations(trace.network):
            if isinstance(annotation, NamedValues):
                assignments[f"{prefix}layer {annotation.layer}"] += [
                    f"{name} = {abbreviate_rational(form.substitute_forms(relocation).evaluate_at(values))}"
                    for name, form in annotation.forms.items()
                ]
    lines = [f"{layer}: {', '.join(entries)}" for layer, entries in assignments.items()]
    if len(lines) <= MAX_TRACED_LAYERS:
        return lines
    half = MAX_TRACED_LAYERS // 2
    return [*lines[:half], "...", *lines[-half:]]
