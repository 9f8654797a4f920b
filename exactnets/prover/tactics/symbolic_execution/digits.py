"""Binary digits: summaries that are affine in one digit, and the binary expansion of a bounded integer."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, floor

from exactnets.prover.circuits.input_box import InputBox
from exactnets.prover.elaboration.elaborator import prove_lemma
from exactnets.prover.lra.search_tree.node import InfeasibleNode, SearchNode
from exactnets.prover.lra.search_tree.phase_propagation import (
    GatePhase,
    UndecidedPhase,
    find_deciding_cut,
    get_integer_bounds,
    split_on_integer,
)
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.hints import Cut, Hint, LemmaReference
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row, between
from exactnets.trusted.kernel.rules import Sequent

from .layers import ExecutionLayer
from .polyhedra import Direction, Offset, project_constraints
from .summaries import (
    AffineSummary,
    LayerSegment,
    NameSubstitution,
    SummarizedChain,
    execute_layer,
    summarize_layers,
)

MAX_DIGIT_LAYERS = 4  # in the summary of one digit
MIN_WIDE_RANGE = 64


def _collect_phases(node: SearchNode, layers: Sequence[ExecutionLayer]) -> list[tuple[bool, ...]]:
    """Return the phases up to each of the `layers` that `node` executes with no split and no floor."""
    prefixes: list[tuple[bool, ...]] = [()]
    for layer in layers:
        if isinstance(decisions := execute_layer(node, layer), UndecidedPhase):
            break
        phases = [decision.is_on for decision in decisions if isinstance(decision, GatePhase)]
        if len(phases) < len(decisions):
            break
        prefixes.append((*prefixes[-1], *phases))
    return prefixes[1:]


def _get_offset(node: SearchNode, sides: dict[Direction, Offset], direction: Direction) -> Fraction | None:
    """Return the offset of a guard in `direction`. If it has none, return one that `node` satisfies."""
    if direction in sides:
        return sides[direction][0]
    low = node.compute_minimum(dict(direction))
    return None if low is None else Fraction(1 - low // 1)


def _join_summaries(
    nodes: Sequence[SearchNode], summaries: Sequence[AffineSummary], digit: AffineForm, names: list[int]
) -> AffineSummary | None:
    """Return one summary for both values of `digit`, if their `summaries` differ only by constants."""
    differences = {name: summaries[1].values[name] - summaries[0].values[name] for name in names}
    if any(any(difference.row) for difference in differences.values()):
        return None
    guards = [
        polyhedron
        for summary in summaries
        if (polyhedron := project_constraints(nodes[0].slack_table, summary.guard))
    ]
    if len(guards) < 2 or any(guard.hyperplanes for guard in guards):
        return None
    guard = between(0, digit, 1)
    for direction in guards[0].sides | guards[1].sides:
        offset_at_zero, offset_at_one = (
            _get_offset(node, polyhedron.sides, direction)
            for node, polyhedron in zip(nodes, guards, strict=True)
        )
        if offset_at_zero is None or offset_at_one is None:
            return None
        side = AffineForm(dict(direction)) + offset_at_zero + digit * (offset_at_one - offset_at_zero)
        is_closed = all(
            polyhedron.sides[direction][1] for polyhedron in guards if direction in polyhedron.sides
        )
        guard.append(side >= 0 if is_closed else side > 0)
    values = {
        name: summaries[0].values[name] + digit * difference.get_coefficient(0)
        for name, difference in differences.items()
    }
    return AffineSummary(guard, NameSubstitution(values))


def summarize_digit(
    chain: SummarizedChain, node: SearchNode, start: int, argument: Row
) -> LayerSegment | None:
    """Return a segment from cut `start` in which one binary digit decides the sign of `argument`.

    Its summary saves the split on that digit, for `node` and for later paths.
    """
    if (deciding_cut := find_deciding_cut(node, argument)) is None:
        return None
    name, low_value = deciding_cut
    if (start, name) in chain.failed_digits or get_integer_bounds(node, name) != (low_value, low_value + 1):
        return None
    if len(nodes := split_on_integer(node.fork_node(), {name: 1}, low_value)) < 2:
        return None
    layers, live_names = chain.layers[start : start + MAX_DIGIT_LAYERS], chain.get_live_names(start)
    try:
        phases = [_collect_phases(child, layers) for child in nodes]
        for length, phase_pair in enumerate(zip(*phases, strict=False), 1):
            new_names = [v for v in chain.get_live_names(start + length) if v not in live_names]
            summaries = [summarize_layers(layers[:length], branch_phases) for branch_phases in phase_pair]
            if summary := _join_summaries(nodes, summaries, AffineForm({name: 1}) - low_value, new_names):
                root = SearchNode(chain.slack_table, pinned_variables=[name, *live_names])
                root.append_constraints(summary.guard)
                children = split_on_integer(root, {name: 1}, low_value)
                if all(len(_collect_phases(child, layers[:length])) == length for child in children):
                    segment = LayerSegment(start, start + length, 0, ())
                    chain.add_summary(segment, summary, children, root)
                    return segment
    except InfeasibleNode:
        return None
    chain.failed_digits.add((start, name))
    return None


def find_wide_integers(circuit: Circuit, premises: Sequence[Constraint]) -> Iterator[tuple[int, int, int]]:
    """Yield each integer input that `premises` bound to a wide range, with its least and greatest value."""
    box = InputBox(circuit, premises)

    def compute_minimum(v: int, sign: int) -> int:
        end, is_strict = sign * box.bounds[v, sign], premises[box.premise_indices[v, sign]].relation == ">"
        return floor(end) + 1 if is_strict else ceil(end)

    for v in circuit.inputs:
        if circuit.kinds[v] is GateKind.INTEGER and box.has_finite_bounds([v]):
            low, high = compute_minimum(v, 1), -compute_minimum(v, -1)
            if high - low >= MIN_WIDE_RANGE:
                yield v, low, high


def prove_binary_expansion(proof: ProofBuilder, variable: int, low: int, high: int) -> LemmaReference:
    """Prove that `variable`, an integer from `low` to `high`, is `low` plus a sum of new binary digits."""
    integer = AffineForm({variable: 1})
    remainder, digit_lemmas, digit_bounds = integer - low, [], []
    for exponent in reversed(range((high - low).bit_length())):
        weight = 2**exponent
        digit = proof.problem.circuit.add_floor(remainder / weight)
        premises, remainder = [remainder >= 0, remainder < 2 * weight], remainder - digit * weight
        sequent = Sequent(premises, [*between(0, digit, 1), remainder >= 0, remainder < weight])
        digit_lemmas.append(
            prove_lemma(proof, "a digit", sequent, [digit, Cut(digit, -1, (), Cut(digit, 1))])
        )
        digit_bounds += between(0, digit, 1)
    premises = [integer > low - 1, integer < high + 1]
    bounds, cuts = (
        Sequent(premises, between(low, integer, high)),
        Cut(integer, low - 1, (), Cut(integer, high)),
    )
    bounds_lemma = prove_lemma(proof, "the rounded bounds of an integer", bounds, cuts)
    expansion = Sequent(premises, [*digit_bounds, remainder.equals(0)])
    hints: Hint = [bounds_lemma, digit_lemmas, Cut(remainder + low, low)]
    return prove_lemma(proof, "the digits of an integer", expansion, hints)
