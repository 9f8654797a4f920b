"""The definitions, the evidence and the theorems for the families of one certificate."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from exactnets.exporters.lean.terms import LeanUnsupportedError
from exactnets.exporters.source import format_comment
from exactnets.trusted.base.errors import quote_value
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.vcgen.conditions import VerificationCondition
from exactnets.trusted.vcgen.generator import ConditionGenerator
from exactnets.trusted.vcgen.instances import ListedPremise, parse_premises
from exactnets.trusted.vcgen.program import Family, SizeKind
from exactnets.trusted.vcgen.size_claims import describe_size_claim
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import list_unchecked_conditions, parse_point

from .claims import ClaimsScript, format_claim_statement, format_claims_lemma_name, list_claim_binders
from .printer import format_projection
from .programs import ProgramPrinter, get_lean_name
from .realization import RealizationScript, format_network_statement
from .refutations import RefutationTable
from .residual import ResidualScript, format_resnet_statement
from .script import ListedProofs, format_assumptions


class FamilyTheorems(NamedTuple):
    """`theorems` holds each text by its name. `omissions` are what only the certificate shows."""

    definitions: list[str]
    evidence: list[str]
    theorems: dict[str, str]
    omissions: list[str]


def _read_listed_proofs(
    families: Mapping[str, Family], witness: Mapping[str, object]
) -> dict[str, ListedProofs]:
    """Return the premises of each family's conditions. The checker has accepted `witness`."""
    premise_lists = iter(cast(Sequence[object], witness["premises"]))
    examples, listed = cast(Mapping[str, Sequence[object]], witness["examples"]), dict[str, ListedProofs]()
    for name, family in families.items():
        proofs = defaultdict[object, list[tuple[VerificationCondition, Sequence[ListedPremise]]]](list)
        for condition in ConditionGenerator(family).generate_conditions():
            proofs[condition.goal].append(
                (condition, parse_premises(next(premise_lists), "witness.premises"))
            )
        for example in examples.get(name, ()):
            for _ in list_unchecked_conditions(family, parse_point(family, example)):
                next(premise_lists)
        listed[name] = cast(ListedProofs, proofs)
    return listed


def _apply_to_binders(lemma: str, binders: Sequence[str]) -> str:
    return f"({' '.join([lemma, '(K := K)', *(binder[1:].partition(' : ')[0] for binder in binders)])})"


class FamilyExporter:
    def __init__(self, families: Mapping[str, Family]) -> None:
        self.programs = {name: ProgramPrinter(family) for name, family in families.items()}
        self.table = RefutationTable()
        self.lemmas: list[str] = []
        self.theorems: dict[str, str] = {}
        self.omissions: list[str] = []

    def _add_theorem(self, name: str, label: str, statement: str, proof: str) -> None:
        self.theorems[name] = f"{format_comment('--', label)}\ntheorem «{name}» {statement} :=\n  {proof}"

    def add_claims(self, family: Family, listed: ListedProofs) -> None:
        if not family.claims:
            return
        lemma, proof = (
            format_claims_lemma_name(family),
            ClaimsScript(self.programs[family.name], self.table, listed).write_proof(),
        )
        statement = format_claim_statement(family, family.claims.values())
        self.lemmas.append(f"theorem {lemma.removeprefix('Evidence.')} {statement} :=\n{proof}")
        applied = _apply_to_binders(lemma, list_claim_binders(family))
        for position, (name, claim) in enumerate(family.claims.items()):
            self._add_theorem(
                f"{get_lean_name(family)}_claim_{position + 1}",
                f"the claim of {family.name} named {quote_value(name)}",
                format_claim_statement(family, [claim]),
                f"kernel% {format_projection(applied, position, len(family.claims))}",
            )

    def add_network(self, family: Family) -> None:
        """Add the theorem that a network computes the member, and list the sizes that it does not bound."""
        name, is_dense = get_lean_name(family), family.kind == "dense"
        stated = [SizeKind.WIDTH, SizeKind.DEPTH]  # a `ResNet` has the width 1 by its definition
        try:
            script_type = RealizationScript if is_dense else ResidualScript
            proof = script_type(family, self.programs, self.table).write_proof()
        except LeanUnsupportedError as reason:
            self.omissions.append(f"that a network computes the member of {family.name} ({reason})")
            stated = []
        else:
            statement = format_network_statement(family) if is_dense else format_resnet_statement(family)
            self.lemmas.append(f"theorem network_of_{name} {statement} :=\n{proof}")
            applied = _apply_to_binders(
                f"Evidence.network_of_{name}", format_assumptions(family.parameters, family.hypotheses, "h")
            )
            self._add_theorem(
                f"{name}_network",
                f"a network computes the member of {family.name}",
                statement,
                f"kernel% {applied}",
            )
        if others := [describe_size_claim(family, kind) for kind in family.sizes if kind not in stated]:
            self.omissions.append(f"{family.name}: {', '.join(others)}")


def export_families(problem: Problem) -> FamilyTheorems:
    """Raise LeanUnsupportedError unless every claim of every family gets a theorem."""
    witness = cast(Mapping[str, object], problem.witness)
    families = parse_families(str(witness["proof"]))
    if recurrent := [name for name, family in families.items() if family.kind == "rnn"]:
        raise LeanUnsupportedError(f"{recurrent[0]} is an RNN, and Lean has no rule for a family's tokens")
    if len(set(map(get_lean_name, families.values()))) < len(families):
        raise LeanUnsupportedError("two families have names that differ only in punctuation")
    exporter, listed = FamilyExporter(families), _read_listed_proofs(families, witness)
    for name, family in families.items():
        exporter.add_network(family)
        exporter.add_claims(family, listed[name])
    omissions = [
        *exporter.omissions,
        "that the hypotheses can hold, and that no term needs a default value, as 1/0 does",
    ]
    if premise := problem.figures.get("premise"):
        omissions.append(f"the step from the theorems to the result: {premise}")
    if any(family.proves_density for family in families.values()):
        omissions.append("the step from the two claims of the specification to density in L^p")
    definitions = [program.format_definition() for program in exporter.programs.values()]
    return FamilyTheorems(
        definitions, [*exporter.table.format_declarations(), *exporter.lemmas], exporter.theorems, omissions
    )
