"""The fair search order of `enumerate_regions` visits the same cells as the trusted enumeration."""

from fractions import Fraction

from hypothesis import given

from exactnets import Network
from exactnets.builders.regions import enumerate_regions
from exactnets.trusted.analysis.pieces import enumerate_pieces
from tests.support import mixed

BOX = ((Fraction(-1), Fraction(3, 2)), (Fraction(-2, 3), Fraction(1)))


@given(mixed.network_files(2, activations=mixed.CONTINUOUS))
def test_both_orders_give_the_same_cells_with_the_correct_outputs(data):
    network = Network.from_json(data)
    regions = list(enumerate_regions(network, BOX))
    expected = [
        sorted(vertex.point[1:] for vertex in cell.vertices) for cell, _ in enumerate_pieces(network, BOX)
    ]
    assert sorted(sorted(x for x, _ in region) for region in regions) == sorted(expected)
    assert all(mixed.evaluate_file(data, x) == y for region in regions for x, y in region)
