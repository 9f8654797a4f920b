"""`measure.pieces`: count affine pieces or activation regions by enumeration."""

from exactnets.library.measure.pieces.statement import get_piece_representatives
from exactnets.trusted.analysis.pieces import AffinePiece, enumerate_pieces

from .measurement import Measurement, certify_measurement
from .request import open_request


def pieces(network: object, box: object, *, timeout: object = None) -> Measurement:
    """Count the maximal affine pieces on `box` if one input varies, or the activation regions if several do.

    `counts` says which. `points` holds the left endpoint of each piece, or an interior point of each region.
    """
    with open_request(network, box, timeout) as request:
        visited: list[AffinePiece] = []

        def visit_all_pieces() -> bool:
            for piece in enumerate_pieces(request.network, request.box):
                visited.append(piece)
            return True

        finished = request.try_enumeration(1 / 3, visit_all_pieces)
        low = max(len(get_piece_representatives(visited, request.box)), 1)
        cell_count, high = (
            (None, low) if finished else (len(visited), request.compute_interval_bounds().pieces)
        )
        return certify_measurement("measure.pieces", request, {"cells": cell_count}, low=low, high=high)
