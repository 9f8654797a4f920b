"""Batcher's bitonic sorter. Stage r merges sorted runs of length 2^r, by r + 1 layers of comparators."""

from collections.abc import Sequence

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint
from exactnets.trusted.kernel.forms import AffineForm


def _list_comparator_indices(n: int, stage_count: int) -> list[list[int]]:
    """For each layer, return the partner of each index i: i xor a mask, or i if that is past n."""
    masks = []
    for stage in range(stage_count):
        masks.append(2 ** (stage + 1) - 1)  # compare each run with its neighbour, reversed
        masks += [2**bit for bit in reversed(range(stage))]
    return [[i ^ mask if i ^ mask < n else i for i in range(n)] for mask in masks]


def _append_comparators(
    net: DenseBuilder, values: Sequence[AffineForm], partners: Sequence[int]
) -> list[AffineForm]:
    """Append one layer, and return `values` with the minimum of each pair at its lower index.

    For a pair (a, b), the layer holds relu(z) and relu(-z) for z = a and for z = a - b. Then
    min(a, b) = a - relu(a - b) and max(a, b) = a + relu(b - a).
    """
    arguments = [values[j] - values[i] if j < i else values[i] for i, j in enumerate(partners)]
    neurons = net.layer(*arguments, *[-argument for argument in arguments])
    positive, negative = neurons[: len(values)], neurons[len(values) :]
    outputs = []
    for i, j in enumerate(partners):
        a = positive[min(i, j)] - negative[min(i, j)]
        if i < j:
            outputs.append(a - positive[j])
        elif i > j:
            outputs.append(a + negative[i])
        else:
            outputs.append(a)
    return outputs


def _prove_sorted(outline: Outline, states: Sequence[Sequence[AffineForm]], stage_count: int) -> None:
    """Prove that after r stages, each run of length 2^r is in order."""
    orderings = []
    for stage in range(stage_count + 1):
        state = states[stage * (stage + 1) // 2]
        orderings.append([state[i - 1] <= state[i] for i in range(len(state)) if i % 2**stage])
    merges = [
        outline.fact("a merge", orderings[stage], orderings[stage + 1], at=f"runs of {2**stage}")
        for stage in range(stage_count)
    ]
    outline.claim("in order", merges)


def _prove_permutation(
    outline: Outline, states: Sequence[Sequence[AffineForm]], partners_by_layer: Sequence[Sequence[int]]
) -> None:
    """Prove that no comparator changes how many of its two values are at least t."""
    n = len(states[0])
    reaches = [[outline[f"x{i + 1}_reaches"] for i in range(n)]]
    output_reaches = [outline[f"y{i + 1}_reaches"] for i in range(n)]
    reaches += [[outline.step(value - outline["t"]) for value in state] for state in states[1:-1]]
    reaches.append(output_reaches)
    facts = []
    for layer, partners in enumerate(partners_by_layer, 1):
        for i, j in enumerate(partners):
            if i <= j:
                before = reaches[layer - 1][i] + reaches[layer - 1][j]
                after = reaches[layer][i] + reaches[layer][j]
                hints: Hint = [
                    states[layer][i],
                    states[layer][j],
                    outline.y,
                    outline.collect_local_gates(before, after),
                ]
                facts.append(
                    outline.fact("a comparator", [], after.equals(before), hints, at=f"layer {layer}")
                )
    outline.claim("the same numbers", facts)


def build_construction(n: int) -> Construction:
    stage_count = (n - 1).bit_length()
    partners_by_layer = _list_comparator_indices(n, stage_count)
    net = DenseBuilder(n)
    states = [net.x]  # states[k] is the list after k layers
    for partners in partners_by_layer:
        states.append(_append_comparators(net, states[-1], partners))
    network = net.finish(*states[-1])

    def write_outline(outline: Outline) -> None:
        # The search proves this network faster. The outline serves to locate the fault in a user's network.
        if outline.problem.network != network:
            _prove_sorted(outline, states, stage_count)
            _prove_permutation(outline, states, partners_by_layer)

    return Construction(network, write_outline)


LIBRARY_ENTRY = LibraryEntry(build_construction)
