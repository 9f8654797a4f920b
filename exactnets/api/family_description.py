"""The figures, the notes and the reasons of a result that families state."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby

from exactnets.storage.serialization import INFERRED_COMMENT
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.specification.family import FamilyClaims
from exactnets.trusted.specification.side_conditions import SideCondition
from exactnets.trusted.specification.statement import Statement
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen import density
from exactnets.trusted.vcgen.evaluation import ArrayEntries
from exactnets.trusted.vcgen.program import Family, LoopStatement, describe_node, iterate_statements
from exactnets.trusted.vcgen.text_parser import format_statement, parse_families
from exactnets.trusted.vcgen.valuations import FamilyPoint

_ACTIVATION_NAMES = {
    "relu": "ReLU",
    "leaky_relu": "Leaky-ReLU (of any slope)",
    "step": "step",
    "floor": "floor",
}


def load_statement_text(statement: Statement, parameters: Mapping[str, object]) -> str | None:
    """Return the families of `statement` with their proofs, or None if it is stated otherwise."""
    encode_claims = statement.encode_claims
    return encode_claims.load_text(**parameters) if isinstance(encode_claims, FamilyClaims) else None


def format_family_statement(statement: Statement, parameters: Mapping[str, object]) -> str | None:
    """As `load_statement_text`, without the proofs and the comments."""
    text = load_statement_text(statement, parameters)
    return None if text is None else format_statement(parse_families(text))


def _format_formulas(formulas: list[Node]) -> str:
    return "; ".join(" ".join(describe_node(formula).split()) for formula in formulas)


def describe_dense_class(family: Family) -> str:
    """Return the class of networks whose density `family` proves, without its sizes."""
    activations = " and ".join(_ACTIVATION_NAMES[name] for name in family.activations) or "Affine"
    return (
        "ResNets with one ReLU neuron in each block" if family.kind == "resnet" else f"{activations} networks"
    )


def describe_density(family: Family) -> Iterator[str]:
    """Yield the universal approximation theorem that `family` proves, and what of it stays on paper."""
    network_class = describe_dense_class(family)
    sizes = [
        f"{kind} at most {format_node(family.sizes[kind])}" for kind in density.list_uniform_sizes(family)
    ]
    # The theorem stands alone, so its terms are printed with every abbreviation expanded.
    conditions = "; ".join(map(format_node, family.hypotheses[density.SPECIFICATION_HYPOTHESIS_COUNT :]))
    yield (
        f"Density: {network_class}{' of ' * bool(sizes)}{' and '.join(sizes)} "
        "are dense in L^p([0, 1]^dx, R^dy), "
        f"for 1 <= p < infinity and all dx, dy >= 1{f' with {conditions}' * bool(conditions)}."
    )
    yield (
        "On paper: step functions on grids are dense in L^p, and the gaps between cells have measure at most "
        "dx*n*gap."
    )


def _describe_family(family: Family, is_library: bool) -> Iterator[str]:
    if family.proves_density:
        yield from describe_density(family)
    elif not is_library:  # what the user's lemma says is not known, so the scope is given as it was stated
        hypotheses = _format_formulas(family.hypotheses)
        yield f"{family.name} holds for all parameters{f' with {hypotheses}' * bool(hypotheses)}."
    if sizes := [f"{kind} at most {describe_node(bound)}" for kind, bound in family.sizes.items()]:
        yield f"{family.name} has {', '.join(sizes)}."


def _iterate_loop_invariants(family: Family) -> Iterator[tuple[str, Node]]:
    """Yield each invariant of `family`, after the index of its loop."""
    for statement in iterate_statements(family.body):
        if isinstance(statement, LoopStatement):
            yield from ((statement.range.index, invariant) for invariant in statement.invariants)
    if family.token_range:
        yield from ((family.token_range.index, invariant) for invariant in family.token_invariants)


def describe_inferred_invariants(proof_text: str) -> Iterator[str]:
    """Yield the invariants of `proof_text` that are marked as inferred. The checker has proved them."""
    lines = proof_text.splitlines()
    families = [family for name, family in parse_families(proof_text).items() if "." not in name]
    for family in families:
        for index, invariant in _iterate_loop_invariants(family):
            code, _, comment = lines[invariant.span.line_number - 1].partition("#")
            if comment.strip() == INFERRED_COMMENT:
                location = f"the loop over {index}" + f" in {family.name}" * (len(families) > 1)
                yield f"Invariant of {location}: {' '.join(code.split()[1:])}"


def describe_family_proof(query: Query) -> tuple[dict[str, object], list[str]]:
    """Return the figures and the notes of a proof. They give only sizes that are claimed, and so proved."""
    problem = query.problem
    families = parse_families(problem.figures["family"])
    is_library = not query.id.startswith("user.") and "earlier" not in problem.figures
    fixed = ", ".join(f"{name} = {value}" for name, value in problem.figures["fixed"].items())
    notes = [f"Covers the whole lemma. Fixed: {fixed or 'nothing'}."] if is_library else []
    notes += [f"{query.statement.title}: it says only what its own text says."] * (
        "earlier" in problem.figures
    )
    if (premise := problem.figures["premise"]) is not None:
        notes.append(f"Premise: {premise}.")
    own_families = [family for name, family in families.items() if "." not in name]
    notes += [note for family in own_families for note in _describe_family(family, is_library)]
    if isinstance(problem.witness, Mapping):
        notes += describe_inferred_invariants(problem.witness["proof"])
    lines = (line.strip() for family in families.values() for line in family.statement_lines)
    case_counts = Counter(claim.name for claim in problem.claims)
    figures = {
        "covers": "the whole lemma" if is_library else "the families as stated",
        "legend": "; ".join(
            dict.fromkeys(line.removeprefix("let ") for line in lines if line.startswith("let "))
        ),
        "parts": [{"name": name, "cases": count} for name, count in case_counts.items()],
        "sizes": {
            name: {str(k): describe_node(b) for k, b in family.sizes.items()}
            for name, family in families.items()
        },
    }
    return {**problem.figures, **figures}, notes + problem.notes


def _format_entries(entries: ArrayEntries) -> str:
    if () in entries:
        return abbreviate_rational(entries[()])
    rows = groupby(entries.items(), key=lambda item: item[0][0])
    return f"[{', '.join(_format_entries({key[1:]: value for key, value in row}) for _, row in rows)}]"


def format_point(point: FamilyPoint) -> str:
    """Return the assignments of `point`, with an array as a list and a function as its expression."""
    assignments = []
    for name, value in point.valuation.items():
        if callable(value):
            function = point.functions[name]
            assignments.append(f"{name}({', '.join(function.parameters)}) = {format_node(function.body)}")
        else:
            assignments.append(
                f"{name} = {_format_entries(value if isinstance(value, Mapping) else {(): value})}"
            )
    return ", ".join(assignments)


def describe_family_refutation(condition: SideCondition, point: FamilyPoint) -> str:
    """Return why a family is refuted. The checker has evaluated `condition` exactly at `point`."""
    found = f"{condition.found}," if condition.found else "that it fails"
    return f"expected {condition.name}; found {found} at {format_point(point)}"
