from functools import partial

from exactnets.blocks.members import member_of
from exactnets.library.record import Record

from .all_parameters import BITS

RECORD = Record(partial(member_of, BITS))
