"""The multi-part statements that version 1 of the format uses for proofs for all parameters."""

from importlib import import_module

from exactnets.trusted.checker import registry
from exactnets.trusted.format1.parts import iter_cases
from exactnets.trusted.format1.symbols import SlackParametrization


def import_format1_module(id):
    return import_module(registry.resolve_module_name(id, "all parameters", 1))


def get_slacks_by_case(id):
    """Return the slack variables of each case of the result `id`. A fixed dimension is set to 2."""
    parts = getattr(import_format1_module(id), "PARTS", None) or import_format1_module(id).build_parts(2)
    return {case: list(SlackParametrization(hypotheses).slacks) for case, _, hypotheses in iter_cases(parts)}
