"""Points which show that a family's hypotheses, and the conditions of its claims, can hold."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.evaluation import FamilyEvaluator
from exactnets.trusted.vcgen.program import Family
from exactnets.trusted.vcgen.vacuity import list_claim_guards
from exactnets.trusted.vcgen.valuations import list_unchecked_conditions, parse_point

from .condition_solver import ConditionProver
from .instantiation_search import ConditionProof
from .point_search import PointData, PointProblem, iterate_function_choices, iterate_sizes


def is_admissible(family: Family, data: PointData, formulas: Sequence[Node] = ()) -> bool:
    """Return whether `data` satisfies all that `family` assumes and supposes, and `formulas`."""
    with suppress(BadInput):
        point = parse_point(family, data)
        if all(FamilyEvaluator().evaluate_formula(formula, point.valuation) for formula in formulas):
            prover, conditions = ConditionProver(), list_unchecked_conditions(family, point)
            return all(
                isinstance(prover.prove_condition(condition), ConditionProof) for condition in conditions
            )
    return False


def _find_example(unsized: PointProblem, formulas: Sequence[Node], description: str) -> PointData | None:
    family, model = unsized.family, unsized.find_model(formulas, effort=0)
    if isinstance(model, ConditionProof):
        raise BadInput(f"{family.name}: no numbers satisfy {description}")
    for sizes, functions in product(iterate_sizes(unsized, model), iterate_function_choices(family)):
        data = PointProblem(family, sizes | functions).find_point(formulas)
        if data is not None and is_admissible(family, data, formulas):
            return data
    if isinstance(unsized.find_model(formulas), ConditionProof):
        raise BadInput(f"{family.name}: no numbers satisfy {description}")
    return None


def find_examples(family: Family) -> list[PointData]:
    """Return points that satisfy the hypotheses of `family` and the guards of its claims, omitting any not
    found.

    Raises `BadInput` if the hypotheses or a guard are proved unsatisfiable.
    """
    unsized = PointProblem(family, {})
    if (first := _find_example(unsized, (), "all that it assumes and supposes")) is None:
        return []
    examples = [first]
    for name, claim in family.claims.items():
        for guard in list_claim_guards(family, claim):
            if not any(is_admissible(family, data, [guard]) for data in examples):
                data = _find_example(unsized, [guard], f"the condition of {quote_value(name)}")
                examples += [] if data is None else [data]
    return examples
