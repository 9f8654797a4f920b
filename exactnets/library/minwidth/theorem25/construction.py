"""Theorem 25, as in Section F.4: the network of Theorem 24, with its activation changed."""

from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.lemma4.refutation import find_refutation
from exactnets.library.minwidth.theorem24 import construction as theorem24

ITERATE_ERRATUM = (
    "Section F.4 puts the iterate phi^n inside a recurrent step, which is no RNN. One activation is enough "
    "there: scaled, or for Leaky-ReLU as it is, since the recurrent cell's argument is never negative."
)

LIBRARY_ENTRY = LibraryEntry(
    theorem24.build_construction,
    [ITERATE_ERRATUM, *theorem24.LIBRARY_ENTRY.errata],
    find_refutation=find_refutation,
)
