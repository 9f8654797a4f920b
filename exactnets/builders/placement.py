"""Make the claims of a placed block available in the proof about the enclosing network.

The block is proved once, in isolation. Each placement copies that proof onto auxiliary gates of the enclosing
proof, and shows gate by gate that the copies equal the placed neurons. It needs no checker rule.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from exactnets.importers.from_sympy import to_expression_text
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.outlines.relocation import VariableRelocation, find_first_gate
from exactnets.prover.proof.hints import Cut, Hint, LemmaReference
from exactnets.prover.proof.outcomes import AbstractModel, FailedLemma
from exactnets.prover.proof.translation import ProofTranslator
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.kernel.circuit import INTEGER_KINDS, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, equate_all

from .annotations import BlockPlacement
from .block import BlockCall


@dataclass(frozen=True, slots=True)
class BlockProof:
    """The proof of a block's claims, and the claim that has a counterexample, if any."""

    outline: Outline
    failure: FailedLemma | None


def _is_floor_gate(outline: Outline, gate: AffineForm) -> bool:
    return outline.problem.circuit.kinds[max(gate.row)] is GateKind.FLOOR


def prove_gates_equal(
    outline: Outline,
    translator: ProofTranslator,
    counterparts: Iterable[tuple[int, AffineForm]],
    known_equalities: Mapping[int, Constraint],
) -> Hint:
    """Prove that the copy of each source gate equals its counterpart in `outline`, and return those lemmas.

    `counterparts` must be in topological order. `known_equalities` has the same fact for the source variables
    that precede them.
    """
    equalities, lemmas = dict(known_equalities), []
    for variable, counterpart in counterparts:
        copy = AffineForm({translator.translate_variable(variable): 1})
        if copy == counterpart:
            continue
        operands = translator.source.arguments[variable].row
        premises = [equalities[operand] for operand in operands if operand in equalities]
        difference = copy - counterpart
        cuts = Cut(difference, 0, Cut(difference, -1)) if _is_floor_gate(outline, copy) else ()
        equalities[variable] = equality = copy.equals(counterpart)
        lemmas.append(
            outline.prove_auxiliary_lemma("a placed neuron", premises, [equality], [copy, counterpart, cuts])
        )
    return lemmas


def translate_claims(
    source: Outline, target: Outline, translator: ProofTranslator, suffix: str = ""
) -> Iterator[tuple[int, LemmaReference]]:
    """Copy each claim that `source` proves into `target`. Yield its index in `source`, and the new lemma."""
    for name, sequent, steps, claim_index in source.entries:
        if claim_index is not None and source.problem.claims[claim_index].role == "claim":
            name, sequent = name + suffix, translator.translate_sequent(sequent)
            lemma_index = target.add_lemma(name, sequent, translator.translate_steps(steps))
            yield claim_index, LemmaReference(name, sequent, lemma_index)


def _create_argument_gates(
    outline: Outline, call: BlockCall, inputs: Sequence[AffineForm]
) -> Iterator[tuple[AffineForm, AffineForm]]:
    """For each input of the block's circuit, yield a new gate and the term that `call` binds to it."""
    circuit = outline.problem.circuit
    for term in inputs:
        yield circuit.add_linear(term), term
    for name, value in call.variables.items():
        location = f"the variable {name} of the block {call.block.title}"
        term = outline.read_term(to_expression_text(value, location), location)
        if name not in call.block.parameters["integers"]:
            yield circuit.add_linear(term), term
        elif term.denominator == 1 and all(
            circuit.kinds[variable] in INTEGER_KINDS for variable in term.row if variable
        ):
            yield circuit.add_floor(term), term
        else:
            raise BadInput(f"{location} is an integer, but {quote_value(value)} need not be")


def _prove_argument_equality(outline: Outline, gate: AffineForm, term: AffineForm) -> LemmaReference:
    """Prove that `gate` equals `term`. For a floor of an integer term, two cuts exclude every other value."""
    cuts: Hint = ()
    if _is_floor_gate(outline, gate):
        constant = term.row.get(0, 0)
        difference = gate - term + constant
        cuts = Cut(difference, constant, Cut(difference, constant - 1))
    return outline.prove_auxiliary_lemma("a placed variable", [], [gate.equals(term)], [gate, cuts])


def _translate_failure(translator: ProofTranslator, failure: FailedLemma) -> FailedLemma:
    """Return `failure` in the variables of the enclosing proof."""
    sequent = translator.translate_sequent(failure.sequent)
    conclusion, source_values, _ = failure.model
    values = {new: source_values[old] for old, new in translator.variable_map.items() if old in source_values}
    violated = sequent.conclusions[failure.sequent.conclusions.index(conclusion)]
    return failure._replace(sequent=sequent, model=AbstractModel(violated, values, None))


def instantiate_block(
    outline: Outline, placement: BlockPlacement, proof: BlockProof, relocation: VariableRelocation
) -> list[LemmaReference]:
    """Copy the block's `proof` into `outline`, and return the resulting lemmas.

    The first lemma equates the copy's inputs and outputs with the placed ones. The rest are its claims.
    """
    block = placement.call.block
    circuit, trace = block.problem.circuit, block.problem.runs[0]
    inputs = [form.substitute_forms(relocation) for form in placement.inputs]
    arguments = dict(
        zip(circuit.inputs, _create_argument_gates(outline, placement.call, inputs), strict=True)
    )
    variable_map = {variable: max(gate.row) for variable, (gate, _) in arguments.items()}
    translator = ProofTranslator(circuit, proof.outline.get_entry, outline, variable_map)

    equalities = {variable: gate.equals(term) for variable, (gate, term) in arguments.items()}
    placed_gates = [relocation[variable] for variable in placement.gate_variables]
    argument_lemmas = [_prove_argument_equality(outline, gate, term) for gate, term in arguments.values()]
    gate_lemmas = prove_gates_equal(
        outline, translator, enumerate(placed_gates, find_first_gate(trace)), equalities
    )
    copied_outputs = [AffineForm(translator.translate_row(output.row)) for output in trace.outputs]
    placed_outputs = [output.substitute_forms(relocation) for output in placement.outputs]
    conclusions = [*equalities.values(), *equate_all(copied_outputs, placed_outputs)]
    hints = [argument_lemmas, gate_lemmas, copied_outputs]
    lemmas = [outline.prove_auxiliary_lemma("a block is placed", [], conclusions, hints)]

    suffix = f", of the block {block.title}"
    lemmas += [lemma for _, lemma in translate_claims(proof.outline, outline, translator, suffix)]
    if proof.failure is not None:
        outline.failures.append(_translate_failure(translator, proof.failure))
    integer_gates = [gate for gate, _ in arguments.values() if _is_floor_gate(outline, gate)]
    opaque_gates = {max(form.row) for form in (*integer_gates, *placed_gates, *copied_outputs)}
    return [lemma._replace(opaque_gates=opaque_gates) for lemma in lemmas]
