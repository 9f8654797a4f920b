"""Lemma 27, as in Section F.6: the layers of Lemma 5 become cells with no recurrent weights."""

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.lemma5 import construction as lemma5
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.recurrent import RecurrentCell, RecurrentNetwork
from exactnets.trusted.specification.problem import Value


def convert_to_rnn(construction: Construction) -> Construction:
    """Replace the dense network of `construction` by the RNN that applies it to each token. The outline is
    unchanged.
    """
    dense = construction.network
    if not isinstance(dense, DenseNetwork):
        raise TypeError(f"construction.network must be Dense, but is {type(dense).__name__}")
    return construction._replace(
        network=RecurrentNetwork("rnn", list(map(RecurrentCell, dense.layers[:-1])), dense.layers[-1])
    )


def build_construction(T: int, **parameters: Value) -> Construction:
    return convert_to_rnn(lemma5.build_construction(**parameters))


LIBRARY_ENTRY = LibraryEntry(build_construction, lemma5.LIBRARY_ENTRY.errata)
