"""Prove a network's layer invariants in order, and derive the claims from them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from exactnets.prover.outlines.outline import Outline
from exactnets.prover.outlines.relocation import find_first_gate
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.outcomes import AbstractModel, FailedLemma
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.network import NetworkTrace

MAX_CLAIM_STEP_PAIRS = 5000  # up to this many pairs, every authored lemma is tried on every open claim


@dataclass(frozen=True, slots=True)
class LoweredInvariant:
    """An invariant, as sequents over the circuit. Proofs that use it do not open its `opaque_gates`."""

    name: str
    sequents: list[Sequent]
    opaque_gates: set[int]


# An invariant that is to be proved, or a lemma that a placed block provides.
type ProofStage = LoweredInvariant | LemmaReference
type _ChainResult = tuple[list[LemmaReference], FailedLemma | None]


def lower_invariant(
    outline: Outline, trace: NetworkTrace, layer: int | None, claim: object, names: Mapping[str, AffineForm]
) -> LoweredInvariant:
    """Lower `claim`, which holds after `layer`. If `layer` is None, use the last layer that `claim` reads."""
    location = f"the invariant after layer {layer}" if layer else "an invariant"
    sequents = outline.read_implications(claim, names, location)
    if layer is None:
        neurons = outline.collect_neurons(
            [constraint for sequent in sequents for side in sequent for constraint in side]
        )
        referenced_layers = (
            number
            for number, forms in enumerate(trace.layers, 1)
            if any(neurons & form.row.keys() for form in forms)
        )
        layer = max(referenced_layers, default=0)
    layer_forms = trace.layers[layer - 1] if layer else ()
    opaque_gates = {
        variable for form in layer_forms for variable in form.row if variable >= find_first_gate(trace)
    }
    return LoweredInvariant(f"the invariant after layer {layer}", sequents, opaque_gates)


def _prove_invariant_chain(
    outline: Outline, premises: Sequence[Constraint], stages: Sequence[ProofStage]
) -> _ChainResult:
    """Prove each invariant from `premises` and its predecessor. Return the last lemmas and any failure."""
    from exactnets.prover.outlines.gap_filling import complete_proof

    available: list[LemmaReference] = []
    for index, stage in enumerate(stages):
        if isinstance(stage, LemmaReference):
            available.append(stage)
            continue
        proved = []
        for own_premises, conclusions in stage.sequents:
            sequent = Sequent([*premises, *own_premises], conclusions)
            outcome = complete_proof(outline, sequent, available)
            if isinstance(outcome, list):
                lemma_index = outline.add_lemma(stage.name, sequent, outcome)
                proved.append(LemmaReference(stage.name, sequent, lemma_index, stage.opaque_gates))
            elif isinstance(outcome, AbstractModel):
                block_lemmas = [later for later in stages[index:] if isinstance(later, LemmaReference)]
                return available + block_lemmas, FailedLemma(stage.name, "", sequent, outcome)
        previous = stages[index - 1] if index else None
        is_same_layer = isinstance(previous, LoweredInvariant) and previous.opaque_gates == stage.opaque_gates
        available = available + proved if is_same_layer else proved
    return available, None


def _prove_invariants(
    outline: Outline, claim_indices: Sequence[int], stages_by_run: Sequence[Sequence[ProofStage]]
) -> dict[int, list[LemmaReference]]:
    """Prove the invariants of each run, and return the lemmas that are available to each claim.

    A chain is tried under the premises that all claims share, and if that fails, under each claim's own.
    It is recorded as a failure only if it fails for every claim.
    """
    premises_by_key: dict[Hashable, Constraint] = {}
    keys_by_claim: dict[int, dict[Hashable, None]] = {index: {} for index in claim_indices}  # ordered sets
    for index, keys in keys_by_claim.items():
        for premise in outline.problem.claims[index].sequent.premises:
            if not outline.collect_neurons([premise]):
                key = frozenset(premise.row.items()), premise.relation
                premises_by_key[key], keys[key] = premise, None
    shared_keys = tuple(key for key in premises_by_key if all(key in keys for keys in keys_by_claim.values()))

    @cache
    def prove_chain(run_index: int, keys: tuple[Hashable, ...]) -> _ChainResult:
        return _prove_invariant_chain(
            outline, [premises_by_key[key] for key in keys], stages_by_run[run_index]
        )

    lemmas_by_claim: dict[int, list[LemmaReference]] = {index: [] for index in claim_indices}
    for run_index in range(len(stages_by_run)):
        failures = []
        for index, keys in keys_by_claim.items():
            lemmas, failure = prove_chain(run_index, shared_keys)
            if failure is not None and len(keys) > len(shared_keys):
                lemmas, failure = prove_chain(run_index, tuple(keys))
            lemmas_by_claim[index] += lemmas
            if failure is not None:
                failures.append(failure)
        if failures and len(failures) == len(claim_indices):
            outline.failures.append(failures[0])
    return lemmas_by_claim


def close_claims(outline: Outline, stages_by_run: Sequence[Sequence[ProofStage]]) -> None:
    """Prove each open claim that follows from the invariants, the placed blocks and the authored lemmas."""
    from exactnets.prover.outlines.gap_filling import complete_proof

    claims = outline.problem.claims
    claim_indices = [index for index, claim in enumerate(claims) if claim.role == "claim"]
    lemmas_by_claim = _prove_invariants(outline, claim_indices, stages_by_run)
    authored = outline.authored_lemmas
    if len(authored) * len(claim_indices) > MAX_CLAIM_STEP_PAIRS:
        authored = []
    for index, lemmas in lemmas_by_claim.items():
        if index in outline.proved_claims or outline.failures or not (lemmas or authored):
            continue
        # The premises of a block's claim may follow from an authored lemma, so `lemmas` are tried again.
        hints = [*lemmas, *authored, *lemmas] if authored else lemmas
        outcome = complete_proof(outline, claims[index].sequent, hints, is_claim=True)
        if isinstance(outcome, list):
            outline.record_claim(index, outcome)
