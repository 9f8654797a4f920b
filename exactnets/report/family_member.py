"""The pictures of a family: a small member, or the member at which it is refuted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from textwrap import shorten

import numpy as np

from exactnets.api.family_description import format_point
from exactnets.builders.members import build_member_network, count_member_neurons
from exactnets.plotting.canvas import Picture
from exactnets.plotting.graphs import render_outputs
from exactnets.plotting.sampling import NetworkSampler
from exactnets.plotting.scene import Scene
from exactnets.prover.families.examples import is_admissible
from exactnets.prover.families.interpreter import list_entries
from exactnets.prover.families.sampling import PointSampler
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.vcgen.evaluation import IndexTuple, Rational
from exactnets.trusted.vcgen.program import Family
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import FamilyPoint, parse_point

MAX_DRAWN_NEURONS = 20_000
SMALL_NEURON_COUNT = 60  # at most, in a member that is drawn instead of the certificate's example
SAMPLE_COUNT, SAMPLE_SIZE, SAMPLE_RESOLUTION = 24, 3, 8


def _list_inputs(family: Family, point: FamilyPoint) -> list[Fraction]:
    """Return the inputs of the first run at `point`, in the network's order, and token by token."""
    entries: list[tuple[IndexTuple, Rational]] = []
    for declaration in family.inputs:
        entries += list_entries(point.valuation[declaration.name + family.run_suffixes[0]]).items()
    if family.token_range is not None:
        entries.sort(key=lambda item: item[0][0])
    return [Fraction(entry) for _, entry in entries]


def _build_network(family: Family, point: FamilyPoint, max_neuron_count: int) -> Network:
    check_limit(count_member_neurons(family, point.valuation), max_neuron_count, "neurons in a drawn member")
    return build_member_network(family, point)


def _select_numbers(family: Family, example: object) -> object:
    """Return seeded admissible numbers with a small but typical member, or else `example`.

    A certificate's example is the least one, and its member is often constant.
    """
    sampler, best_numbers, best_score = PointSampler(family), example, (False, 0)
    for _ in range(SAMPLE_COUNT):
        if (sample := sampler.draw_point(SAMPLE_SIZE, SAMPLE_RESOLUTION)) is None:
            continue
        numbers = sample.serialize_point(sampler.declarations)
        with suppress(BadInput):  # it is too large, or its activation is none that a network has
            network = _build_network(family, point := parse_point(family, numbers), SMALL_NEURON_COUNT)
            low, high = _compute_window(_list_inputs(family, point))
            probes = np.random.default_rng(0).uniform(float(low), float(high), (8, network.inputs))
            outputs = NetworkSampler(network, [(float(low), float(high))] * network.inputs, 1)(probes)
            score = bool(np.ptp(outputs, axis=0).any()), count_member_neurons(family, point.valuation)
            if score > best_score and is_admissible(family, numbers):
                best_numbers, best_score = numbers, score
    return best_numbers


def _compute_window(inputs: Sequence[Fraction]) -> tuple[Fraction, Fraction]:
    """Return the least interval that contains 0, 1 and the admissible `inputs`."""
    return min([Fraction(0), *inputs]), max([Fraction(1), *inputs])


def render_member(query: Query) -> Iterator[Picture]:
    """Yield the outputs of a member of the last family of `query`, or of the one that is refuted."""
    witness, families = query.problem.witness, parse_families(query.problem.figures["family"])
    is_refuted = "at" in witness
    family = families[witness["at"]["family"] if is_refuted else list(families)[-1]]
    numbers = (
        witness["at"]["numbers"]
        if is_refuted
        else _select_numbers(family, witness["examples"][family.name][0])
    )
    inputs = _list_inputs(family, point := parse_point(family, numbers))
    point.valuation = {parameter.name: point.valuation[parameter.name] for parameter in family.parameters}
    network = _build_network(family, point, MAX_DRAWN_NEURONS)
    token_count = len(inputs) // network.inputs if is_refuted else 2
    parameters = {"box": [_compute_window(inputs)], "T": token_count}
    member_query = query._replace(network=network, parameters=parameters, problem=Problem(network, None))
    location = f" at {shorten(format_point(point), 200)}" * bool(family.parameters)
    heading = f"The member of {family.name}{location} has width {network.width} and depth {network.depth}."
    for picture in render_outputs(Scene(member_query, inputs if is_refuted else None, None)):
        yield picture._replace(caption=f"{heading} {picture.caption}")
