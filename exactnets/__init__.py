"""An exact-arithmetic proof checker for the constructions of neural-network approximation theory."""

# ruff: noqa: E402
import os
import sys

# Ctrl-C can arrive while the command is still importing, before `cli.main` can catch it.
_program = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else "".join(sys.argv[:1])
if os.path.basename(_program) in ("exactnets", "exactnets.exe", "-mexactnets"):
    sys.excepthook = lambda error_type, error, traceback: (
        None if error_type is KeyboardInterrupt else sys.__excepthook__(error_type, error, traceback)
    )

from importlib import import_module
from types import MethodType
from typing import TYPE_CHECKING

from exactnets.trusted.networks.network import Network

if TYPE_CHECKING:
    from exactnets.api.approximation import approximate
    from exactnets.api.checking import check_lemma
    from exactnets.api.proving import prove
    from exactnets.api.result import Result
    from exactnets.api.verifying import verify
    from exactnets.importers.loading import load_network
    from exactnets.storage.serialization import Certificate
    from exactnets.trusted.base.errors import BadInput, ExactnetsError, InvalidCertificate

    from . import measure, nets
    from .precision import evaluate

__version__ = "0.2.0"
__all__ = [
    "BadInput",
    "Certificate",
    "ExactnetsError",
    "InvalidCertificate",
    "Network",
    "Result",
    "approximate",
    "check_lemma",
    "evaluate",
    "load_network",
    "measure",
    "nets",
    "prove",
    "verify",
]

# Each name is imported on first use, so that `verify` imports only what it needs.
_DEFINING_MODULES = {
    "BadInput": "trusted.base.errors",
    "Certificate": "storage.serialization",
    "ExactnetsError": "trusted.base.errors",
    "InvalidCertificate": "trusted.base.errors",
    "Result": "api.result",
    "approximate": "api.approximation",
    "check_lemma": "api.checking",
    "evaluate": "precision",
    "load_network": "importers.loading",
    "prove": "api.proving",
    "verify": "api.verifying",
}


class _LazyMethod:
    """A method of `Network` that is defined outside the trusted base, and is imported on first use."""

    def __init__(self, module_name: str, name: str, is_static: bool = False) -> None:
        self.module_name, self.name, self.is_static = module_name, name, is_static

    def __get__(self, network: Network | None, owner: type) -> object:
        function = getattr(import_module(f".{self.module_name}", __name__), self.name)
        return function if self.is_static or network is None else MethodType(function, network)


for _method in (
    _LazyMethod("importers.arrays", "from_arrays", is_static=True),
    _LazyMethod("importers.arrays", "from_torch", is_static=True),
    _LazyMethod("storage.serialization", "from_json", is_static=True),
    _LazyMethod("importers.loading", "load", is_static=True),
    _LazyMethod("storage.serialization", "to_json"),
    _LazyMethod("storage.serialization", "save"),
    _LazyMethod("api.network_display", "to_sympy"),
    _LazyMethod("api.network_display", "plot"),
    _LazyMethod("api.network_display", "_repr_html_"),
):
    setattr(Network, _method.name, _method)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("measure", "nets"):
            return import_module(f".{name}", __name__)
        if name not in _DEFINING_MODULES:
            raise AttributeError(f"module 'exactnets' has no attribute {name!r}")
        return getattr(import_module(f".{_DEFINING_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
