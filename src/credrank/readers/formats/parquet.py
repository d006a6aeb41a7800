"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from credrank._options import Options
from credrank.errors import InputError
from credrank.readers.formats.table import Table, column_names


def load(path: Path, options: Options) -> Table:
    """Read the schema now, and each column, with its text as codes, when it is asked for."""
    try:
        schema = pq.read_schema(path)
    except pa.ArrowException as error:
        raise InputError(f"The file is not valid Parquet: {error}") from None
    texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]

    def fetch(positions: list[int], limit: int | None) -> list[pd.Series]:
        with pq.ParquetFile(path, read_dictionary=texts) as file:
            return [_column(file, schema.names[position], limit) for position in positions]

    def stream(positions: list[int]) -> Iterator[list[pd.Series]]:
        wanted = [schema.names[position] for position in positions]
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(columns=wanted):
                yield [batch[name].to_pandas(integer_object_nulls=True) for name in wanted]

    # pandas gives this name to an index that had none.
    names = ["index" if name == "__index_level_0__" else name for name in schema.names]
    return Table(column_names(names), fetch, stream=stream)


def _column(file: pq.ParquetFile, name: str, limit: int | None) -> pd.Series:
    try:
        if limit is None or file.metadata.num_rows == 0:
            cells = file.read([name]).column(0)
        else:
            cells = next(file.iter_batches(limit, columns=[name])).column(0)
        if cells.type in (pa.binary(), pa.large_binary()):  # older writers do not mark their text
            cells = cells.cast(pa.string())
        # As floats, long ids beside a null would merge.
        whole = pa.types.is_integer(cells.type) and cells.null_count
        cells = cells.to_pandas(types_mapper=pd.ArrowDtype if whole else None)
    except pa.ArrowException as error:
        raise InputError(f"Column {name!r} cannot be read: {error}") from None
    pa.default_memory_pool().release_unused()
    return cells
