"""Claim 18 follows from Lemma 10 on a bounding box of the set: the cuts leave an empty remainder."""

from fractions import Fraction

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.lemma10.construction import build_partition
from exactnets.trusted.base.validators import Box

ERRATA = [
    "The proof puts a set of diameter D in a ball of radius D/2, but the triangle (-3, 0), (3, 0), (0, 4) "
    "has diameter 6 and needs radius 25/8. A cube of side D always holds the set, so that is what is cut.",
    "In the proof, r should be sqrt(D^2 - delta^2)/2, and the offsets d_i should be r, not gamma.",
]


def build_construction(n: int, D: Fraction, delta: Fraction, box: Box) -> Construction:
    return build_partition(box, delta)


LIBRARY_ENTRY = LibraryEntry(build_construction, ERRATA)
