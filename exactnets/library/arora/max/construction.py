from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry
from exactnets.library.members import build_library_member


def build_construction(n: int) -> Construction:
    """The prover needs no invariant here, and the family's would repeat all n inputs for each neuron."""
    return Construction(build_library_member("arora.max", "maximum", n=n))


LIBRARY_ENTRY = LibraryEntry(build_construction)
