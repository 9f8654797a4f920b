"""Lists and matrices of numbers from a table, as spreadsheets and scripts save it."""

import csv
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from clevercsv import Detector

from exactnets.trusted.base.errors import BadInput, quote_value, suggest_name
from exactnets.trusted.base.rationals import parse_rational

from .text_files import read_user_text

_COLUMN_PARAMETERS = {
    "knots",
    "values",
    "codewords",
}  # a column with such a header is for that parameter only
_MATRIX_PARAMETERS = ("targets", "box", "points", "polytope")

# Spreadsheet errors (#NV, #DIV/0!) and row labels (#1) begin with # too, so a comment needs a space after it.
_COMMENT = re.compile(r'\s*#+ +(?=[^\s,;|])|"?sep=')
_LEADING_COMMENT = re.compile(r"\s*#+(?=.*[a-z]{3})(?=[^\d!?]*$)")  # at the top, plain words need no space
_NUMBER = re.compile(r"[-+]?[.,]?[0-9][-+0-9.,eE/^*() ]*")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?")
_DECIMAL_POINT = re.compile(r"[-+]?([0-9][0-9,]*\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NON_FINITE_OR_SYMBOL = re.compile(
    r"(?i:\W*(pi|π|e|nan|inf|infinity|∞|n/?a|null|none|true|false)[\W\d]*)|#.*|\W+"
)
# Digits that are part of a name: x1, x[0], s^-2, (1/s), and those in any text of four words.
_DIGITS_IN_NAME = re.compile(r"(?<=[^\W\d])(\d+(?![\d.,(/])|\[\d+\]|\^-?\d)|\s[(\[].*[)\]]$|^(\S+\s+){3}.*")
_NUMBERED_NAME = re.compile(r"([^\W\d]\D*\d+)?")


class CsvRow(NamedTuple):
    line_number: int
    cells: list[str]


class CsvCell(NamedTuple):
    line_number: int
    column_number: int
    text: str


def _may_be_number(cell: str) -> bool:
    """Return whether `cell` may be a mistyped or missing value, which must not be skipped as a header."""
    return bool(_NON_FINITE_OR_SYMBOL.fullmatch(cell)) or any(
        map(str.isnumeric, _DIGITS_IN_NAME.sub("", cell))
    )


def _has_parameter_name(cells: list[str], name: str) -> bool:
    return any(cell.lower() in (name.lower(), *_COLUMN_PARAMETERS) for cell in cells if cell)


def _split_comments(text: str) -> tuple[list[str], list[tuple[int, str]]]:
    """Return the lines with each comment blanked, and the line number and text of each comment."""
    lines, comments, is_at_top = [], [], True
    for line_number, line in enumerate(text.replace("\x1a", "").split("\n"), 1):
        if marker := _COMMENT.match(line) or (is_at_top and _LEADING_COMMENT.match(line)):
            comments.append((line_number, line[marker.end() :].strip()))
            line = ""
        lines.append(line)
        is_at_top = is_at_top and not line.strip()
    return lines, comments


def _detect_delimiter(lines: list[str]) -> str:
    """Detect the delimiter from the last numeric lines. A title would mislead the detector."""
    nonblank = [line.strip(" ") for line in lines if line.strip()]
    numeric = [line for line in nonblank if not re.search(r"[^\W\deE]", line) and re.search(r"\d", line)]
    sample = "\n".join(re.sub(r"[^\t -~]", "?", line[:1000]) for line in (numeric or nonblank)[-50:])
    dialect = Detector().detect(sample, delimiters=list(";\t|, "))
    return (dialect and dialect.delimiter) or ","


