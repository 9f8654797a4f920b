"""Parsing of a network of any kind from its JSON representation."""

from collections.abc import Mapping

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.validators import expect_choice, parse_object

from .network import CERTIFICATE_FORMATS, NETWORK_FORMAT, NETWORK_FORMATS, Network

_parse_kind = expect_choice("dense", "resnet", "rnn", "brnn")


def parse_network(value: object, location: str) -> Network:
    """Return `value` if it is a network. Otherwise parse it as the JSON of a network or of a certificate."""
    if isinstance(value, Network):
        return value
    if isinstance(value, Mapping) and value.get("format") in CERTIFICATE_FORMATS:
        value = value.get("network")
        if value is None:
            raise BadInput(f"{location}: the certificate is of a family, or of several networks, or of none")
    if not isinstance(value, Mapping) or "format" not in value:
        expected = f'an object with "format": "{NETWORK_FORMAT}"'
        raise BadInput(f"{location} must be {expected}, but is {quote_value(value)}")
    if value["format"] not in NETWORK_FORMATS:
        found, supported = quote_value(value["format"]), " and ".join(NETWORK_FORMATS)
        raise BadInput(f"{location} has the format {found}; this release reads {supported}")
    kind = _parse_kind(parse_object(value, location, ["kind"], list(value))["kind"], f"{location}.kind")
    # The imports are deferred so that a verdict depends only on the code for its own kind of network.
    match kind:
        case "dense":
            from .dense import parse_dense_network

            return parse_dense_network(value, location)
        case "resnet":
            from .residual import parse_residual_network

            return parse_residual_network(value, location)
        case _:
            from .recurrent import parse_recurrent_network

            return parse_recurrent_network(value, kind, location)
