"""Resolution of an id to its statement. `paper.name` resolves to `library/paper/name/statement.py`."""

import os
import re
from functools import cache
from glob import glob
from importlib import import_module

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.specification.statement import ALL_PARAMETERS, INSTANCE, Statement

_LIBRARY_DIRECTORY = os.path.join(os.path.dirname(__file__), os.pardir, os.pardir, "library")
_MODULE_BY_SCOPE = {INSTANCE: "statement", ALL_PARAMETERS: "all_parameters"}
_FORMAT1_IDS = re.compile(r"minwidth\.lemma(7|14|15|16|28)|resnet\.(A3|B1|B3|F)")


@cache
def find_ids_with_module(module: str) -> frozenset[str]:
    """Return the ids of the library's results whose directory contains `module`."""
    paths = glob(f"*/*/{module}.py", root_dir=_LIBRARY_DIRECTORY)
    return frozenset(os.path.dirname(path).replace(os.sep, ".") for path in paths)


def resolve_module_name(id: str, scope: str, version: int = 2) -> str:
    """Return the module that defines the statement for `id` and `scope` in certificate format `version`.

    `id` comes from an untrusted file. It becomes part of the name only after it has matched a known result,
    so a certificate cannot make the checker import any other module.
    """
    if scope == ALL_PARAMETERS and version == 1:
        if not _FORMAT1_IDS.fullmatch(id):
            raise BadInput(f"{quote_value(id)} has no proof for all parameters in version 1 of the format")
        return f"exactnets.trusted.format1.{id.lower().replace('.', '_')}"
    if scope in _MODULE_BY_SCOPE and re.fullmatch(r"user\.[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}", id):
        return f"exactnets.trusted.specification.{'user' if scope == INSTANCE else 'family'}"
    if scope == INSTANCE and id == "prove":
        return "exactnets.trusted.specification.prove"
    if scope not in _MODULE_BY_SCOPE or id not in find_ids_with_module("statement"):
        raise BadInput(f"there is no result {quote_value(id)} with the scope {quote_value(scope)}")
    module = _MODULE_BY_SCOPE[scope]
    if id not in (ids := find_ids_with_module(module)):
        raise BadInput(f"{id} has no proof for all parameters; these have: {', '.join(sorted(ids))}")
    return f"exactnets.library.{id}.{module}"


def load_statement(id: str, scope: str = INSTANCE, version: int = 2) -> Statement:
    """Import and return the statement for `id` and `scope` in certificate format `version`."""
    statement: Statement = import_module(resolve_module_name(id, scope, version)).STATEMENT
    return statement