def _parse_rows(lines: list[str], delimiter: str) -> list[CsvRow]:
    """Return the rows that are not blank, without their trailing empty cells."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [
            CsvRow(reader.line_num, [cell.strip().strip("\ufeff\u200b") for cell in row]) for row in reader
        ]
    except csv.Error as error:
        raise BadInput(f"line {reader.line_num}: not CSV: {error}") from None
    for _, cells in rows:
        while cells and not cells[-1]:
            cells.pop()
    return [row for row in rows if row.cells]


def _split_header(rows: list[CsvRow], name: str) -> tuple[list[str], list[CsvRow]]:
    """Return the header, which may be empty, and the data rows. Titles and row labels are removed."""
    start = next((index for index, row in enumerate(rows) if any(map(_NUMBER.fullmatch, row.cells))), None)
    if start is None:
        raise BadInput("the file holds no numbers")
    if rows[start].cells == ["", *map(str, range(len(rows[-1].cells) - 1))] and rows[-1].cells[0]:
        start += 1  # pandas numbers the columns that have no names
    margin = min(next(index for index, cell in enumerate(cells) if cell) for _, cells in rows[start:])
    preamble, data = (
        rows[:start],
        [CsvRow(line_number, cells[margin:]) for line_number, cells in rows[start:]],
    )
    if not preamble:
        return [], data
    line_number, header = preamble[-1]
    if len(header) > 1:
        header = [header[0].lstrip("#") or header[0], *header[1:]]
    is_numbered = len(header) > 1 and all(map(_NUMBERED_NAME.fullmatch, header))
    has_row_labels = not margin and not header[0]  # as pandas and R write an index
    may_be_data = not (is_numbered or has_row_labels) and any(map(_may_be_number, preamble[-1].cells))
    follows_header = any(_has_parameter_name(cells, name) for _, cells in preamble[:-1])
    if (may_be_data or follows_header) and not _has_parameter_name(header, name):
        raise BadInput(
            f"line {line_number}: {quote_value(next(filter(None, preamble[-1].cells)))} may be a number or a "
            "header; write the number in digits alone, or begin the line with '# '"
        )
    if not has_row_labels:
        return header[margin:], data
    labels = [cells[0] for _, cells in data]
    if len(set(labels)) < len(labels) or any(
        _NUMBER.fullmatch(label) and not label.isdigit() for label in labels
    ):
        raise BadInput(
            f"line {line_number}: the first column has no header, and may hold values or row labels"
        )
    return header[1:], [CsvRow(line_number, cells[1:] or [""]) for line_number, cells in data]


def _reconcile_widths(header: list[str], rows: list[CsvRow]) -> tuple[list[str], list[CsvRow]]:
    """Check the rows against the header. In a single column, the comma of 0,5 may be a decimal mark."""
    joined = [CsvRow(line_number, [",".join(cells)]) for line_number, cells in rows]
    widths = {len(cells) for _, cells in rows}
    split_numbers = [",".join(cells) for _, cells in rows if len(cells) > 1]
    if len(header) < 2 and 2 in widths and all(map(_DECIMAL_COMMA.fullmatch, split_numbers)):
        if 1 in widths:
            return header, joined
        if header:
            raise BadInput(
                f"line {rows[0].line_number}: {joined[0].cells[0]} may be one number or two; "
                "use a decimal point, or give each column a header"
            )
    if len(header) < 2 <= min(widths):
        return [], rows  # the one cell above them is a title
    for line_number, cells in rows:
        if header and len(cells) > len(header):
            raise BadInput(f"line {line_number} has {len(cells)} cells, but the header has {len(header)}")
    return header, rows


def _find_commented_header(comments: list[tuple[int, str]], rows: list[CsvRow], name: str) -> list[str]:
    """Return the header that `numpy.savetxt` writes as a comment: one name for each column, or else []."""
    column_count = max(len(cells) for _, cells in rows)
    for line_number, comment in reversed(comments):
        if line_number < rows[0].line_number and column_count > 1:
            # Over a single row, words between spaces are more likely a sentence about that row.
            for separator in (r"\s*[,;|\t]\s*", r"\s+")[: len(rows)]:
                header = [cell.strip('"') for cell in re.split(separator, comment)]
                if len(header) == column_count and _has_parameter_name(header, name):
                    return header
    return []


def _find_ambiguous_number(rows: list[CsvRow], delimiter: str) -> tuple[int, str] | None:
    """Return the line number and text of a cell that leaves the whole table's decimal mark in doubt."""
    cells = [(line_number, cell) for line_number, row in rows for cell in row]
    with_comma = [(line_number, cell) for line_number, cell in cells if _DECIMAL_COMMA.fullmatch(cell)]
    with_point = [(line_number, cell) for line_number, cell in cells if _DECIMAL_POINT.fullmatch(cell)]
    if with_comma and with_point:
        return next((cell for cell in with_point if _THOUSANDS.fullmatch(cell[1])), with_comma[0])
    # Semicolons come from locales in which 1.250 is an integer.
    marked = with_comma or (with_point if delimiter == ";" else [])
    return marked[0] if marked and all(_THOUSANDS.fullmatch(cell) for _, cell in marked) else None


