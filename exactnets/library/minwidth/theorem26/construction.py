"""Theorem 26, as in Section F.5: Theorem 24 or 25 with the cell of Lemma 30."""

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.approximation_goal import create_goal
from exactnets.library.minwidth.lemma4.refutation import find_refutation
from exactnets.library.minwidth.theorem24.construction import READ_OUT_ERRATUM, build_approximant
from exactnets.library.minwidth.theorem25.construction import ITERATE_ERRATUM
from exactnets.trusted.specification.problem import Value


def build_construction(**parameters: Value) -> Construction:
    return build_approximant(create_goal("brnn", parameters))


LIBRARY_ENTRY = LibraryEntry(
    build_construction, [READ_OUT_ERRATUM, ITERATE_ERRATUM], find_refutation=find_refutation
)
