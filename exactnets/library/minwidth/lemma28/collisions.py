"""The search for a witness of Lemma 28 or 30 for a user's network: its digits, or a collision."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from math import gcd, lcm

from exactnets.builders.construction import Construction
from exactnets.library.minwidth.definitions.recurrence import (
    expect_recurrent_network,
    find_recurrent_cell,
    unroll_from_drives,
)
from exactnets.library.minwidth.definitions.words import MAX_DIGIT, WordPosition
from exactnets.trusted.base.validators import Vector, find_duplicate
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import BidirectionalCell, RecurrentNetwork
from exactnets.trusted.specification.problem import Problem

from .two_runs import get_shift_factors, prove_distinct_codes

MAX_GATE_EVALUATIONS = 200_000  # in the search for a collision; words of length 1 are always evaluated


def _compute_drives(network: RecurrentNetwork, codewords: Vector) -> list[Vector]:
    """Return the drive of the recurrent cell at each of `codewords`."""
    circuit = Circuit()
    (encoder,) = network.unroll_cells(circuit, [[circuit.add_input()]], stop=find_recurrent_cell(network))
    drives = []
    for c in codewords:
        values = circuit.evaluate_variables([c])
        drives.append(tuple(z.evaluate_at(values) for z in encoder.outputs))
    return drives


def _enumerate_codes(
    network: RecurrentNetwork, drives: Sequence[Vector], T: int
) -> Iterator[list[tuple[WordPosition, Fraction]]]:
    """Yield the codes of the words of length 1, 2, ..., a list for each length, within MAX_GATE_EVALUATIONS.

    For a BRNN, each word is padded to length `T` with codeword 1.
    """
    evaluation_count = 0
    is_rnn = network.kind == "rnn"
    for length in range(1, T + 1):
        circuit = Circuit()
        padded_length = length if is_rnn else T
        traces = unroll_from_drives(
            network, circuit, [[circuit.add_input() for _ in drives[0]] for _ in range(padded_length)]
        )
        evaluation_count += len(drives) ** length * len(circuit)
        if evaluation_count > MAX_GATE_EVALUATIONS and length > 1:
            return
        codes = []
        for prefix in product(range(1, len(drives) + 1), repeat=length):
            word = prefix + (1,) * (padded_length - length)
            values = circuit.evaluate_variables([z for i in word for z in drives[i - 1]])
            for t in range(padded_length if is_rnn else 1, padded_length + 1):
                codes.append(((word, t), traces[t - 1].outputs[0].evaluate_at(values)))
        yield codes


def _find_collision(
    network: RecurrentNetwork, drives: Sequence[Vector], T: int
) -> tuple[WordPosition, WordPosition] | None:
    """Return a shortest collision, or None. Ties prefer equal tokens, and then a nonzero code."""
    position_by_code: dict[Fraction, WordPosition] = {}
    for codes in _enumerate_codes(network, drives, T):
        ranked_collisions = []
        for position, code in codes:
            previous = position_by_code.get(code, position)
            position_by_code[code] = position
            if previous != position:
                rank = (previous[1] != position[1], code == 0)
                ranked_collisions.append((rank, (previous, position)))
        if ranked_collisions:
            return min(ranked_collisions, key=lambda ranked: ranked[0])[1]
    return None


def _find_digit_witness(
    network: RecurrentNetwork, drives: Sequence[Vector], T: int
) -> dict[str, object] | None:
    """Return the witness {"digits", "unit"} for `drives`, or None if the outline does not apply."""
    factors = get_shift_factors(network)
    forward_drives = [drive[0] for drive in drives]
    if factors is None or min(min(drive) for drive in drives) <= 0 or find_duplicate(forward_drives):
        return None
    divisor = Fraction(
        gcd(*[z.numerator for z in forward_drives]), lcm(*[z.denominator for z in forward_drives])
    )
    digits = [int(z / divisor) for z in forward_drives]
    unit = [z / digits[0] for z in drives[0]]
    if any(drive != tuple(n * u for u in unit) for n, drive in zip(digits, drives, strict=True)):
        return None
    if not all(0 < factor * (max(digits) + 1) <= 1 for factor in factors) or max(digits) > MAX_DIGIT:
        return None
    cell = network.cells[-1]
    if isinstance(cell, BidirectionalCell):
        least_significant_unit = abs(cell.A.weight[0][0]) * unit[0] * factors[0] ** (T - 1)
        if abs(cell.B.weight[0][0]) * unit[1] / factors[1] > least_significant_unit:
            return None
    return {"digits": digits, "unit": unit} if network.output.weight[0][0] else None


def adopt_network(
    kind: str, user_network: Network, codewords: Vector, T: int, **as_printed_only: object
) -> Construction:
    """Find a witness for a user's network. With no digits and no collision, the statement enumerates the
    words.
    """
    network = expect_recurrent_network(Problem(user_network, None), kind, 1, 1)
    drives = _compute_drives(network, codewords)
    witness = _find_digit_witness(network, drives, T)
    if witness is None and (positions := _find_collision(network, drives, T)) is not None:
        witness = {"collision": [{"word": word, "token": t} for word, t in positions]}
    return Construction(network, partial(prove_distinct_codes, network=network, T=T), witness or {})
