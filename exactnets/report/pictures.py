"""The pictures of a result: those of its library module, or else plots of its network's outputs."""

from importlib import import_module

import numpy as np

from exactnets.api.formatting import ProblemFormatter
from exactnets.api.result import Result
from exactnets.plotting.canvas import Picture, use_default_style
from exactnets.plotting.graphs import render_outputs
from exactnets.plotting.scene import OutputMismatch, Scene
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.checker.registry import find_ids_with_module
from exactnets.trusted.checker.verification import ClaimViolation, Query
from exactnets.trusted.specification.statement import INSTANCE

from .family_member import render_member


def _build_scene(result: Result, query: Query) -> Scene:
    """Return what the pictures show: the query and, for a refutation, the counterexample and the violated
    conclusion.
    """
    point, mismatch = result.counterexample, None
    if result.checked_verdict is not None and isinstance(
        violation := result.checked_verdict.refutation, ClaimViolation
    ):
        values = violation.values
        violated = next(
            conclusion
            for conclusion in violation.claim.sequent.conclusions
            if not conclusion.is_satisfied(values)
        )
        left, relation, right = ProblemFormatter(query.problem).isolate_at_point(violated, values)
        mismatch = OutputMismatch(
            max(left.row) if len(left.row) == 1 else 0,
            left.evaluate_at(values),
            relation,
            right.evaluate_at(values),
        )
    return Scene(query, None if point is None else list(np.array(point, dtype=object).flat), mismatch)


def plot_figures(result: Result) -> tuple[list[Picture], str]:
    """Return the pictures of a replayed result, and a remark that is empty unless some are missing."""
    query, has_picture_module = result.query, result.id in find_ids_with_module("picture")
    is_family = query is not None and "family" in query.problem.figures
    has_network = result.scope == INSTANCE and (has_picture_module or result.network is not None)
    if query is None or not (is_family or has_network):
        return [], "There is no picture, since this proof is not about one network."
    pictures = []
    with use_default_style():
        try:
            if is_family:
                rendered = render_member(query)
            elif has_picture_module:
                module = import_module(f"exactnets.library.{result.id}.picture")
                rendered = module.plot_figures(_build_scene(result, query))
            else:
                rendered = render_outputs(_build_scene(result, query))
            for picture in rendered:
                pictures.append(picture)
        except (ArithmeticError, ValueError, BadInput) as error:  # an exact number may overflow a float
            return pictures, f"A picture could not be drawn: {str(error)[:200]}."
    return pictures, ""
