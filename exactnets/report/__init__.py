"""The HTML report on certificates."""

import os
from importlib import import_module

# A notebook exports its MPLBACKEND to subprocesses, which may lack that backend. The report needs none.
_backend = os.environ.pop("MPLBACKEND", None)
try:
    import_module("matplotlib")
finally:
    if _backend is not None:
        os.environ["MPLBACKEND"] = _backend
