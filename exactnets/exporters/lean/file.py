"""Assembles the Lean file: the definitions, the checker, the weights, the certificate, and the theorems."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib.resources import files
from typing import NamedTuple, cast

from exactnets.exporters.source import ExportedFile, ExportSource, format_comment, format_name_list
from exactnets.storage.serialization import Certificate
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.strict_json import Json
from exactnets.trusted.checker.verification import CheckedVerdict, ClaimViolation
from exactnets.trusted.specification.statement import INSTANCE

from .claims import LeanProofWriter, LeanTheorem, build_refutation_theorem, group_claims
from .conditions import build_codes_theorem, build_condition_theorem, build_size_theorem
from .context import LeanContext
from .families.theorems import export_families
from .networks import format_definition, get_network_type
from .terms import LeanUnsupportedError

OPTIONS = """\
set_option autoImplicit false
set_option linter.all false
set_option linter.unusedVariables false
set_option maxHeartbeats 0
set_option maxRecDepth 1000000
set_option synthInstance.maxHeartbeats 0
set_option synthInstance.maxSize 1000000
set_option exponentiation.threshold 1000000"""
# The figures of a result that only describe its witness. The others are bounds and measures.
DESCRIPTIVE_FIGURES = {"vacuous", "everywhere", "cells", "cuts", "entries", "levels", "alpha", "box", "ray"}
DESCRIPTIVE_FIGURES |= {"point", "points", "fixed_point"}
INSTANCE_CHECKER = ["Rows", "Circuit", "Rules", "Terms", "Claims", "LayerGates"]
FAMILY_DEFINITIONS = ["Numbers", "Programs", "Network", "ResNet"]
FAMILY_CHECKER = [
    "Rows",
    "Circuit",
    "Rules",
    "Terms",
    "Laws",
    "Syntax",
    "Encoding",
    "Realization",
    "Blocks",
    "Data",
]
_NETWORK_TYPES = ["Dense", "Residual", "Recurrent"]
_INSTANCE_MODULES = [
    "Layer",
    *_NETWORK_TYPES,
    *INSTANCE_CHECKER,
    *(f"{name}Gates" for name in _NETWORK_TYPES),
]
ALL_MODULES = list(dict.fromkeys(["Numbers", *_INSTANCE_MODULES, *FAMILY_DEFINITIONS, *FAMILY_CHECKER]))
IMPORT = "import Lean.Elab.Tactic.ElabTerm"


def read_checker_module(module_name: str) -> str:
    """Return the text of a module of checker/ without its imports, since modules are concatenated."""
    lines = (
        files(__package__).joinpath("checker", f"{module_name}.lean").read_text(encoding="utf-8").splitlines()
    )
    return "\n".join(line for line in lines if not line.startswith("import "))


class LeanFile(NamedTuple):
    """`definitions` and `checker` are the modules of checker/ that precede `body`.

    `theorems` are the names of its theorems. `unchecked` lists what the certificate shows and no theorem
    states.
    """

    title: str
    definitions: list[str]
    checker: list[str]
    body: str
    theorems: list[str]
    unchecked: list[str]

    def list_omissions(self) -> list[str]:
        return [f"Not checked by Lean: {line}." for line in self.unchecked]

    def format_text(self) -> str:
        head = [
            f"Written by exactnets, from {self.title}.",
            "Check it with Lean 4.33: lean FILE.lean",
            "Read the definitions, the weights or the members, and the theorems. Lean checks the rest.",
            *self.list_omissions(),
        ]
        parts = [
            "\n".join([*(format_comment("--", line) for line in head), IMPORT]),
            "/-! # The definitions -/",
            *map(read_checker_module, self.definitions),
            *["/-! # The checker, and the proof that it is sound -/"] * bool(self.checker),
            *map(read_checker_module, self.checker),
            self.body,
        ]
        return "\n\n".join(parts)


class _TheoremCollector:
    """Collects the theorems that can be stated, and the reasons for those that cannot."""

    def __init__(self) -> None:
        self.stated: dict[str, LeanTheorem] = {}
        self.omitted: dict[str, list[str]] = {}  # by the reason
        self._counts = Counter[str]()

    def try_theorem(self, stem: str, description: str, build_theorem: Callable[[], LeanTheorem]) -> None:
        try:
            theorem = build_theorem()
        except LeanUnsupportedError as reason:
            self.omitted.setdefault(str(reason), []).append(description)
            return
        self._counts[stem] += 1
        self.stated[stem if stem == "refutation" else f"{stem}_{self._counts[stem]}"] = theorem

    def list_omissions(self) -> list[str]:
        return [
            f"{format_name_list(descriptions)} ({reason})" for reason, descriptions in self.omitted.items()
        ]


def _state_proof(collector: _TheoremCollector, context: LeanContext, writer: LeanProofWriter) -> list[str]:
    """Add the theorems of a proof to `collector`, and return the parts of the result that none of them
    states.
    """
    problem = context.problem
    for codes in problem.codes:
        description = "that different words have different codes"
        collector.try_theorem("condition", description, partial(build_codes_theorem, context, codes))
    has_codes_theorem = bool(
        collector.stated
    )  # then the claims, which only lead to those codes, are not needed
    for clause in [] if has_codes_theorem else group_claims(problem):
        collector.try_theorem("claim", clause.name or "the claim", partial(writer.build_theorem, clause))
    for condition in problem.conditions:
        collector.try_theorem(
            "condition", condition.name, partial(build_condition_theorem, context, condition)
        )
    figures = [name for name in problem.figures if name not in DESCRIPTIVE_FIGURES]
    unchecked = [f"what exactnets reports as {', '.join(figures)}"] if figures else []
    supporting = any(claim.role == "support" for claim in problem.claims) and not (
        problem.lemma or has_codes_theorem
    )
    if supporting or not all(condition.is_necessary for condition in problem.conditions):
        unchecked.append("the argument that leads from supporting claims and conditions to the result")
    return unchecked


def _format_section(title: str, lines: Iterable[str]) -> str:
    return "\n\n".join([f"/-! # {title} -/", *lines])


def _build_family_file(verdict: CheckedVerdict) -> LeanFile:
    if verdict.refutation is not None:
        raise BadInput("Lean takes a family's proof, but this certificate refutes one")
    try:
        definitions, evidence, theorems, omissions = export_families(verdict.query.problem)
    except LeanUnsupportedError as reason:
        raise BadInput(f"this certificate cannot be exported to Lean: {reason}") from None
    body = [OPTIONS, "namespace ExactNets.Family.Certificate", _format_section("The members", definitions)]
    body.append(
        _format_section("The certificate", ["\n".join(["namespace Evidence", *evidence, "end Evidence"])])
    )
    body.append(_format_section("The theorems", theorems.values()))
    body.append("\n".join(f"#print axioms «{name}»" for name in theorems) + "\n")
    title = f"a proof of {verdict.query.id} for all parameters"
    return LeanFile(title, FAMILY_DEFINITIONS, FAMILY_CHECKER, "\n\n".join(body), list(theorems), omissions)


def build_lean_file(verdict: CheckedVerdict) -> LeanFile:
    query, refutation = verdict.query, verdict.refutation
    if query.scope != INSTANCE:
        return _build_family_file(verdict)
    context, collector, writer, unchecked = LeanContext(query), _TheoremCollector(), None, []
    if refutation is None:
        writer = LeanProofWriter(
            context, cast(Mapping[str, Json], Certificate.from_checked_verdict(verdict).data)["proof"]
        )
        unchecked = _state_proof(collector, context, writer)
    elif isinstance(refutation, ClaimViolation):
        collector.try_theorem(
            "refutation", refutation.claim.name, partial(build_refutation_theorem, context, refutation)
        )
    else:
        collector.try_theorem(
            "refutation", refutation.name, partial(build_condition_theorem, context, refutation)
        )
    if not collector.stated:
        reasons = "; ".join(collector.list_omissions() + unchecked)
        raise BadInput(f"Lean would check nothing of this certificate: {reasons}")
    for name, network in context.networks.given.items():
        collector.try_theorem(
            "size", "the width and the depth", partial(build_size_theorem, context, name, network)
        )
    networks = context.networks.used
    if derived := [name for name in context.networks.derived if name in networks]:
        unchecked.append(f"how the statement derives the weights of {', '.join(derived)}")

    kinds = sorted({get_network_type(network) for network in networks.values()})
    body = [OPTIONS, "namespace ExactNets.Certificate"]
    body.append(
        _format_section(
            "The weights", (format_definition(name, network) for name, network in networks.items())
        )
    )
    checker = []
    if writer is not None and writer.lemmas:
        checker = [*INSTANCE_CHECKER, *(f"{kind}Gates" for kind in kinds), "Data"]
        body.append(
            _format_section(
                "The certificate", [f"namespace Evidence\n{writer.format_evidence()}\nend Evidence"]
            )
        )
    body.append(
        _format_section(
            "The theorems", (theorem.format_text(name) for name, theorem in collector.stated.items())
        )
    )
    body.append("\n".join(f"#print axioms {name}" for name in collector.stated) + "\n")
    title = f"a {'proof' if refutation is None else 'refutation'} of {query.id}"
    if refutation is None and query.problem.figures.get("vacuous"):
        title += ", in which no point meets the assumptions of some claim"
    definitions, left_out = ["Numbers", "Layer", *kinds], collector.list_omissions() + unchecked
    return LeanFile(title, definitions, checker, "\n\n".join(body), list(collector.stated), left_out)


def export_lean(subject: ExportSource) -> ExportedFile:
    if subject.query is None:
        raise BadInput("Lean checks a certificate, and this is only a network")
    if subject.result is None or subject.result.checked_verdict is None:
        raise BadInput("the certificate does not replay, so Lean would not accept it; see exactnets verify")
    file = build_lean_file(subject.result.checked_verdict)
    return ExportedFile(
        file.format_text().encode(), [f"Theorems: {format_name_list(file.theorems)}.", *file.list_omissions()]
    )
