"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from credrank._display import listed
from credrank._notes import READING, Note
from credrank._options import Options, flag
from credrank.errors import InputError, check_choice
from credrank.readers.formats.header import SEARCHED_ROWS, find_header, is_header
from credrank.readers.formats.table import Table, column_names


def load(path: Path, options: Options) -> Table:
    """Read the sheet that is named, or else the only one that holds a table."""
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            names = book.sheet_names
            check_choice("sheet", options.get("sheet", names[0]), names)
            wanted = [options["sheet"]] if "sheet" in options else names
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=True) for name in wanted}
    except CalamineError as error:
        raise InputError(f"The file is not a workbook that can be read: {error}") from None
    heads = {name: sheet.to_python(nrows=SEARCHED_ROWS) for name, sheet in sheets.items()}
    tables = [name for name in wanted if any(is_header(row, options) for row in heads[name])]
    tables = tables or [name for name in wanted if heads[name]] or wanted[:1]
    if len(tables) > 1:
        raise InputError(
            f"The workbook has the sheets {listed(tables, 20)}. Choose one, as in "
            f"{flag('sheet', tables[0])}."
        )
    place, notes = find_header(heads[tables[0]], options)
    header, *rows = _unmerged(sheets[tables[0]], place)
    if len(names) > 1:
        notes = (Note(READING, f"Read the sheet {tables[0]!r}."), *notes)

    def fetch(positions: list[int], limit: int | None) -> list[pd.Series]:
        return [pd.Series([row[at] for row in rows[:limit]], dtype=object) for at in positions]

    return Table(column_names(header), fetch, notes)


def _unmerged(sheet: CalamineSheet, header: int) -> list[list[Any]]:
    """Return the rows from the header on, with a merged cell's value in each cell it covers."""
    rows = sheet.to_python()[header:]
    top, left = sheet.start or (0, 0)
    for start, end in sheet.merged_cell_ranges or ():
        first, last = start[0] - top - header, end[0] - top - header
        column = start[1] - left
        if not (0 <= first < len(rows) and 0 <= column < len(rows[first])):
            continue
        # Text that spans columns below the header is a caption or a footnote.
        value = rows[first][column]
        caption = first > 0 and isinstance(value, str)
        stop = column + 1 if caption else min(end[1] - left + 1, len(rows[first]))
        for row in rows[first : last + 1] if first else rows[:1]:
            row[column:stop] = [value] * (stop - column)
    return rows
