"""A statement for all parameters: the text of some families, whose claims hold of every member."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import (
    allow_none,
    check_length,
    expect_choice,
    expect_integer,
    expect_list,
    parse_object,
    parse_string,
)
from exactnets.trusted.kernel.forms import FALSE
from exactnets.trusted.syntax.parser import limit_recursion
from exactnets.trusted.vcgen.conditions import VerificationCondition
from exactnets.trusted.vcgen.encoder import ConditionEncoder
from exactnets.trusted.vcgen.evaluation import FamilyEvaluator, UndefinedTerm, Valuation
from exactnets.trusted.vcgen.generator import ConditionGenerator
from exactnets.trusted.vcgen.instances import PremiseEncoder, parse_premises
from exactnets.trusted.vcgen.member import MemberBuilder
from exactnets.trusted.vcgen.program import Family
from exactnets.trusted.vcgen.size_claims import describe_size_claim
from exactnets.trusted.vcgen.text_parser import format_statement, parse_families
from exactnets.trusted.vcgen.vacuity import list_claim_guards
from exactnets.trusted.vcgen.valuations import FamilyPoint, list_unchecked_conditions, parse_point

from .family_library import load_library_text
from .problem import Problem
from .statement import Parameter, Statement

MAX_FIXED_DIMENSION = 10**6


def _encode_conditions(problem: Problem, conditions: Sequence[VerificationCondition], listed: object) -> None:
    """Add the claims that show `conditions`, from the premises that the certificate has `listed` for each."""
    premise_lists = expect_list(parse_premises, 0)(listed, "witness.premises")
    check_length(premise_lists, len(conditions), "witness.premises", "one for each verification condition")
    encoders: dict[int, PremiseEncoder] = {}  # by the id of the symbol table
    for condition, premises in zip(conditions, premise_lists, strict=True):
        if id(condition.symbols) not in encoders:
            encoders[id(condition.symbols)] = PremiseEncoder(
                ConditionEncoder(problem.circuit, condition.symbols)
            )
        try:
            for constraints in encoders[id(condition.symbols)].encode_refutations(
                condition, condition.goal, premises
            ):
                # A solution of the constraints need not come from a member, so it refutes nothing.
                problem.add_claim(condition.name, constraints, [FALSE], role="support")
        except BadInput as error:
            raise error.with_location(condition.name) from None


def _check_examples(problem: Problem, family: Family, examples: object) -> list[VerificationCondition]:
    """Check the points which show that `family` is not vacuous, and return what they leave to be proved."""
    points = expect_list(lambda value, _: parse_point(family, value), 0)(
        examples, f"witness.examples.{family.name}"
    )
    problem.add_sufficient_condition(
        f"{family.name}: numbers that satisfy the hypotheses", bool(points), "none"
    )
    for name, claim in family.claims.items():
        for guard in list_claim_guards(family, claim):
            if not any(FamilyEvaluator().evaluate_formula(guard, point.valuation) for point in points):
                problem.notes.append(f"It is not known if the condition of {quote_value(name)} can hold.")
                break
    return [condition for point in points for condition in list_unchecked_conditions(family, point)]


def _encode_proof(problem: Problem, families: Mapping[str, Family]) -> None:
    witness = parse_object(problem.witness, "witness", ["proof", "examples", "premises"])
    examples = parse_object(witness["examples"], "witness.examples", [], list(families))
    conditions: list[VerificationCondition] = []
    for name, family in families.items():
        conditions += ConditionGenerator(family).generate_conditions()
        conditions += _check_examples(problem, family, examples.get(name, []))
    _encode_conditions(problem, conditions, witness["premises"])


def iterate_member_checks(family: Family, valuation: Valuation) -> Iterator[tuple[str, bool, str]]:
    """Yield (name, whether it holds, what was found) for each claim and then each size of one member.

    The outputs at the inputs of `valuation` are added to it. If there is no member, that is the one item.
    """
    evaluator = FamilyEvaluator()
    try:
        member = MemberBuilder(family).build_member(valuation)
        valuation |= member.evaluate_outputs(valuation)
    except UndefinedTerm as error:
        yield f"{family.name} to have a member", False, f"that {error}"
        return
    for name, claim in family.claims.items():
        yield f"{family.name}: {name}", evaluator.evaluate_formula(claim, valuation), ""
    for kind, bound in family.sizes.items():
        size = member.measure_size(kind)
        is_within = size <= evaluator.evaluate_term(bound, valuation)
        yield (
            f"{family.name}: {describe_size_claim(family, kind)}",
            is_within,
            f"{kind} {abbreviate_rational(size)}",
        )


def _list_numbers(point: FamilyPoint) -> tuple[Fraction, ...]:
    values = [value for name, value in point.valuation.items() if name not in point.functions]
    entries = (
        entry for value in values for entry in (value.values() if isinstance(value, Mapping) else [value])
    )
    return tuple(Fraction(entry) for entry in entries if not callable(entry))


def _encode_counterexample(problem: Problem, families: Mapping[str, Family]) -> None:
    """One member at one input. That can refute a claim, and never prove it."""
    problem.add_sufficient_condition("an induction, if this is to be a proof", False, "numbers in witness.at")
    witness = parse_object(problem.witness, "witness", ["at"], ["proof", "premises"])
    fields = parse_object(witness["at"], "witness.at", ["family", "numbers"])
    family = families[expect_choice(*families)(fields["family"], "witness.at.family")]
    point = problem.figures["at"] = parse_point(family, fields["numbers"])
    numbers = _list_numbers(point)
    for name, holds, found in iterate_member_checks(family, point.valuation):
        problem.add_necessary_condition(name, holds, found, numbers)
    problem.refutation_needs_proof = bool(point.unchecked)
    _encode_conditions(problem, list_unchecked_conditions(family, point), witness.get("premises", []))


@dataclass(frozen=True)
class FamilyClaims:
    """A statement's `encode_claims`. `load_text` returns the families, given the statement's parameters.

    `premise` names a step from the families to the paper's result that stays on paper, and `restrictions`
    says what else the families do not cover for all values.
    """

    load_text: Callable[..., str]
    premise: str | None = None
    restrictions: tuple[tuple[str, str], ...] = ()
    is_earlier: bool = False  # whether the text is one that the library no longer has

    def __call__(self, problem: Problem, **parameters: object) -> None:
        text = self.load_text(**parameters)
        statement_text = format_statement(parse_families(text))
        witness = problem.witness if isinstance(problem.witness, Mapping) else {}
        families = parse_families(parse_string(witness.get("proof", text), "witness.proof"))
        if format_statement(families) != statement_text:
            raise BadInput("witness.proof is about another text than the statement's")
        fixed = {name: value for name, value in parameters.items() if type(value) is int} | dict(
            self.restrictions
        )
        problem.version = 3
        problem.figures.update(fixed=fixed, premise=self.premise, family=statement_text)
        problem.figures |= {"earlier": True} if self.is_earlier else {}
        with limit_recursion("the family"):
            (_encode_counterexample if "at" in witness else _encode_proof)(problem, families)


def make_library_statement(
    id: str,
    title: str,
    text: str,
    dimensions: Sequence[str] = (),
    premise: str | None = None,
    restrictions: Mapping[str, str] | None = None,
) -> Statement:
    """Return the statement that the `.family` file of the result `id` makes.

    Each of the `dimensions` is a parameter of the file's last family that a user may fix.
    """

    def load_text(**values: int | None) -> str:
        hypotheses = [f"assume {name} == {value}\n" for name, value in values.items() if value is not None]
        return load_library_text(id) + "".join(hypotheses)

    validator = allow_none(expect_integer(1, MAX_FIXED_DIMENSION))
    parameters = [
        Parameter(name, validator, None, "a dimension; by default, every one") for name in dimensions
    ]
    return Statement(
        title, text, parameters, FamilyClaims(load_text, premise, tuple((restrictions or {}).items()))
    )


STATEMENT = Statement(
    "A user's family",
    "At all parameters that satisfy what a family assumes, its member has the sizes that it states, and "
    "satisfies each of its claims, for every real input and all values of its variables that satisfy what it "
    "supposes.",
    [Parameter("family", parse_string, None, "the text of the families")],
    FamilyClaims(lambda family: str(family)),
)
