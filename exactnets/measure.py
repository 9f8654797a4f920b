"""Measure a network over a box. Each answer has exact bounds, and a certificate that `verify` replays."""

from exactnets.api.measuring.error import error
from exactnets.api.measuring.lipschitz import lipschitz
from exactnets.api.measuring.measurement import Measurement
from exactnets.api.measuring.output_range import output_range
from exactnets.api.measuring.pieces import pieces

__all__ = ["Measurement", "error", "lipschitz", "output_range", "pieces"]
