"""One column of a CSV file, as spreadsheets save it."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from firewall_sdk.cli._read_text import read_lines
from firewall_sdk.cli._records import Fault, Record, find_name, list_names
from firewall_sdk.cli._source import BOM, MAX_TEXT_LENGTH, UnreadableError

_DELIMITERS = ",;\t|"
_LAST_HEADER_LINE = 20


def read_csv(lines: Iterator[str], field: str) -> Iterator[Record | Fault]:
    csv.field_size_limit(MAX_TEXT_LENGTH)
    above: list[str] = []
    for line in islice(lines, _LAST_HEADER_LINE):
        line = line.removeprefix(BOM)
        for cells, delimiter in _splits(line):
            if find_name(field, cells):
                # Usually a title, but nothing may pass unscanned.
                yield from read_lines(above)
                yield from _read_table(chain([line], lines), len(above) + 1, delimiter, field)
                return
        above.append(line)
    if any(map(str.strip, above)) or any(map(str.strip, lines)):
        names = max((_splits(line)[0][0] for line in above), key=len)
        cause = f"no column {field!r}; choose among {list_names(names)} with --field"
        raise UnreadableError(1, cause)


def _splits(line: str) -> list[tuple[list[str], str]]:
    """The line's cells by each delimiter, the likeliest first."""
    splits = [
        (next(csv.reader([line], delimiter=d, skipinitialspace=True)), d) for d in _DELIMITERS
    ]
    return sorted(splits, key=lambda split: -len(split[0]))


def _read_table(
    lines: Iterable[str], first_line: int, delimiter: str, field: str
) -> Iterator[Record | Fault]:
    rows = _rows(lines, first_line, delimiter)
    _, header = next(rows)
    columns = find_name(field, header)
    if len(columns) != 1:
        raise UnreadableError(first_line, f"the header has {len(columns)} columns {field!r}")
    for line, cells in rows:
        if len(header) == 1:
            # One column does not show the delimiter, so its commas may be unquoted.
            yield Record(line, f"{delimiter} ".join(cells))
        elif len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
            # The cells may have shifted, and the text with them.
            yield Fault(
                line,
                f"the header has {len(header)} cells and this row {len(cells)}; "
                f"quote any cell that holds {delimiter!r} or a line break",
            )
        else:
            breaks_before = sum(cell.count("\n") for cell in cells[: columns[0]])
            yield Record(line + breaks_before, cells[columns[0]])


def _rows(lines: Iterable[str], first_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line on which it starts."""
    # Unless strict, an unclosed quote would take the rest of the file for one cell.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise UnreadableError(
            line, f"a quote in this row is not closed properly ({error})"
        ) from None
