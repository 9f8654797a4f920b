from functools import partial

from exactnets.builders.members import build_member_construction
from exactnets.library.entry import LibraryEntry

from .all_parameters import SQUARE

LIBRARY_ENTRY = LibraryEntry(partial(build_member_construction, SQUARE))
