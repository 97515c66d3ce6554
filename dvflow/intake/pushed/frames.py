"""The rows of a pandas or Polars frame, an Arrow table or a list of dicts. None of those libraries is imported."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from dvflow.errors import UsageError
from dvflow.intake.pushed.values import FineTime, Float32

Row = Mapping[Any, object]
_BATCH_ROWS = 10_000  # only this many rows are Python objects at once
_KINDS = "Give a pandas or Polars DataFrame, an Arrow table, or a list of dicts."


def rows_of(data: Any) -> Iterator[Row]:
    if _is(data, "pandas", "DataFrame"):
        return _pandas_rows(data)
    if _is(data, "polars", "DataFrame"):
        return _polars_rows(data)
    if _is(data, "pyarrow", "Table"):
        return _arrow_rows(data.to_batches())
    if _is(data, "pyarrow", "RecordBatch"):
        return _arrow_rows([data])
    if _is(data, "pyarrow", "RecordBatchReader"):
        return _arrow_rows(data)
    if _is(data, "polars", "LazyFrame"):
        raise UsageError("The data is a LazyFrame, which has no rows yet", "Give the result of its collect().")
    if not isinstance(data, Iterable) or isinstance(data, str | bytes | os.PathLike | Mapping):
        raise UsageError(f"The data is a {type(data).__name__}", _KINDS)
    return _mappings(data)


def is_frame(data: object) -> bool:
    """Whether the data is a table of one of the three libraries, or of another that speaks Arrow."""
    return _is(data, "pandas", "DataFrame") or hasattr(data, "__arrow_c_stream__")


def _is(data: object, library: str, class_name: str) -> bool:
    """Nothing can be of a library's class before something has imported that library."""
    return isinstance(data, getattr(sys.modules.get(library), class_name, ()))


def _mappings(items: Iterable[object]) -> Iterator[Row]:
    for number, item in enumerate(items, 1):
        if not isinstance(item, Mapping):
            raise UsageError(f"Row {number} is of the type {type(item).__name__}, and no dict", _KINDS)
        yield item


def _zipped(names: Sequence[object], columns: Sequence[list[Any]]) -> Iterator[Row]:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise UsageError(f"The data has two columns called {repeated[0]!r}", "Rename or drop one of them.")
    for values in zip(*columns, strict=True):
        yield dict(zip(names, values, strict=True))


def _pandas_rows(frame: Any) -> Iterator[Row]:
    columns = [*_index_columns(frame), *((name, column.array) for name, column in frame.items())]
    for start in range(0, len(frame), _BATCH_ROWS):
        batch = [_pandas_values(array[start : start + _BATCH_ROWS]) for _, array in columns]
        yield from _zipped([name for name, _ in columns], batch)


def _index_columns(frame: Any) -> Iterator[tuple[object, Any]]:
    """The levels of the index that hold data, under the names that `reset_index` gives them."""
    for position, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(position)
        if name is None and level.dtype.kind in "iu":  # it only numbers the rows
            continue
        if name is None:
            name = "index" if frame.index.nlevels == 1 else f"level_{position}"
        is_also_a_column = any(name == other and level.array.equals(column.array) for other, column in frame.items())
        if not is_also_a_column:
            yield name, level.array


def _pandas_values(array: Any) -> list[Any]:
    if hasattr(array.dtype, "pyarrow_dtype"):
        return _arrow_values(array.__arrow_array__())
    values = list(array.astype(object))
    return _singles(values) if str(array.dtype).lower() == "float32" else values


def _polars_rows(frame: Any) -> Iterator[Row]:
    for batch in frame.iter_slices(_BATCH_ROWS):
        yield from _zipped(frame.columns, [_polars_values(series) for series in batch.get_columns()])


def _polars_values(series: Any) -> list[Any]:
    polars = sys.modules["polars"]
    if series.dtype == polars.Datetime and series.dtype.time_unit == "ns":
        return _fine_times(series.to_list(), series.to_physical().to_list())
    try:
        values: list[Any] = series.to_list()
    except (ValueError, OverflowError, polars.exceptions.PanicException):
        raise _beyond_python_error(series.dtype) from None
    return _singles(values) if series.dtype == polars.Float32 else values


def _arrow_rows(batches: Iterable[Any]) -> Iterator[Row]:
    for whole in batches:
        # Arrow keeps the row numbers of a filtered pandas frame as a column.
        positions = [
            position
            for position, field in enumerate(whole.schema)
            if not (field.name.startswith("__index_level_") and field.type == "int64")
        ]
        names = [whole.schema.names[position] for position in positions]
        for start in range(0, whole.num_rows, _BATCH_ROWS):
            batch = whole.slice(start, _BATCH_ROWS)
            yield from _zipped(names, [_arrow_values(batch.column(position)) for position in positions])


def _arrow_values(array: Any) -> list[Any]:
    arrow = sys.modules["pyarrow"]
    if arrow.types.is_timestamp(array.type) and array.type.unit == "ns":
        # Without pandas, Arrow refuses to give nanoseconds.
        counts = array.cast("int64").to_pylist()
        microseconds = [None if count is None else count // 1000 for count in counts]
        return _fine_times(arrow.array(microseconds, arrow.timestamp("us", array.type.tz)).to_pylist(), counts)
    options = {"maps_as_pydicts": "strict"} if "map<" in str(array.type) else {}
    try:
        values: list[Any] = array.to_pylist(**options)
    except (ValueError, OverflowError, KeyError):
        raise _beyond_python_error(array.type) from None
    return _singles(values) if arrow.types.is_float32(array.type) else values


def _beyond_python_error(column_type: object) -> UsageError:
    """It replaces the library's own error, which may quote the value."""
    return UsageError(
        f"A column of the type {column_type} has a value that Python cannot hold", "Cast that column to text."
    )


def _singles(values: list[Any]) -> list[Any]:
    return [Float32(value) if isinstance(value, float) else value for value in values]


def _fine_times(moments: list[datetime | None], nanoseconds: list[Any]) -> list[FineTime | None]:
    pairs = zip(moments, nanoseconds, strict=True)
    return [FineTime(moment, count % 1000) if moment else None for moment, count in pairs]
