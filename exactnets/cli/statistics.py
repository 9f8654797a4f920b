"""The option `--statistics`: what each tactic did for one result."""

from exactnets.prover.tactics.statistics import StatisticsTable

from .output import ExtraOutput

_ROW_FORMAT = "{:<22} {:>9} {:>8} {:>8} {:>12} {:>8}"
_COLUMNS = ("tactic", "attempted", "proved", "refuted", "work", "seconds")


def format_statistics(table: StatisticsTable) -> ExtraOutput:
    """Return `table` as text and as the JSON field "statistics", with a row for each tactic that ran."""
    rows = [
        (
            name,
            row.attempted_count,
            row.proved_count,
            row.refuted_count,
            round(row.work),
            round(row.seconds, 3),
        )
        for name, row in table.items()
        if row.attempted_count
    ]
    lines = [_ROW_FORMAT.format(*cells, f"{seconds:.2f}") for *cells, seconds in rows]
    return ExtraOutput(
        [_ROW_FORMAT.format(*_COLUMNS), *lines] if rows else ["no tactic ran"],
        {"statistics": [dict(zip(_COLUMNS, row, strict=True)) for row in rows]},
    )
