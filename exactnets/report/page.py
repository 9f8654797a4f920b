"""The report: one self-contained HTML page, without scripts or external resources."""

from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from jinja2.environment import TemplateModule

from exactnets.api.result import Result
from exactnets.api.summary import get_template_environment
from exactnets.importers.result_ids import list_result_ids
from exactnets.library.entry import load_library_entry
from exactnets.plotting.canvas import Picture


class ReportEntry(NamedTuple):
    """The report's summary of one certificate. `body` is HTML, and the other fields are plain text."""

    name: str
    verdict: str
    heading: str
    reason: str = ""
    scope: str = "-"
    width: str = "-"
    depth: str = "-"
    body: str = ""


def _read_resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


@cache
def _load_template() -> TemplateModule:
    return get_template_environment().from_string(_read_resource("page.html")).module


def create_result_entry(
    file_name: str, result: Result, pictures: Sequence[Picture], remark: str
) -> ReportEntry:
    """Return the entry for a replayed certificate. `remark` explains any missing picture."""
    if result.checked_verdict is None:  # nothing in the file has been checked, its id included
        return create_failure_entry(file_name, "unknown", "; ".join(result.reasons))
    name = result.id + " (labelled as printed)" * (result.origin == "as printed")
    errata = load_library_entry(result.id).errata if result.id in list_result_ids() else None
    encoded_pictures = [(picture, b64encode(picture.svg).decode()) for picture in pictures]
    body, network = (
        vars(_load_template())["body"](result, encoded_pictures, remark, errata, file_name),
        result.network,
    )
    width, depth = ("-", "-") if network is None else (f"{network.width:,}", f"{network.depth:,}")
    heading = f"{name}: {result.checked_verdict.query.statement.title}"
    return ReportEntry(name, result.verdict, heading, "", result.scope, width, depth, body)


def create_failure_entry(file_name: str, verdict: str, reason: str) -> ReportEntry:
    """Return the entry for a certificate that is invalid, or whose replay did not finish."""
    return ReportEntry(file_name, verdict, file_name, reason)


def render_page(entries: Sequence[ReportEntry]) -> bytes:
    """Return the HTML page for `entries`, in UTF-8."""
    counts = Counter(entry.verdict for entry in entries)
    summaries = [
        f"{counts[verdict]} {verdict}"
        for verdict in ("proved", "refuted", "unknown", "invalid")
        if counts[verdict]
    ]
    return str(
        vars(_load_template())["page"](entries, ", ".join(summaries), _read_resource("page.css"))
    ).encode()
