"""Lemma 29, as in Section F.8: the layers of Lemma 6 become cells with no recurrent weights."""

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry, PublishedVariant
from exactnets.library.minwidth.definitions.recurrence import extract_first_token_network
from exactnets.library.minwidth.lemma6 import construction as lemma6
from exactnets.library.minwidth.lemma27.construction import convert_to_rnn
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Value


def build_construction(T: int, **parameters: Value) -> Construction:
    return convert_to_rnn(lemma6.build_construction(**parameters))


def build_as_printed(T: int, **parameters: Value) -> Construction:
    return convert_to_rnn(lemma6.build_as_printed(**parameters))


def find_witness(network: Network, **parameters: Value) -> dict[str, object]:
    return lemma6.find_witness(extract_first_token_network(network), **parameters)


LIBRARY_ENTRY = LibraryEntry(
    build_construction,
    lemma6.LIBRARY_ENTRY.errata,
    published_variant=PublishedVariant(build_as_printed, lemma6.FAILING_PARAMETERS),
    find_witness=find_witness,
)