def _parse_cells(cells: Sequence[CsvCell], ambiguous: tuple[int, str] | None) -> list[Fraction]:
    """Return the cells' values. If the table has an `ambiguous` number, decimal marks are refused."""
    if ambiguous and any("," in cell.text or "." in cell.text for cell in cells):
        raise BadInput(
            f"line {ambiguous[0]}: the separator in {quote_value(ambiguous[1])} may mark decimals or "
            "thousands; write the table with commas between cells, decimal points, and no digit grouping"
        )
    return [
        parse_rational(
            text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text,
            f"line {line_number}, column {column_number}",
        )
        for line_number, column_number, text in cells
    ]


def _list_cells(row: CsvRow, min_width: int = 0) -> list[CsvCell]:
    texts = row.cells + [""] * (min_width - len(row.cells))
    return [CsvCell(row.line_number, number, text) for number, text in enumerate(texts, 1)]


def _find_index(name: str, names: Sequence[str], axis: str) -> int:
    """Return the index of the one row or column (`axis`) that is called `name`, in any letter case."""
    indices = [index for index, other in enumerate(names) if other.lower() == name.lower()]
    if len(indices) != 1:
        hint = "the name occurs more than once" if indices else suggest_name(name, names)
        raise BadInput(f"no single {axis} is named {quote_value(name)}; {hint}")
    return indices[0]


def _parse_table(text: str, parameter: str, column: str | None) -> list[Fraction] | list[list[Fraction]]:
    name, is_flat = column or parameter, parameter not in _MATRIX_PARAMETERS
    lines, comments = _split_comments(text)
    delimiter = _detect_delimiter(lines)
    header, rows = _reconcile_widths(*_split_header(_parse_rows(lines, delimiter), name))
    ambiguous = _find_ambiguous_number(rows, delimiter)

    labels = [cells[0] for _, cells in rows]
    if not header and all(label[:1].isalpha() and not _may_be_number(label) for label in labels):
        return _parse_cells(_list_cells(rows[_find_index(name, labels, "row")])[1:], ambiguous)

    header = header or _find_commented_header(comments, rows, name)
    table = [_list_cells(row, len(header)) for row in rows]
    if column is not None or (is_flat and _has_parameter_name(header, parameter)):
        index = _find_index(name, header, "column")
        cells = [row[index] for row in table]
        while cells and not cells[-1].text:  # a column may be shorter than the others
            cells.pop()
        if not cells:
            raise BadInput(f"the column named {quote_value(header[index])} is empty")
        return _parse_cells(cells, ambiguous)

    matrix = [_parse_cells(row, ambiguous) for row in table]
    if is_flat and 1 in (len(matrix), max(map(len, matrix))):
        return [value for row in matrix for value in row]
    return matrix


def read_csv(path: str, parameter: str = "", column: str | None = None) -> object:
    """Return the row or column named `column`, or else that named `parameter`, or else the whole table.

    A single row or column is a list of numbers, and a larger table is a list of rows.
    """
    text = read_user_text(path)
    try:
        return _parse_table(text, parameter, column)
    except BadInput as error:
        raise error.with_location(path) from None
