"""A theorem for each claim of a proof, with the lemmas behind it, or for the claim that a point refutes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, cast

from exactnets.exporters.source import format_comment
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.base.strict_json import Json
from exactnets.trusted.checker.verification import ClaimViolation
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.replay import read_sequents
from exactnets.trusted.specification.lemma import UNNAMED_CLAIM
from exactnets.trusted.specification.problem import EncodedClaim as Linear
from exactnets.trusted.specification.problem import Problem

from . import terms
from .cases import LeanUsableFact, prove_region_empty
from .claim_translator import read_claim, read_term
from .context import LeanContext
from .networks import format_list
from .proofs import format_proved_facts
from .scope import LeanEvidence, LeanScope
from .terms import LeanClaim, LeanPrecedence, LeanUnsupportedError, format_operand

# This lets any claim follow `if`.
CLASSICAL_DECIDABILITY = "attribute [local instance high] Classical.propDecidable in\n"


class LeanTheorem(NamedTuple):
    """`source` is the text after the theorem's name, and `label` is its comment."""

    label: str
    source: str
    preamble: str = ""

    def format_text(self, name: str) -> str:
        return f"{format_comment('--', self.label)}\n{self.preamble}theorem {name}{self.source}"


class LeanClaimGroup(NamedTuple):
    """The indices of the linear claims with one name, and their source text (assume, show), if any."""

    name: str
    claim_indices: list[int]
    source_text: tuple[str, str] | None


def _get_claim_texts(problem: Problem) -> Mapping[str, tuple[str, str]]:
    return {} if problem.lemma is None else problem.lemma.claims


def get_group_name(problem: Problem, claim: Linear) -> str:
    return (
        UNNAMED_CLAIM if UNNAMED_CLAIM in _get_claim_texts(problem) and claim.role == "claim" else claim.name
    )


def group_claims(problem: Problem) -> list[LeanClaimGroup]:
    """Group the linear claims by name. The coverage claims of a Piecewise are in no group."""
    groups = {
        name: LeanClaimGroup(name, [], source_text) for name, source_text in _get_claim_texts(problem).items()
    }
    for number, claim in enumerate(problem.claims):
        if claim.role != "hypothesis" or problem.lemma is None:
            name = get_group_name(problem, claim)
            groups.setdefault(name, LeanClaimGroup(name, [], None)).claim_indices.append(number)
    return list(groups.values())


def describe_name(name: str) -> str:
    """Quote `name` as a label, since a user's name may say more than the theorem does."""
    return f"named {quote_value(name)}"


def _state_with_fallback(
    group: LeanClaimGroup, build_theorem: Callable[[LeanClaimGroup, str], LeanTheorem]
) -> LeanTheorem:
    """Build the theorem from the source text or, if that is unsupported, from its linear claims."""
    label = f"the claim {describe_name(group.name)}" if group.name else "the claim"
    attempts = [(group, label)]
    if group.source_text and group.claim_indices:
        attempts.append((group._replace(source_text=None), f"{label}, as its linear claims"))
    for attempt in attempts:
        try:
            return build_theorem(*attempt)
        except (LeanUnsupportedError, BadInput) as error:
            reason = str(error)
        except RecursionError:
            reason = "it is nested too deeply"
    raise LeanUnsupportedError(reason)


def _translate_group(scope: LeanScope, group: LeanClaimGroup) -> LeanClaim:
    if group.source_text:
        return read_claim(scope, *group.source_text)
    return terms.make_conjunction(
        [scope.translate_sequent(scope.context.problem.claims[n].sequent) for n in group.claim_indices]
    )


