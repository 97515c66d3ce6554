from dataclasses import dataclass

import duckdb

from dvflow.intake.files import find_files
from dvflow.intake.reading import FileContents, read_file
from dvflow.model.columns import TEXT, Column
from dvflow.model.source import Badge, FileOrigin, Source
from dvflow.model.source import Reading as ReadSettings

_DUCKDB = duckdb.connect(config={"autoinstall_known_extensions": False})
_DUCKDB.execute("SET TimeZone = 'UTC'")


def run(query):
    return _DUCKDB.execute(query).fetchall()


def source_of(*columns, **settings):
    declared = tuple(Column(column, TEXT) if isinstance(column, str) else column for column in columns)
    return Source("people", Badge("crm"), FileOrigin("*", ReadSettings(**settings)), declared)


@dataclass
class Reading:
    contents: FileContents
    values: list
    numbers: list
    unmapped: list
    surplus: list


def read_only_file(directory, source):
    (file,) = find_files(directory, "**/*")
    with read_file(file, source) as contents:
        result = _DUCKDB.sql(contents.rows.query)
        names = [column.name for column in source.columns]
        assert result.columns == [*names, "dv_row_number", "dv_unmapped", "dv_surplus"]
        assert [str(kind) for kind in result.types[-3:]] == ["BIGINT", "VARCHAR", "VARCHAR"]
        for name, kind in zip(names, result.types, strict=False):
            assert (str(kind) != "VARCHAR") == (name in contents.rows.typed)
        rows = sorted(result.fetchall(), key=lambda row: row[-3])
    return Reading(contents, [row[:-3] for row in rows], *([row[index] for row in rows] for index in (-3, -2, -1)))


def read_bytes(directory, data, source, name="people.csv"):
    path = directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return read_only_file(directory, source)
