"""The entry points of a result's directory. Only the statements are trusted.

statement.py        `STATEMENT`: the claims and side conditions. `verify` imports no construction.
construction.py     `LIBRARY_ENTRY`: how to build the network and its proof for given parameters.
picture.py          `plot_figures(scene)`: optional; it replaces the default graphs of the outputs.
all_parameters.py   `STATEMENT` for all parameters: optional. Its families are in `all_parameters.family`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module

from exactnets.builders.construction import Construction
from exactnets.importers.result_ids import resolve_result_id


@dataclass(frozen=True)
class PublishedVariant:
    """The construction as the paper prints it. It fails at `parameters`, which are its defaults."""

    build: Callable[..., Construction]
    parameters: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class LibraryEntry:
    """How a result is built and proved. Each function takes the statement's parameters as keywords.

    `errata` say where the paper fails as printed, and give the repairs. Three optional functions take a
    user's network as their first argument:

    - `find_witness` returns entries of its witness. Entries that the user supplies take precedence.
    - `adopt_network` returns a construction for it, with a witness and an outline. If
      `adoption_searches_for_witness` is set, it is skipped when the user supplies a witness.
    - `find_refutation` returns a witness against it, or None.
    """

    build: Callable[..., Construction]
    errata: Sequence[str] = ()
    published_variant: PublishedVariant | None = None
    find_witness: Callable[..., Mapping[str, object]] | None = None
    adopt_network: Callable[..., Construction] | None = None
    adoption_searches_for_witness: bool = False
    find_refutation: Callable[..., object] | None = None


def load_library_entry(result_id: str) -> LibraryEntry:
    """Import the construction of `result_id`, which may omit its paper, and return its entry."""
    entry: LibraryEntry = import_module(
        f"{__package__}.{resolve_result_id(result_id)}.construction"
    ).LIBRARY_ENTRY
    return entry
