"""Prove a lemma for a user's network from the proof for a reference network that computes the same function.

The reference network and its proof are copied onto auxiliary gates, so the checker needs no rule for this.
"""

from exactnets.prover.circuits.cone_of_influence import collect_fanin
from exactnets.prover.outlines.gap_filling import complete_proof
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.translation import ProofTranslator
from exactnets.trusted.kernel.forms import AffineForm, equate_all
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem

from .annotations import get_annotations
from .block import Block
from .construction import Construction
from .placement import prove_gates_equal, translate_claims
from .script_runner import prove_block


def _collect_claim_gates(problem: Problem) -> list[int]:
    """Return the gates of the claims' own terms, in an order that does not depend on the network."""
    circuit = problem.circuit
    outputs = {variable for output in problem.runs[0].outputs for variable in output.row}
    referenced = {
        variable for claim in problem.claims for side in claim.sequent for row, _ in side for variable in row
    }
    fanin = collect_fanin(circuit, referenced - outputs, outputs)
    return [variable for variable in fanin if variable and variable not in circuit.inputs]


def _is_transfer_useful(reference: Construction, network: Network) -> bool:
    """Return whether `reference` has proof hints that cannot be applied to `network` directly."""
    if reference.network is None:
        return False
    if (reference.network.inputs, reference.network.outputs) != (network.inputs, network.outputs):
        return False
    if get_annotations(reference.network):  # annotations belong to the object, so an equal network has none
        return True
    return bool(reference.outline or reference.invariants) and reference.network != network


def transfer_proof(outline: Outline, reference: Construction) -> bool:
    """Prove the claims of `outline` by way of `reference`, and return whether that succeeded.

    It succeeds if the two networks are shown to be equal under the premises that all claims share.
    """
    problem = outline.problem
    if problem.lemma is None or not _is_transfer_useful(reference, problem.network):
        return False
    block = Block(problem.lemma, reference)
    source = block.problem
    source_outputs = source.runs[0].outputs

    input_map = dict(zip(source.circuit.inputs, problem.circuit.inputs, strict=True))
    network_translator = ProofTranslator(source.circuit, outline.get_entry, outline, input_map)
    copied_outputs = [AffineForm(network_translator.translate_row(output.row)) for output in source_outputs]
    first, *others = [claim.sequent for claim in problem.claims]
    shared_premises = [
        premise for premise in first.premises if all(premise in other.premises for other in others)
    ]
    equality = Sequent(shared_premises, equate_all(copied_outputs, outline.y))
    if not isinstance(steps := complete_proof(outline, equality, [], is_claim=True), list):
        return False
    name = "the network equals ours"
    equality_lemma = LemmaReference(name, equality, outline.add_lemma(name, equality, steps))

    source_outline = prove_block(block).outline
    translator = ProofTranslator(
        source.circuit, source_outline.get_entry, outline, network_translator.variable_map
    )
    output_equalities = {
        max(output.row): conclusion
        for output, conclusion in zip(source_outputs, equality.conclusions, strict=True)
    }
    claim_gates = [AffineForm({variable: 1}) for variable in _collect_claim_gates(problem)]
    counterparts = zip(_collect_claim_gates(source), claim_gates, strict=True)
    gate_lemmas = prove_gates_equal(outline, translator, counterparts, output_equalities)
    for claim_index, lemma in translate_claims(source_outline, outline, translator):
        outline.prove_claim_case(claim_index, [equality_lemma, gate_lemmas, lemma])
    return True
