"""Run the proof script that accompanies a network: its placed blocks, its outline and its invariants."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from exactnets.prover.outlines.outline import Outline
from exactnets.prover.outlines.relocation import VariableRelocation
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.outcomes import AbstractModel, FailedLemma
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.network import NetworkTrace
from exactnets.trusted.specification.problem import make_indexed_names
from exactnets.util.timeout import limit_time_by_default

from .annotations import BlockPlacement, InvariantAnnotation, NamedValues, get_annotations
from .block import Block
from .construction import DEFAULT_SEARCH_SECONDS, Construction
from .invariants import ProofStage, close_claims, lower_invariant
from .placement import BlockProof, instantiate_block

_block_proofs: WeakKeyDictionary[Block, BlockProof] = WeakKeyDictionary()


def _search_block_proof(block: Block) -> BlockProof:
    from exactnets.prover.driver import discharge_goals

    problem = block.problem
    outline = Outline(problem, fills_gaps=True)
    for name in block.parameters["claims"]:
        outline.expect_claim(name)
    with limit_time_by_default(DEFAULT_SEARCH_SECONDS):
        run_proof_script(outline, block.construction)
        counterexample = discharge_goals(outline, block.construction.probes)
    if counterexample is None:
        return BlockProof(outline, None)
    name, sequent, _ = problem.claims[counterexample.claim]
    values = problem.circuit.evaluate_variables(counterexample.point)
    violated = next(conclusion for conclusion in sequent.conclusions if not conclusion.is_satisfied(values))
    model = AbstractModel(violated, dict(enumerate(values)), None)
    return BlockProof(
        outline, FailedLemma(f"{name}, of the block {block.parameters['title']}", "", sequent, model)
    )


def prove_block(block: Block) -> BlockProof:
    """Return the proof of the claims of `block`. It is cached for later placements."""
    if block not in _block_proofs:
        _block_proofs[block] = _search_block_proof(block)
    return _block_proofs[block]


def _collect_stages(
    outline: Outline, trace: NetworkTrace, extra_invariants: Sequence[object]
) -> Iterator[ProofStage]:
    """Yield the stages of the network's annotations in order, and then `extra_invariants` by layer."""
    relocation = VariableRelocation(trace)
    named_values: dict[str, AffineForm] = {}
    inputs = dict(zip(make_indexed_names("x", len(trace.inputs)), trace.inputs, strict=True))
    for annotation in get_annotations(trace.network):
        match annotation:
            case NamedValues(_, forms):
                named_values |= {name: form.substitute_forms(relocation) for name, form in forms.items()}
            case InvariantAnnotation(layer, claim):
                if clashes := named_values.keys() & outline.problem.forms.keys():
                    raise BadInput(
                        f"{min(clashes)} is both a variable of the statement and a value in the network"
                    )
                yield lower_invariant(outline, trace, layer, claim, ChainMap(named_values, inputs))
            case BlockPlacement(call):
                yield from instantiate_block(outline, annotation, prove_block(call.block), relocation)
    lowered = [lower_invariant(outline, trace, None, claim, {}) for claim in extra_invariants]
    yield from sorted(lowered, key=lambda invariant: max(invariant.opaque_gates, default=0))


def run_proof_script(outline: Outline, construction: Construction) -> None:
    """Add the author's lemmas to `outline`, and prove the claims that follow. The others stay open."""
    traces, invariants = outline.problem.runs, construction.invariants
    if not isinstance(invariants, list | tuple):
        invariants = [invariants]
    if invariants and (len(traces) != 1 or traces[0].network is None):
        raise BadInput(
            "invariants by the names hk_j need one dense or residual network, which runs once"
            f"; found {len(traces)} network evaluation(s)"
        )
    stages_by_run = [
        list(_collect_stages(outline, trace, invariants))
        for trace in traces
        if invariants or get_annotations(trace.network)
    ]
    outline.offered_lemmas += [
        stage for stages in stages_by_run for stage in stages if isinstance(stage, LemmaReference)
    ]
    if construction.outline is not None:
        construction.outline(outline)
    if any(stages_by_run) or outline.authored_lemmas:
        close_claims(outline, stages_by_run)
