"""Theorem 24, as in Section F.3.1: an encoder, the cell of Lemma 28, and the decoder of Lemma 29.

The grid's codewords are 0, 1, 2, ..., so an affine map does the work of Lemma 13 and makes them digits.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import cast

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.approximation_goal import ApproximationGoal, create_goal
from exactnets.library.minwidth.definitions.geometry import create_identity
from exactnets.library.minwidth.definitions.recurrence import extract_first_token_network
from exactnets.library.minwidth.definitions.sequence_error import (
    TokenTargets,
    enumerate_states,
    read_token_targets,
)
from exactnets.library.minwidth.definitions.sequence_substitution import substitute_recurrent_activation
from exactnets.library.minwidth.lemma4.refutation import find_refutation
from exactnets.library.minwidth.lemma5.grid_encoder import GridEncoder
from exactnets.library.minwidth.lemma6.construction import LookupTable
from exactnets.library.minwidth.lemma14 import statement as lemma14
from exactnets.library.minwidth.lemma23.scale_selection import choose_n
from exactnets.library.minwidth.lemma28.construction import (
    IDENTITY,
    choose_shift_factor,
    create_accumulator_cell,
)
from exactnets.library.minwidth.theorem1 import construction as theorem1
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.validators import Box
from exactnets.trusted.networks.activation import RELU
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import BidirectionalCell, RecurrentCell, RecurrentNetwork
from exactnets.trusted.specification.problem import Value

from .statement import bound_activation_error
from .word_table import WordTable, find_word_table

READ_OUT_ERRATUM = "The paper's read-out Q is linear. It must be affine."

ACTIVATION_ERROR_FRACTION = Fraction(1, 64)  # of eps


def _build_relu_network(
    kind: str, tokens: Sequence[TokenTargets], box: Box, word_table: WordTable
) -> Construction:
    """Build the ReLU network of this `kind` that outputs `word_table`, with its outline and witness."""
    levels = word_table.levels
    lemma14.check_hypotheses(len(levels.lows), levels.M)

    # The encoder maps cell i to the digit (i + 1) * shift_factor. The ReLU keeps the drive nonnegative.
    net = DenseBuilder(len(box))
    encoder = GridEncoder(net, net.x, box, word_table.axes)
    shift_factor = choose_shift_factor(len(encoder.codewords))
    (digit,) = net.layer((encoder.output + 1) * shift_factor)

    # This layer is a placeholder for the recurrent cell, which accumulates a word's digits into its code.
    cell_index = net.depth
    (state,) = net.layer(digit)
    cell = create_accumulator_cell(kind, IDENTITY, shift_factor, len(tokens))
    drives = [cell.drive.evaluate_at([(c + 1) * shift_factor]) for c in encoder.codewords]
    codes, claim_names = [], []
    for t, token in enumerate(tokens, 1):
        for i, (code,) in enumerate(enumerate_states(cell, drives, token.visible_token_count, t), 1):
            codes.append(code)
            claim_names.append(f"token {t}, word {i}")

    # The decoder maps each code to its output.
    output_digits = [levels.compute_digits(vector) for outputs in word_table.outputs for vector in outputs]
    table = LookupTable(net, state, tuple(codes), output_digits, levels.M)
    *layers, output = net.finish(*levels.rescale_outputs(table)).layers
    cells: list[RecurrentCell | BidirectionalCell] = [RecurrentCell(layer) for layer in layers]
    cells[cell_index] = cell

    def prove_claims(outline: Outline) -> None:
        get_cell_hint = encoder.prove_cells(outline)
        table_facts = table.prove_entries(outline)
        for i in range(len(drives)):
            outline.claim(f"cell {i + 1}", [get_cell_hint(i), digit, outline.problem.runs[1].outputs])
        outline.claim("the range", [table_facts.decoding.in_range, outline.y])
        for i, name in enumerate(claim_names):
            outline.claim(name, [table_facts.get_entry_hint(i), outline.y])

    witness = {
        "cells": encoder.cells,
        "drives": drives,
        "outputs": word_table.outputs,
        "range": levels.output_range,
        "parts": word_table.parts,
    }
    return Construction(RecurrentNetwork(kind, cells, output), prove_claims, witness)


def build_approximant(goal: ApproximationGoal) -> Construction:
    """Build a recurrent network of width max(dx, dy, 2) that meets `goal`."""
    box, eps, p, phi = goal.box, goal.eps, goal.p, goal.activation
    tokens = read_token_targets(goal)
    relu_eps = eps if phi == RELU else eps * (1 - ACTIVATION_ERROR_FRACTION)
    relu = _build_relu_network(goal.kind, tokens, box, find_word_table(tokens, box, relu_eps, p))
    if phi == RELU:
        return relu
    original = cast(RecurrentNetwork, relu.network)
    max_error = eps * ACTIVATION_ERROR_FRACTION * Fraction(9, 10)  # the sum of the two bounds is rounded up
    n = choose_n(
        phi, lambda n: bound_activation_error(original, phi, n, box, goal.T, p), max_error, original.depth
    )
    witness = relu.witness | {"original": original, "n": n}
    return relu._replace(network=substitute_recurrent_activation(original, phi, n), witness=witness)


def build_construction(narrow: Network | str | None, **parameters: Value) -> Construction:
    goal = create_goal("rnn", parameters)
    narrow = extract_first_token_network(narrow) if isinstance(narrow, Network) else narrow
    lower_witness = theorem1.build_lower_bound_witness(narrow, goal)
    if "narrow" in lower_witness:  # convert it to an RNN, in which each neuron also adds its previous value
        *layers, output = lower_witness["narrow"].layers
        cells = [RecurrentCell(layer, create_identity(len(layer.rows))) for layer in layers]
        lower_witness["narrow"] = RecurrentNetwork("rnn", cells, output, goal.activation)
    upper = build_approximant(goal)
    return upper._replace(witness=upper.witness | lower_witness)


LIBRARY_ENTRY = LibraryEntry(
    build_construction, [READ_OUT_ERRATUM, *theorem1.LIBRARY_ENTRY.errata], find_refutation=find_refutation
)
