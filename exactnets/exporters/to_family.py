"""Export a family's certificate as a `.family` file, with every invariant that its proof uses."""

from exactnets.api.family_description import load_statement_text
from exactnets.trusted.base.errors import BadInput, quote_value

from .source import ExportedFile, ExportSource


def export_family(source: ExportSource) -> ExportedFile:
    query = source.query
    if query is None or (statement_text := load_statement_text(query.statement, query.parameters)) is None:
        raise BadInput(
            "--to family requires the certificate of a family, "
            f"found {'a network' if query is None else quote_value(query.id)}"
        )
    text: str = query.problem.witness.get("proof", statement_text)
    return ExportedFile((text.strip("\n") + "\n").encode(), [])
