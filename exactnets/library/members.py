"""The network of a result's instance, as a member of that result's family."""

from exactnets.builders.members import build_member_network
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.family_library import load_library_text
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import parse_point


def build_library_member(result_id: str, family_name: str, /, **parameters: object) -> Network:
    """Return the member at `parameters` of the family `family_name` of the result `result_id`."""
    family = parse_families(load_library_text(result_id))[family_name]
    return build_member_network(family, parse_point(family, parameters, parameters_only=True))
