"""`check_file`: run a user's lemma file, and prove its statement. No other module executes user code."""

import os
import runpy
from annotationlib import Format
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from inspect import signature
from traceback import walk_tb

from exactnets.builders.base import NetworkBuilder
from exactnets.builders.construction import Construction
from exactnets.builders.statement_text import serialize_statement
from exactnets.importers.from_sympy import convert_sympy_parameter
from exactnets.importers.result_ids import derive_file_id
from exactnets.importers.settings import is_family_file
from exactnets.importers.text_files import read_user_text
from exactnets.prover.outlines.outline import Outline
from exactnets.storage.files import PathLike, read_bytes
from exactnets.trusted.base.errors import BadInput, ExactnetsError, quote_value, suggest_name
from exactnets.trusted.base.rationals import parse_rational
from exactnets.trusted.base.validators import parse_boolean, parse_string
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification import user
from exactnets.trusted.specification.lemma import Lemma
from exactnets.trusted.specification.statement import ALL_PARAMETERS, INSTANCE
from exactnets.util.script_context import ScriptContext

from .certifying import certify_construction
from .execution import run_with_timeout
from .families import prove_user_text
from .formatting import format_value
from .result import Result
from .vacuity import check_vacuity


class _LocatedBadInput(BadInput):
    """Bad input whose message already includes the file name."""


def _parse_like_default(default: object, value: object, name: str) -> object:
    """Return `value`, the setting of the parameter `name`, parsed as the type of `default`."""
    if isinstance(default, bool):
        return parse_boolean(value, name)
    if isinstance(default, str):
        return parse_string(value, name)
    if isinstance(default, list | tuple):
        if not isinstance(value, list | tuple):
            raise BadInput(f"{name} must be a list, but is {quote_value(value)}")
        # In a default such as [0, Fraction(1, 2)], the non-integer item determines the item type.
        item_default = ([item for item in default if not isinstance(item, int)] or default or [None])[0]
        return [_parse_like_default(item_default, item, f"{name}[{i}]") for i, item in enumerate(value)]
    if not hasattr(default, "denominator") and not isinstance(default, float):
        return value
    number = parse_rational(value, name)
    if isinstance(default, int) and number.denominator != 1:
        raise BadInput(f"{name} must be an integer, as its default is, but is {quote_value(value)}")
    return number.numerator if isinstance(default, int) else number


def _resolve_settings(defaults: object, overrides: Mapping[str, object]) -> dict[str, object]:
    """Return the file's `PARAMETERS`, given as `defaults`, with `overrides` applied."""
    if not isinstance(defaults, Mapping):
        raise BadInput(f"PARAMETERS must be a dictionary of defaults, but is {quote_value(defaults)}")
    for name in overrides:
        if name not in defaults:
            raise BadInput(f"there is no parameter {quote_value(name)}; {suggest_name(name, defaults)}")
    return {
        name: _parse_like_default(default, convert_sympy_parameter(overrides.get(name, default), name), name)
        for name, default in defaults.items()
    }


def _describe_user_error(error: BaseException, path: str) -> str:
    """Return one line with the message of `error` and its innermost location in the file `path`."""
    line_numbers = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename == path:
        line_numbers, message = [error.lineno or 1], error.msg
    if not isinstance(error, ExactnetsError):
        message = f"{type(error).__name__}: {message}".removesuffix(": ")
    location = f"{path}:{line_numbers[-1]}" if line_numbers else path
    return f"{location}: {' '.join(message.split())[:500]}"


def _split_networks(value: object) -> tuple[Network | None, Mapping[str, Network]]:
    """Return a construction's `network` field as (the single network, the named networks)."""
    if isinstance(value, Network):
        return value, {}
    if isinstance(value, Mapping) and value and all(isinstance(item, Network) for item in value.values()):
        return None, value
    found = "the builder; call its finish" if isinstance(value, NetworkBuilder) else quote_value(value)
    raise BadInput(f"the construction's network must be a Network, or a dictionary of them, but is {found}")


