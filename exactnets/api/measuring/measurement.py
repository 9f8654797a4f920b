"""`Measurement`, and the certification of computed bounds."""

from fractions import Fraction
from typing import cast

from exactnets.api.result import Result
from exactnets.api.verifying import verify
from exactnets.storage.serialization import Certificate, to_json_value
from exactnets.trusted.base.errors import ExactnetsError
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.networks.network import CERTIFICATE_FORMATS

from .request import MeasurementRequest


class Measurement:
    """Exact bounds `low` and `high` that the checker has accepted. A `high` of None means no upper bound.

    Unless the measurement is `finished`, the bounds may not be tight. `notes` state them as text.
    """

    def __init__(self, result: Result) -> None:
        if not result or result.certificate is None:
            raise ExactnetsError(f"{result.id}: no bounds were certified: {'; '.join(result.reasons)}")
        figures = result.figures
        self.result, self.notes = result, result.notes
        self.certificate: Certificate = result.certificate
        self.low = cast(Fraction, figures["low"])
        self.high = cast(Fraction | None, figures["high"])
        self.finished = bool(figures["finished"])
        self.points = cast(tuple[Vector, ...], figures.get("points", ()))
        self.attained = cast(
            tuple[bool, bool] | None, figures.get("attained")
        )  # whether `low` and `high` are attained
        self.counts = cast(str | None, figures.get("counts"))  # the kind of piece that is counted

    def __repr__(self) -> str:
        return "\n  ".join([self.result.id, *self.notes])

    def _repr_html_(self) -> str:
        return self.result._repr_html_()


def certify_measurement(
    result_id: str, request: MeasurementRequest, witness: object, **parameters: object
) -> Measurement:
    """Check the statement `result_id` on the box of `request`, from `witness` alone, with an empty proof."""
    header = {
        "format": CERTIFICATE_FORMATS[1],
        "id": result_id,
        "parameters": to_json_value({"box": request.box, **parameters}),
    }
    body = {"network": to_json_value(request.network), "witness": to_json_value(witness), "proof": []}
    return Measurement(verify(Certificate(header | body)))
