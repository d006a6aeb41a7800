"""EvalScope's reviews: a table in which each repeat of a question has an index of its own."""

from credrank._options import Options, given
from credrank.readers.formats.json_files import dig
from credrank.readers.formats.table import Table
from credrank.readers.roles import named_columns

_QUESTION = "sample_score.group_id"


def with_evalscope_roles(table: Table, options: Options) -> Options:
    """Name the question, and leave out the texts, if the table is such a file."""
    if not {"index", "sample_score"} <= set(table.columns):
        return options
    first = table.load(["sample_score"], 1)["sample_score"].cells
    grouped = any(dig(cell, "group_id") is not None for cell in first)
    texts = [name for name in table.columns if name not in ("index", "sample_score")]
    unused = [name for name in texts if name not in named_columns(options)]
    return given(
        **{"question": _QUESTION if grouped else "index", "ignore": unused or None, **options}
    )