class _LemmaFile:
    """A lemma file that has been executed. `namespace` holds its global names."""

    def __init__(self, path: str) -> None:
        self.path, self._context = path, ScriptContext(path)
        with self.enter_user_code():
            try:
                read_bytes(path)  # rejects a directory, whose __main__.py `runpy` would execute
            except BadInput as error:
                raise _LocatedBadInput(str(error)) from None
            self.namespace = runpy.run_path(path, run_name="exactnets_lemma")

    @contextmanager
    def enter_user_code(self) -> Iterator[None]:
        """Isolate the block from other files, and convert its exceptions, even SystemExit, to `BadInput`."""
        try:
            with self._context.activate():
                yield
        except MemoryError, _LocatedBadInput:
            raise
        except (Exception, SystemExit) as error:
            raise _LocatedBadInput(_describe_user_error(error, self.path)) from error

    def call_function[T](self, name: str, return_type: type[T], settings: Mapping[str, object]) -> T:
        """Call the file's function `name` with `settings`, and check that it returns a `return_type`."""
        type_name = "Statement" if return_type is Lemma else return_type.__name__
        if not callable(function := self.namespace.get(name)):
            raise BadInput(f"the file must define a function {name}, which returns a {type_name}")
        try:
            signature(function, follow_wrapped=False, annotation_format=Format.STRING).bind(**settings)
        except TypeError as error:
            keys = ", ".join(map(str, settings)) or "there are none"
            raise BadInput(f"{name} must take the keys of PARAMETERS ({keys}): {error}") from None
        returned = function(**settings)
        if not isinstance(returned, return_type):
            raise BadInput(f"{name} must return a {type_name}, but returned {quote_value(returned)}")
        return returned


def _prove_instance(pending: Result, file: _LemmaFile, overrides: Mapping[str, object]) -> Result:
    """Prove the statement that the file's `state` returns, for the network that its `build` returns."""
    with file.enter_user_code():
        settings = _resolve_settings(file.namespace.get("PARAMETERS", {}), overrides)
        statement = file.call_function("state", Lemma, settings)
        built = file.call_function("build", Construction, settings)
        network, networks = _split_networks(built.network)
        setting_texts = {name: format_value(value) for name, value in settings.items()}
        fields = serialize_statement(statement, networks) | {"settings": setting_texts, "networks": networks}
        parameters = user.STATEMENT.parse_parameters(fields)
        probes = [[parse_rational(value, "probes") for value in point] for point in built.probes]
        if built.outline is not None and not callable(built.outline):
            raise BadInput(
                f"the construction's outline must be a function, but is {quote_value(built.outline)}"
            )
    lemma = user.build_lemma(**parameters)

    def write_outline(outline: Outline) -> None:
        for name in lemma.claims:
            outline.expect_claim(name)
        if built.outline is not None:
            with file.enter_user_code():
                built.outline(outline)

    user.check_network_kind(network)
    witness = check_vacuity(lemma, network, networks, extra_probes=probes).to_witness()
    construction = Construction(network, write_outline, witness, probes, built.invariants)
    return certify_construction(pending, parameters, construction, "user", ("settings", "networks"))


def _read_family_file(path: str) -> str:
    try:
        return read_user_text(path)
    except BadInput as error:
        raise _LocatedBadInput(str(error)) from None


def _prove_family(pending: Result, text: object, overrides: Mapping[str, object]) -> Result:
    """Prove a file's families for all parameters."""
    if overrides:
        raise BadInput(
            "a family is proved for all parameters, so none can be set; for one member, export its "
            "certificate with --set"
            f"; found {quote_value(list(overrides))}"
        )
    pending.scope = ALL_PARAMETERS
    return prove_user_text(pending, text)


def run_lemma_file(
    path: str, overrides: Mapping[str, object], timeout: object = None, scope: str = INSTANCE
) -> Result:
    """Run `check_file`. A family is proved for all parameters, whatever `scope` is."""

    def prove_file(pending: Result) -> Result:
        if is_family_file(path):
            return _prove_family(pending, _read_family_file(path), overrides)
        file = _LemmaFile(path)
        if "FAMILY" in file.namespace:
            if "state" in file.namespace or file.namespace.get("PARAMETERS"):
                raise BadInput("a file with a FAMILY must define neither state nor PARAMETERS")
            return _prove_family(pending, file.namespace["FAMILY"], overrides)
        if scope == ALL_PARAMETERS:
            raise BadInput("a proof for all parameters needs a FAMILY, and this file has none")
        return _prove_instance(pending, file, overrides)

    try:
        return run_with_timeout(prove_file, Result(derive_file_id(path), scope), timeout)
    except _LocatedBadInput as error:
        raise BadInput(str(error)) from error.__cause__
    except BadInput as error:
        raise error.with_location(path) from error.__cause__


def check_file(path: PathLike, /, *, timeout: object = None, **parameters: object) -> Result:
    """Prove or refute the family file at `path`, or the lemma file there, which is run with `parameters`.

    `timeout` is in seconds. Calls from several threads share no helper module.
    """
    if not isinstance(path, str | os.PathLike):
        raise BadInput(f"check_file expected the path of a file, but got {quote_value(path)}")
    return run_lemma_file(os.fspath(path), parameters, timeout)
