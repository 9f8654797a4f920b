from functools import partial

from exactnets.builders.members import member_of
from exactnets.library.entry import LibraryEntry

from .all_parameters import PRODUCT

LIBRARY_ENTRY = LibraryEntry(partial(member_of, PRODUCT))
