"""The .nnet format: a dense ReLU network as text, with bounds and normalization constants."""

import re
from collections.abc import Iterator
from fractions import Fraction

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational, parse_rational
from exactnets.trusted.base.validators import MAX_ITEMS, expect_integer
from exactnets.trusted.kernel.forms import compute_dot_product
from exactnets.trusted.networks.network import Network

from .layering import NeuronGraph, build_layered_network

_parse_size = expect_integer(1, MAX_ITEMS)


def _iter_records(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the fields of each line that holds more than a comment."""
    for line_number, line in enumerate(text.split("\n"), 1):
        if fields := re.findall(r'[^,;"\s\x1a]+', line.partition("//")[0]):
            yield line_number, fields


def parse_nnet(text: str) -> Network:
    """Return the function that the format defines: clip and normalize, apply the layers, and denormalize."""
    records = _iter_records(text)

    def read_numbers(count: int, description: str) -> list[Fraction]:
        line_number, fields = next(records, (0, []))
        if not fields:
            raise BadInput(f"the file ends before {description}; is it truncated?")
        if len(fields) != count:
            raise BadInput(
                f"line {line_number}: expected {count} numbers, found {len(fields)}: {description}"
            )
        return [parse_rational(field, f"line {line_number}, number {i}") for i, field in enumerate(fields, 1)]

    header = read_numbers(4, "the counts of layers, inputs and outputs, and the width")
    layer_count, input_count, output_count, _ = (
        _parse_size(value, "a count in the header") for value in header
    )
    sizes = [
        _parse_size(value, "a layer's size") for value in read_numbers(layer_count + 1, "the layer sizes")
    ]
    if (sizes[0], sizes[-1]) != (input_count, output_count):
        raise BadInput(
            f"the header has {input_count} inputs and {output_count} outputs, "
            f"but the layer sizes begin with {sizes[0]} and end with {sizes[-1]}"
        )
    next(records, None)  # an obsolete flag, for which some writers put text
    minima = read_numbers(input_count, "the minimum of each input")
    maxima = read_numbers(input_count, "the maximum of each input")
    *means, output_mean = read_numbers(input_count + 1, "the means")
    *ranges, output_range = read_numbers(input_count + 1, "the ranges")

    graph, values = NeuronGraph(), []
    inputs = [graph.circuit.add_input() for _ in range(input_count)]
    for number, (x, low, high, mean, scale) in enumerate(
        zip(inputs, minima, maxima, means, ranges, strict=True), 1
    ):
        if not scale:
            raise BadInput(f"input {number} has the range 0, by which it cannot be normalized")
        if low > high:
            raise BadInput(
                f"input {number} has a minimum that is greater than its maximum: "
                f"{abbreviate_rational(low)} > {abbreviate_rational(high)}"
            )
        clipped = graph.add_neuron(x - low) - graph.add_neuron(x - high) + low
        values.append((clipped - mean) / scale)
    for layer, size in enumerate(sizes[1:], 1):
        sums = [
            compute_dot_product(read_numbers(len(values), f"a row of layer {layer}"), values)
            for _ in range(size)
        ]
        values = [z + read_numbers(1, f"a bias of layer {layer}")[0] for z in sums]
        if layer < layer_count:
            values = [graph.add_neuron(z) for z in values]
    if extra_record := next(records, None):
        raise BadInput(
            f"line {extra_record[0]} comes after the last layer; the header declares {layer_count} layers"
        )
    return build_layered_network(graph, [z * output_range + output_mean for z in values])
