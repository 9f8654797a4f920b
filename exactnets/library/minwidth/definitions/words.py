"""The statement of Lemmas 28 and 30: a recurrent network's outputs distinguish words of codewords.

A *position* is a word and one of its tokens. In an RNN the word ends at that token; in a BRNN it has length
T. The *code* of a position is the network's output there. The witness selects how the codes are compared.
"""

from collections.abc import Sequence
from itertools import product

from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import (
    Vector,
    check_length,
    expect_distinct,
    expect_integer,
    expect_list,
    parse_object,
    parse_vector,
)
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import FALSE, ZERO, AffineForm, equate_all
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import Distinct, InjectiveCodes, evaluate_network_output

from .recurrence import expect_recurrent_network, find_recurrent_cell, unroll_from_drives

MAX_ENUMERATION_COST = 2_000_000  # the number of words times the number of gates
MAX_DIGIT = 2**64
DISTINCT_CODES = "a code of its own for each word"

type WordPosition = tuple[tuple[int, ...], int]  # codewords and tokens are numbered from 1


def _state_by_digits(problem: Problem, network: RecurrentNetwork, codewords: Vector, T: int) -> None:
    """Claim that codeword i has the drive digits[i] * unit, and that equal codes imply equal positions."""
    witness = parse_object(problem.witness, "witness", ["digits", "unit"])
    digits = expect_distinct(expect_list(expect_integer(-MAX_DIGIT, MAX_DIGIT)))(
        witness["digits"], "witness.digits"
    )
    check_length(digits, len(codewords), "witness.digits", "one for each codeword")
    circuit = problem.circuit
    (x,) = problem.add_inputs(1)
    (encoder,) = network.unroll_cells(circuit, [[x]], stop=find_recurrent_cell(network))
    unit = parse_vector(witness["unit"], "witness.unit")
    check_length(
        unit, len(encoder.outputs), "witness.unit", "one for each neuron of the first recurrent cell"
    )
    drive = [problem.define_variable(f"drive{j}", z) for j, z in enumerate(encoder.outputs, 1)]
    problem.runs.append(encoder._replace(outputs=drive))
    for i, (c, digit) in enumerate(zip(codewords, digits, strict=True), 1):
        problem.add_claim(
            f"digit {i}", [x.equals(c)], equate_all(drive, [digit * u for u in unit]), "support"
        )

    def add_run(digit_name: str, output_name: str) -> tuple[list[AffineForm], list[AffineForm]]:
        """Run the network on a new word of T integer variables. Return the word and its T codes."""
        word = [problem.add_input(f"{digit_name}[{t}]", integer=True) for t in range(1, T + 1)]
        traces = unroll_from_drives(network, circuit, [[digit * u for u in unit] for digit in word])
        problem.runs += traces
        codes = [
            problem.name_variable(f"{output_name}[{t}]", trace.outputs[0])
            for t, trace in enumerate(traces, 1)
        ]
        return word, codes

    n, y = add_run("n", "y")
    m, z = add_run("m", "z")

    # The total distance of the 2T digits from [low, high]. One premise, excess <= 0, then bounds them all.
    low, high = min(digits), max(digits)
    excess = ZERO
    for t in range(T):
        distances = [circuit.add_relu(gap) for digit in (n[t], m[t]) for gap in (low - digit, digit - high)]
        excess = problem.define_variable(f"stray[{t + 1}]", sum(distances, excess))

    for t in range(1, T + 1):
        word_length = t if network.kind == "rnn" else T
        for s in range(1, t + 1):  # the two runs are symmetric, so s > t is redundant
            premises = [excess <= 0, y[t - 1].equals(z[s - 1])]
            same_position = equate_all(n[:word_length], m[:word_length]) if s == t else [FALSE]
            problem.add_claim(f"tokens {t} and {s}", premises, same_position, "support")


def _describe_position(position: WordPosition, kind: str) -> str:
    word, t = position
    text = f"({', '.join(map(str, word))})"
    return f"{text} at token {t}" if kind == "brnn" else text


def _compare_codes(
    problem: Problem, network: RecurrentNetwork, codewords: Vector, positions: Sequence[WordPosition]
) -> None:
    """Refute the lemma if the two `positions` have equal codes. Different codes prove nothing."""
    inputs = tuple(tuple((codewords[i - 1],) for i in word) for word, _ in positions)
    codes = [
        evaluate_network_output(network, *tokens, token=t - 1)
        for tokens, (_, t) in zip(inputs, positions, strict=True)
    ]
    first, second = (_describe_position(position, network.kind) for position in positions)
    found = f"that the words {first} and {second} both give {abbreviate_rational(codes[0][0])}"
    problem.add_necessary_condition(DISTINCT_CODES, Distinct(codes), found, inputs)
    problem.add_sufficient_condition(
        "a witness that covers every word", False, "two words, whose codes differ"
    )


def _state_by_enumeration(problem: Problem, network: RecurrentNetwork, codewords: Vector, T: int) -> None:
    """Evaluate every word of length `T` and compare all codes, unless that exceeds MAX_ENUMERATION_COST."""
    word_count = len(codewords) ** T
    neuron_count = sum(len(cell.drive.rows) for cell in network.cells)
    if word_count * T * neuron_count > MAX_ENUMERATION_COST:
        problem.add_sufficient_condition(
            "digits in the witness, or few enough words to list", False, f"{len(codewords)}^{T}"
        )
        return
    circuit = Circuit()
    traces = network.unroll_cells(circuit, [[circuit.add_input()] for _ in range(T)])
    position_by_code: dict[object, WordPosition] = {}
    for word in product(range(1, len(codewords) + 1), repeat=T):
        values = circuit.evaluate_variables([codewords[i - 1] for i in word])
        for t, trace in enumerate(traces, 1):
            position = (word[:t] if network.kind == "rnn" else word, t)
            first_position = position_by_code.setdefault(trace.outputs[0].evaluate_at(values), position)
            if first_position != position:
                _compare_codes(problem, network, codewords, [first_position, position])
                return
    problem.notes.append(
        f"All {word_count:,} words of length {T} were evaluated, and no two codes are equal."
    )


def pose_distinct_codes(kind: str, problem: Problem, codewords: Vector, T: int, **labels: object) -> None:
    """State that a network of this `kind` and of width 2 gives distinct codes to distinct positions."""
    network = expect_recurrent_network(problem, kind, 1, 1)
    problem.require_at_most("width", network.width, 2)
    problem.codes.append(InjectiveCodes(network, codewords, T))

    def read_position(value: object, location: str) -> WordPosition:
        data = parse_object(value, location, ["word", "token"])
        word = expect_list(expect_integer(1, len(codewords)))(data["word"], f"{location}.word")
        t = expect_integer(1, T)(data["token"], f"{location}.token")
        check_length(
            word, t if kind == "rnn" else T, f"{location}.word", "as many as the output can depend on"
        )
        return word, t

    witness = parse_object(problem.witness, "witness", [], ["digits", "unit", "collision"])
    if "collision" in witness:
        parse_object(witness, "witness", ["collision"])
        positions = expect_distinct(expect_list(read_position, 2, 2))(
            witness["collision"], "witness.collision"
        )
        _compare_codes(problem, network, codewords, positions)
    elif witness:
        _state_by_digits(problem, network, codewords, T)
    else:
        _state_by_enumeration(problem, network, codewords, T)
