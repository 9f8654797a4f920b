"""List the ids of the library's results, and resolve the abbreviations that users type."""

import os
import re

from exactnets.trusted.base.errors import BadInput, quote_value, suggest_name
from exactnets.trusted.checker.registry import find_ids_with_module
from exactnets.trusted.specification.statement import INSTANCE


def _get_sort_key(result_id: str) -> tuple[str, list[str], str]:
    """Order by paper, then by capitals and numbers: theorem3 < lemma5 < lemma10, and A3 < B1."""
    paper, _, name = result_id.partition(".")
    return paper, [part.zfill(9) for part in re.findall("[A-Z]|[0-9]+", name)], name


def list_result_ids(scope: str = INSTANCE, paper: str = "") -> list[str]:
    """Return the ids that can be checked in `scope`, of `paper` or of all papers, in publication order."""
    result_ids = find_ids_with_module("construction" if scope == INSTANCE else "all_parameters")
    selected = [result_id for result_id in result_ids if paper.lower() in ("", result_id.partition(".")[0])]
    return sorted(selected, key=_get_sort_key)


def list_papers() -> list[str]:
    return list(dict.fromkeys(result_id.partition(".")[0] for result_id in list_result_ids()))


def resolve_result_id(name: object) -> str:
    """Return the id that `name` denotes. It is case-insensitive, and the paper prefix is optional."""
    lowercase = name.strip().lower() if isinstance(name, str) else ""
    short_names = {result_id: result_id.partition(".")[2] for result_id in list_result_ids()}
    matches = [full for full, short in short_names.items() if lowercase in (full.lower(), short.lower())]
    if len(matches) > 1:
        raise BadInput(f"{quote_value(name)} is a result of several papers; write {' or '.join(matches)}")
    if lowercase.endswith((".py", ".family")):
        raise BadInput(
            f"{quote_value(name)} is a lemma file; run it with `exactnets check`, or lemma.check_file"
        )
    if not matches:
        candidates = short_names.keys() if "." in lowercase else short_names.values()
        raise BadInput(f"there is no result {quote_value(name)}; {suggest_name(name, candidates)}")
    return matches[0]


def derive_file_id(path: str) -> str:
    """Return the result id of the user's file at `path`: `user.` and the sanitized stem of its name."""
    stem = os.path.splitext(os.path.basename(path))[0]
    return "user." + (re.sub(r"[^A-Za-z0-9_.-]|^[.-]", "_", stem)[:100] or "_")
