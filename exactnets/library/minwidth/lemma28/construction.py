"""Lemma 28, as in Section F.7: each codeword becomes a digit, and one neuron shifts the digits in."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry, PublishedVariant
from exactnets.library.minwidth.definitions.geometry import create_identity
from exactnets.library.minwidth.lemma6.construction import interpolate_codewords
from exactnets.library.minwidth.lemma16.construction import Quantiser
from exactnets.library.minwidth.lemma16.statement import MAX_M
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import compute_power
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.recurrent import BidirectionalCell, RecurrentCell, RecurrentNetwork

from .collisions import adopt_network
from .two_runs import prove_distinct_codes

ERRATA = [
    "The printed K is one bit short: c = (1/2, 7/8) allows K = 1, delta = 1/16, and both quantise to 1/2.",
    "A codeword may lie in a gap of the quantiser: with c = (1/4, 63/128, 5/8), K = 2 and delta = 1/32, the "
    "words (1, 3) and (3, 2) both give 9/16.",
    "A digit may be zero: with c = (0, 1/2), K = 2 and delta = 1/32, the words (2) and (1, 2) both give 1/2.",
    "For all three, Lemma 13 takes the quantiser's place, and sends c_i to i/2^K, where 2^K > k.",
]
FAILING_PARAMETERS = {"codewords": ["1/2", "7/8"], "K": 1, "delta": "1/16"}
IDENTITY = create_identity(1)


def choose_shift_factor(codeword_count: int) -> Fraction:
    """Return 2^-K for the least K with 2^K > `codeword_count`. The digit of codeword i is i times this."""
    return Fraction(1, 2 ** codeword_count.bit_length())


def create_accumulator_cell(
    kind: str, digit: AffineMap, shift_factor: Fraction, T: int
) -> RecurrentCell | BidirectionalCell:
    """Return the recurrent cell of width 1: it multiplies its state by `shift_factor`, and adds `digit`.

    In a BRNN the backward digits are less significant than all forward ones.
    """
    forward = RecurrentCell(digit, AffineMap(1, (AffineForm({1: 1}) * shift_factor,)))
    if kind == "rnn":
        return forward
    scaled_digit = digit._replace(rows=(digit.rows[0] * compute_power(shift_factor, T),))
    return BidirectionalCell(forward, RecurrentCell(scaled_digit, forward.recurrent), IDENTITY, IDENTITY)


def _append_accumulator(kind: str, encoder: DenseNetwork, shift_factor: Fraction, T: int) -> RecurrentNetwork:
    """Return the recurrent network that applies `encoder` to each token, and accumulates its outputs."""
    cells = [
        *map(RecurrentCell, encoder.layers[:-1]),
        create_accumulator_cell(kind, encoder.layers[-1], shift_factor, T),
    ]
    return RecurrentNetwork(kind, cells, IDENTITY)


def build_construction(kind: str, codewords: Vector, T: int, **as_printed_only: object) -> Construction:
    net = DenseBuilder(1)
    shift_factor = choose_shift_factor(len(codewords))
    digits = list(range(1, len(codewords) + 1))
    polyline = interpolate_codewords(net, net.x[0], codewords, [i * shift_factor for i in digits])
    network = _append_accumulator(kind, net.finish(polyline.output), shift_factor, T)
    unit = [shift_factor] if kind == "rnn" else [shift_factor, compute_power(shift_factor, T + 1)]

    def prove_claims(outline: Outline) -> None:
        facts = polyline.prove(outline)
        for i, c in enumerate(codewords, 1):
            outline.claim(f"digit {i}", [facts.get_hint_at(c), outline.y])
        prove_distinct_codes(outline, network, T)

    return Construction(network, prove_claims, {"digits": digits, "unit": unit})


def build_as_printed(
    kind: str, codewords: Vector, T: int, K: int | None, delta: Fraction | None
) -> Construction:
    """Build the paper's network. By default `K` is the least that the paper allows, and `delta` half its
    bound.
    """
    ordered = sorted(codewords)
    low, high = min(ordered[0], Fraction(0)), max(ordered[-1], Fraction(1))  # rescaled into [0, 1]
    if K is None:
        min_distance = min([b - a for a, b in pairwise(ordered)], default=1)
        K = max(1, int(Fraction(high - low, min_distance)).bit_length() - 1)
        if K > MAX_M:
            raise BadInput(f"as printed, the codeword spacing needs K = {K}, past the limit of {MAX_M}")
    net = DenseBuilder(1)
    quantiser = Quantiser(net, (net.x[0] - low) / (high - low), K, delta or Fraction(1, 2 ** (K + 3)))
    return adopt_network(
        kind, _append_accumulator(kind, net.finish(quantiser.digit), Fraction(1, 2**K), T), codewords, T
    )


def create_library_entry(kind: str, errata: Sequence[str]) -> LibraryEntry:
    as_printed = PublishedVariant(partial(build_as_printed, kind), FAILING_PARAMETERS)
    return LibraryEntry(
        partial(build_construction, kind),
        errata,
        published_variant=as_printed,
        adopt_network=partial(adopt_network, kind),
    )


LIBRARY_ENTRY = create_library_entry("rnn", ERRATA)
