"""Parquet, through pyarrow. This module is imported only for such a file or a folder, since pyarrow is an extra."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow
import pyarrow.compute
import pyarrow.dataset

from omdcheck.gate.audit.reading.files import check_size
from omdcheck.gate.audit.reading.table import Cell, LogTable, Remarks, Rows, key
from omdcheck.loading import UsageError

_VALUES_AT_ONCE = 200_000
"""Each becomes a Python object, of about 30 bytes."""
_BYTES_A_VALUE = 8
"""Of a number in memory. The file may hold a run of equal values in next to nothing."""

_Path = tuple[str, ...]


def table(file: Path, wanted: Collection[str]) -> LogTable:
    """`wanted` holds the keys of the columns that will be asked for by name."""
    with _reading():
        dataset = pyarrow.dataset.dataset(file, format="parquet", partitioning="hive" if file.is_dir() else None)
        parts = sorted(dataset.get_fragments(), key=lambda part: re.sub(r"\d+", lambda n: n[0].zfill(20), part.path))
        paths = [path for field in dataset.schema for path in _paths((field.name,), field.type, wanted)]
        values = sum(_count_values(part.metadata) for part in parts)
        rows_at_once = 1 + _VALUES_AT_ONCE * dataset.count_rows() // max(values, 1)
    check_size(values * _BYTES_A_VALUE)

    def rows(columns: Sequence[int]) -> Rows:
        chosen = [paths[column] for column in columns]
        names = list({path[0] for path in chosen})
        row = 0
        with _reading():
            for part in parts:
                for batch in part.to_batches(dataset.schema, names, batch_size=rows_at_once, batch_readahead=1):
                    for cells in zip(*(_cells(batch, path) for path in chosen)):
                        row += 1
                        yield row, list(cells)

    notes = [f"Its {len(parts):,} files were joined in the order of their names."] if len(parts) > 1 else []
    return LogTable([".".join(path) for path in paths], rows, Remarks(notes), unit="row")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:
        raise UsageError(f"a file is cut off, is not Parquet or holds a type that is not read: {error}") from error


def _count_values(metadata: "pyarrow.parquet.FileMetaData") -> int:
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
