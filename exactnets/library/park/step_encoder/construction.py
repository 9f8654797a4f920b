from functools import partial

from exactnets.builders.members import build_member_construction
from exactnets.library.entry import LibraryEntry
from exactnets.trusted.specification.family_library import load_library_text

LIBRARY_ENTRY = LibraryEntry(partial(build_member_construction, load_library_text("park.step_encoder")))
