"""Parquet, through pyarrow. This module is imported only for such a file, since pyarrow is an extra."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from omdcheck.gate.audit.reading.files import MOST_UNPACKED, File, too_large
from omdcheck.gate.audit.reading.table import Cell, Remarks, Rows, Table, key
from omdcheck.loading import UsageError

_VALUES_AT_ONCE = 200_000
"""Each becomes a Python object, of about 30 bytes."""
_BYTES_A_VALUE = 8
"""Of a number in memory. The file may hold a run of equal values in next to nothing."""

_Path = tuple[str, ...]


def table(file: File, wanted: Collection[str]) -> Table:
    """`wanted` holds the keys of the columns that will be asked for by name."""
    with _reading(file) as source:
        paths = [path for field in source.schema_arrow for path in _paths((field.name,), field.type, wanted)]
        values = _count_values(source.metadata)
        rows_at_once = 1 + _VALUES_AT_ONCE * source.metadata.num_rows // max(values, 1)
    if values * _BYTES_A_VALUE > MOST_UNPACKED:
        raise too_large()

    def rows(columns: Sequence[int]) -> Rows:
        chosen = [paths[column] for column in columns]
        row = 0
        with _reading(file) as source:
            for batch in source.iter_batches(rows_at_once, columns=list({path[0] for path in chosen})):
                for cells in zip(*(_cells(batch, path) for path in chosen)):
                    row += 1
                    yield row, list(cells)

    return Table([".".join(path) for path in paths], rows, Remarks(), unit="row")


@contextmanager
def _reading(file: File) -> Iterator[pyarrow.parquet.ParquetFile]:
    try:
        with file.binary() as stream:
            yield pyarrow.parquet.ParquetFile(stream)
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise UsageError(f"the Parquet file is cut off, damaged or holds a type that is not read: {error}") from error


def _count_values(metadata: pyarrow.parquet.FileMetaData) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return sum(group.column(column).num_values for group in groups for column in range(group.num_columns))


def _paths(path: _Path, type: pyarrow.DataType, wanted: Collection[str]) -> Iterator[_Path]:
    """The fields of a struct are columns, unless it is wanted whole."""
    if pyarrow.types.is_struct(type) and key(".".join(path)) not in wanted:
        for field in type:
            yield from _paths((*path, field.name), field.type, wanted)
    else:
        yield path


def _cells(batch: pyarrow.RecordBatch, path: _Path) -> list[Cell]:
    values = batch.column(path[0])
    for name in path[1:]:
        values = pyarrow.compute.struct_field(values, [name])
    if not pyarrow.types.is_timestamp(values.type):
        return values.to_pylist(maps_as_pydicts="strict")
    # As text, since Python's datetime has no nanoseconds. A time with a zone is stored in UTC.
    zone = "Z" if values.type.tz else ""
    texts = values.cast(pyarrow.timestamp(values.type.unit)).cast(pyarrow.string()).to_pylist()
    return [text and text + zone for text in texts]