class LeanProofWriter:
    def __init__(self, context: LeanContext, proof: Json) -> None:
        problem = context.problem
        self.context, self.entries = context, cast(Sequence[Mapping[str, Json]], proof)
        self.facts = read_sequents(problem.circuit, [claim.sequent for claim in problem.claims], proof)
        self._usable = {
            entry["claim"]: LeanUsableFact.from_sequent(context.circuit, number, self.facts[number])
            for number, entry in enumerate(self.entries)
            if "claim" in entry
        }
        self._coverage_claims = [
            number for number, claim in enumerate(problem.claims) if claim.role == "hypothesis"
        ]
        self.lemmas: dict[LeanEvidence, str] = {}
        self.has_floor = GateKind.FLOOR in problem.circuit.kinds
        self._field = "{K : Type} [OrderedField K]" + " [HasFloor K]" * self.has_floor

    def build_theorem(self, group: LeanClaimGroup) -> LeanTheorem:
        return _state_with_fallback(group, self._build_labelled_theorem)

    def _build_labelled_theorem(self, group: LeanClaimGroup, label: str) -> LeanTheorem:
        scope = LeanScope(self.context, "K", read_term)
        claim, numbers = (
            _translate_group(scope, group),
            group.claim_indices + (self._coverage_claims if group.source_text else []),
        )
        cases = prove_region_empty(claim.fails, [self._usable[number] for number in numbers])
        evidence = LeanEvidence(
            f'Claim.Holds (value p) (data% "{claim.data}")',
            f'Claim.holds (computes p) proved _ (data% "{cases}") (by decide +kernel)',
        )
        return LeanTheorem(
            label,
            self._format_theorem_source(scope, claim, evidence),
            CLASSICAL_DECIDABILITY * ("ite " in claim.data),
        )

    def _format_theorem_source(self, scope: LeanScope, claim: LeanClaim, evidence: LeanEvidence) -> str:
        kinds, inputs = self.context.circuit.kinds, sorted(scope.inputs.items())
        reals, integers = (
            [(v, name) for v, name in inputs if kinds[v] is kind]
            for kind in (GateKind.REAL, GateKind.INTEGER)
        )
        binders = _format_binders([name for _, name in reals], "K") + _format_binders(
            [name for _, name in integers], "Int"
        )
        outputs, lines = scope.outputs, [f"{equation} ∧" for equation in scope.equations]
        if outputs:
            lines = [
                f"∃ {' '.join(outputs)} : K, {lines[0]}",
                *lines[1:],
                format_operand(claim, LeanPrecedence.AND),
            ]
        point = ", ".join(format_list(f"({v}, {name})" for v, name in side) for side in (reals, integers))
        all_evidence = [*scope.evidence, evidence]
        lemmas = [self.lemmas.setdefault(one, f"lemma_{len(self.lemmas) + 1}") for one in all_evidence]
        parts = [*(f"Evidence.value p'' {v}" for v in outputs.values()), *["?_"] * len(lemmas)]
        statement = "\n      ".join(lines or [claim.text])
        refine = f"; refine ⟨{', '.join(parts)}⟩" if outputs else ""
        return (
            f" {self._field}{binders} :\n    {statement} := by\n"
            f"  let p'' : Point K := ⟨{point}⟩{refine}\n"
            "  by_kernel " + ", ".join(f"Evidence.{lemma} p''" for lemma in lemmas)
        )

    def format_evidence(self) -> str:
        """Return the certificate as Lean declarations. Call this last, since theorems may add gates to the
        circuit.
        """
        point = f"{self._field} (p : Point K)"
        floors = "(fun _ => inferInstance)" if self.has_floor else "(fun h => absurd h (by decide +kernel))"
        lines = [
            *format_proved_facts(self.context.circuit, self.facts, self.entries, self.has_floor),
            "noncomputable def value {K : Type} [OrderedField K] (p : Point K) := circuit.value p",
            f"theorem computes {point} : circuit.Computes (value p) :=",
            f"  Circuit.computes (by decide +kernel) {floors} p",
        ]
        for (statement, proof), name in self.lemmas.items():
            lines.append(f"theorem {name} {point} :\n    {statement} :=\n  {proof}")
        return "\n".join(lines)


def _format_binders(names: Sequence[str], type_name: str) -> str:
    return f" ({' '.join(names)} : {type_name})" if names else ""


def _build_violation_theorem(
    context: LeanContext, violation: ClaimViolation, group: LeanClaimGroup, label: str
) -> LeanTheorem:
    scope, circuit = LeanScope(context, "Rat", read_term), context.circuit
    claim = _translate_group(scope, group)
    values = circuit.evaluate_variables([violation.values[v] for v in context.problem.circuit.inputs])
    inputs = {name: v for v, name in sorted(scope.inputs.items())}
    variables = inputs | scope.outputs
    binders = " ".join(
        f"({name} : {'Int' if circuit.kinds[v] is GateKind.INTEGER else 'Rat'})"
        for name, v in variables.items()
    )
    lines = [f"{name} = {format_rational(values[v])}" for name, v in inputs.items()]
    lines += [*scope.equations, terms.negate_claim(claim).text]
    statement, proof = " ∧\n      ".join(lines), "by decide +kernel"
    if variables:
        statement = f"∃ {binders},\n      {statement}"
        proof = f"⟨{', '.join(format_rational(values[v]) for v in variables.values())}, {proof}⟩"
    return LeanTheorem(f"a point that refutes {label}", f" :\n    {statement} :=\n  {proof}")


def build_refutation_theorem(context: LeanContext, violation: ClaimViolation) -> LeanTheorem:
    """Return the theorem that the claim fails at the counterexample, which Lean's kernel evaluates."""
    problem, name = context.problem, get_group_name(context.problem, violation.claim)
    group = LeanClaimGroup(name, [problem.claims.index(violation.claim)], _get_claim_texts(problem).get(name))
    return _state_with_fallback(group, partial(_build_violation_theorem, context, violation))
