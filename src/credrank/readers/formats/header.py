"""Finding the header of a sheet or a CSV file, below any title."""

from collections.abc import Iterable, Sequence

from credrank._display import counted
from credrank._notes import Note
from credrank._options import Options
from credrank.data.labels import as_text
from credrank.data.vocabulary import is_summary, is_usual, plain
from credrank.errors import InputError
from credrank.readers.roles import named_columns

SEARCHED_ROWS = 40


def is_header(row: Sequence[object], options: Options) -> bool:
    """Tell whether a row names columns that have a role."""
    named = {plain(name) for name in named_columns(options)}
    cells = [text for cell in row if (text := as_text(cell))]
    known = {text for text in cells if is_usual(text) or plain(text) in named}
    if len(known) == 1 and not (cells[0] in known and is_summary(cells[0])):  # a row of totals
        return len(cells) >= 3
    return len(known) >= 2


def find_header(rows: Iterable[Sequence[object]], options: Options) -> tuple[int, tuple[Note, ...]]:
    """Return the place of the first row that names roles, or else of the first full one."""
    widths = []
    for row in rows:
        filled = [bool(as_text(cell)) for cell in row]
        # The corner of a matrix is often empty.
        widths.append(sum(filled) + (any(filled) and not filled[0]))
        if is_header(row, options):
            place = len(widths) - 1
            break
    else:
        if not any(widths):
            raise InputError("The file is empty.")
        place = widths.index(max(widths))
    skipped = sum(map(bool, widths[:place]))
    note = Note("skipped", f"Skipped {counted(skipped, 'row')} above the header.")
    return place, (note,) if skipped else ()
