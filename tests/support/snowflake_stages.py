"""Stages, file formats, COPY, pipes and external tables, as Snowflake's manual describes them.

COPY and each pipe have load histories of their own. COPY skips a file that is older than 64 days, and a pipe any name
that it has had. A new pipe loads nothing that was staged before it, and REFRESH reaches back seven days. Replacing a
file format breaks its external tables, and another URL stops a stage's pipes. An external stage is a local folder too.
"""

import csv
import hashlib
import io
import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import pyarrow
from fakesnow.transforms.stage import LOCAL_BUCKET_PATH
from snowflake.connector.errors import ProgrammingError

_NAME = r'(?:"[^"]+"|\w+)(?:\.(?:"[^"]+"|\w+))*'
_TEXT = r"'(?:[^'\\]|''|\\.)*'"
_DONE = "SELECT 'ok'"
_SHOWN = {
    "STAGES": ("stages", "url", "storage_integration", "comment"),
    "FILE FORMATS": ("formats", "type"),
    "PIPES": ("pipes", "definition", "integration"),
    "EXTERNAL TABLES": ("external",),
}


@dataclass
class Stage:
    name: str
    folder: Path
    url: str = ""
    storage_integration: str | None = None
    comment: str = ""

    def files(self, pattern=None):
        files = [File(self, path) for path in sorted(self.folder.rglob("*")) if path.is_file()]
        return [file for file in files if re.fullmatch(pattern or ".*", file.recorded_name)]

    def file(self, name):
        return next((file for file in self.files() if file.name == name), None)


class File:
    def __init__(self, stage, path):
        self.content, below = path.read_bytes(), path.relative_to(stage.folder).as_posix()
        self.md5 = hashlib.md5(self.content).hexdigest()
        self.modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        self.listed_name = f"{stage.url.rstrip('/') or stage.name.lower()}/{below}"
        self.name = self.listed_name.removeprefix(stage.url) if stage.url else below
        self.recorded_name = self.listed_name.split("/", 3)[3] if stage.url else below

    def read(self, file_format):
        """Its columns and its records. Raises ValueError if it is not of that format."""
        text = self.content.decode()
        if file_format.type == "CSV":
            reader = csv.DictReader(io.StringIO(text))
            return reader.fieldnames or [], [{key: value or None for key, value in row.items()} for row in reader]
        records = [json.loads(line) for line in text.splitlines()]
        return list(dict.fromkeys(key for record in records for key in record)), records


@dataclass(eq=False)
class FileFormat:
    type: str


@dataclass
class Pipe:
    definition: str
    integration: str | None
    url: str
    is_paused: bool = False
    history: set = field(default_factory=set)


@dataclass
class External:
    stage: Stage
    file_format: FileFormat
    pattern: str | None


@dataclass
class Ingestion:
    """The objects of one database, by `SCHEMA.NAME`."""

    stages: dict = field(default_factory=dict)
    formats: dict = field(default_factory=dict)
    pipes: dict = field(default_factory=dict)
    external: dict = field(default_factory=dict)
    copied: set = field(default_factory=set)


def translate(session, sql):
    """The statement for fakesnow, or None if this one is about none of these objects."""
    objects = session.account.ingestion
    if found := re.match(rf"SHOW ({'|'.join(_SHOWN)}) LIKE '(.*)' IN SCHEMA ({_NAME})", sql):
        kind, *columns = _SHOWN[found[1]]
        shown = getattr(objects, kind).get(_key(f"{found[3]}.{found[2]}"))
        rows = [(found[2], *(getattr(shown, column) for column in columns))] if shown else []
        return _reply(session, ("name", *columns), rows)
    if (found := re.match(rf"LIST @({_NAME})", sql)) and _key(found[1]) in objects.stages:
        files = objects.stages[_key(found[1])].files(_option(sql, "PATTERN"))
        rows = [(f.listed_name, len(f.content), f.md5, format_datetime(f.modified, usegmt=True)) for f in files]
        return _reply(session, ("name", "size", "md5", "last_modified"), rows)
    if sql.startswith("SELECT") and "INFER_SCHEMA(" in sql:
        return _reply(session, ("file_number", "column_name", "order_id"), list(_headers(objects, sql)))
    if sql.startswith("COPY") and "INCLUDE_METADATA" in sql:
        return _copy(session, sql)
    if found := re.fullmatch(rf"EXECUTE IMMEDIATE ({_TEXT})", sql, re.S):
        block = re.search(
            rf"IF \(NOT EXISTS \(SELECT 1 FROM ({_NAME})\)\) THEN.*?(COPY.*);\s*COMMIT", _text(found[1]), re.S
        )
        if block:
            return _DONE if session.raw(f"FROM {block[1]} LIMIT 1") else _copy(session, block[2])
    # This one only tells the stand-in's pipes of a file, as the storage's event would.
    if found := re.fullmatch(rf"NOTIFY @({_NAME}) ({_TEXT})", sql):
        stage = objects.stages[_key(found[1])]
        for pipe in objects.pipes.values():
            if _copy_parts(objects, pipe.definition)[1] is stage:
                _run_pipe(session, pipe, lambda file: file.name.lstrip("/") == _text(found[2]))
        return _DONE
    ddl = rf"(CREATE OR REPLACE|CREATE|ALTER|DROP) (STAGE|FILE FORMAT|PIPE|EXTERNAL TABLE) (IF \w* ?EXISTS )?({_NAME})"
    if found := re.match(ddl, sql):
        verb, kind, _, name = found.groups()
        change = {"STAGE": _stage, "FILE FORMAT": _format, "PIPE": _pipe, "EXTERNAL TABLE": _external}[kind]
        return change(session, verb, name, sql) or _DONE
    if found := re.match(rf"ALTER TABLE ({_NAME}) ADD COLUMN ({_NAME}) VARCHAR AS", sql):
        session.raw(f"ALTER TABLE {found[1]} ADD COLUMN {found[2]} VARCHAR")
        return _refresh(session, found[1]) or _DONE
    if re.match(rf"ALTER TABLE {_NAME} SET ENABLE_SCHEMA_EVOLUTION", sql):
        return _DONE
    if found := re.match(rf"ALTER TABLE ({_NAME}) ADD COLUMN\n", sql):
        for column, kind in re.findall(r'IF NOT EXISTS (".*") (\w+)', sql):
            native = {"NUMBER": "BIGINT", "TIMESTAMP_NTZ": "TIMESTAMP"}.get(kind, kind)
            session.raw(f"ALTER TABLE {found[1]} ADD COLUMN IF NOT EXISTS {column} {native}")
        return _DONE
    if found := re.match(rf"DROP STREAM IF EXISTS ({_NAME})", sql):
        session.account.streams.pop(_key(found[1]), None)
        return _DONE
    if found := re.match(rf"ALTER DYNAMIC TABLE IF EXISTS ({_NAME}) (SUSPEND|RESUME|SET WAREHOUSE)", sql):
        if (table := session.account.dynamic.get(_key(found[1]))) and found[2] != "SET WAREHOUSE":
            table.state = "SUSPENDED" if found[2] == "SUSPEND" else "RUNNING"
        return _DONE
    return None


def _stage(session, verb, name, sql):
    stages, key = session.account.ingestion.stages, _key(name)
    integration = re.search(rf"STORAGE_INTEGRATION = ({_NAME})", sql)
    if verb != "ALTER" and (key not in stages or verb != "CREATE"):
        folder = Path(LOCAL_BUCKET_PATH, session.connection.database, *key.split("."))
        stages[key] = Stage(key.split(".")[1], folder, comment=_option(sql, "COMMENT") or "")
    elif verb != "ALTER":
        return None
    stages[key].url = _option(sql, "URL") or stages[key].url
    if integration:
        stages[key].storage_integration = integration[1].replace('"', "").upper()
    return None if verb == "ALTER" else f"CREATE STAGE IF NOT EXISTS {name}"  # for PUT


def _format(session, verb, name, sql):
    formats = session.account.ingestion.formats
    if verb != "CREATE" or _key(name) not in formats:
        formats[_key(name)] = FileFormat(re.search(r"TYPE = (\w+)", sql)[1])


def _pipe(session, verb, name, sql):
    objects, key = session.account.ingestion, _key(name)
    if verb == "DROP":
        objects.pipes.pop(key, None)
    elif verb == "ALTER" and "PAUSED" in sql:
        objects.pipes[key].is_paused = "TRUE" in sql
    elif verb == "ALTER":
        table = _key(_copy_parts(objects, objects.pipes[key].definition)[0])
        after = _option(sql, "MODIFIED_AFTER")
        since = datetime.fromisoformat(after) if after else datetime.now(UTC) - timedelta(days=7)

        def is_queued(file):
            return file.modified > since and (table, file.listed_name, file.md5) not in objects.copied

        _run_pipe(session, objects.pipes[key], is_queued)
    elif verb != "CREATE" or key not in objects.pipes:
        definition = sql[sql.index("COPY INTO") :]
        if re.search("FILES =|LOAD_UNCERTAIN", definition):
            raise _error("A pipe cannot have that copy option")
        objects.pipes[key] = Pipe(definition, _option(sql, "INTEGRATION"), _copy_parts(objects, definition)[1].url)


def _run_pipe(session, pipe, is_queued):
    table, stage, file_format = _copy_parts(session.account.ingestion, pipe.definition)
    if pipe.is_paused or stage.url != pipe.url:
        return
    for file in filter(is_queued, stage.files(_option(pipe.definition, "PATTERN"))):
        if file.name not in pipe.history:
            pipe.history.add(file.name)
            _load(session, table, file, file_format)


def _external(session, verb, name, sql):
    objects = session.account.ingestion
    if verb != "ALTER" and (verb != "CREATE" or _key(name) not in objects.external):
        stage = objects.stages.get(_key(re.search(rf"LOCATION = @({_NAME})", sql)[1]))
        if not (stage and stage.url):
            raise _error("An external table needs an external stage")
        file_format = objects.formats[_key(_option(sql, "FORMAT_NAME"))]
        objects.external[_key(name)] = External(stage, file_format, _option(sql, "PATTERN"))
        columns = ['"VALUE"', *re.findall(r'(".*") VARCHAR AS', sql)]
        session.raw(f"CREATE OR REPLACE TABLE {name} ({', '.join(f'{column} VARCHAR' for column in columns)})")
    _refresh(session, name)


def _refresh(session, name):
    objects = session.account.ingestion
    table = objects.external[_key(name)]
    if table.file_format not in objects.formats.values():
        raise _error("The external table's file format has been replaced")
    session.raw(f"DELETE FROM {name}")
    columns = _columns(session, name)
    for file in table.stage.files(table.pattern):
        for record in file.read(table.file_format)[1]:
            values = {key.upper(): value for key, value in record.items() if key.upper() in columns}
            _insert(session, name, values | {"VALUE": json.dumps(record), "FILE_NAME": file.recorded_name})
    session.account.commits.update([_key(name)])


def _headers(objects, sql):
    call = rf"LOCATION => ({_TEXT}), FILE_FORMAT => ({_TEXT}), FILES => \(({_TEXT})\)"
    for number, (stage, file_format, name) in enumerate(re.findall(call, sql)):
        file = objects.stages[_key(_text(stage)[1:])].file(_text(name))
        if file is None:
            raise _error("The remote file was not found")
        try:
            header, _ = file.read(objects.formats[_key(_text(file_format))])
        except ValueError:
            raise _error("The file is not of that format") from None
        yield from ((number, column, position) for position, column in enumerate(header))


def _copy(session, sql):
    objects, rows = session.account.ingestion, []
    table, stage, file_format = _copy_parts(objects, sql)
    files = stage.files(_option(sql, "PATTERN"))
    if named := re.search(r"^FILES = \((.*)\)$", sql, re.M):
        files = [file for file in files if file.name in map(_text, re.findall(_TEXT, named[1]))]
    for file in files:
        entry = (_key(table), file.listed_name, file.md5)
        is_uncertain = file.modified < datetime.now(UTC) - timedelta(days=64)
        if "LOAD_UNCERTAIN_FILES = TRUE" in sql if is_uncertain else entry not in objects.copied:
            is_loaded = _load(session, table, file, file_format)
            objects.copied |= {entry} if is_loaded else set()
            rows.append((file.listed_name, "LOADED" if is_loaded else "LOAD_FAILED"))
    return _reply(session, ("file", "status"), rows) if rows else "SELECT 'Copy executed with 0 files processed.'"


def _load(session, table, file, file_format):
    """Loads the file whole or not at all. The table gains the columns that it lacks."""
    try:
        header, records = file.read(file_format)
    except ValueError:
        return False
    if any(None in record for record in records):  # stands for any fault that lies beyond the header
        return False
    for column in {column.upper() for column in header} - _columns(session, table):
        session.raw(f'ALTER TABLE {table} ADD COLUMN "{column}" VARCHAR')
    for number, record in enumerate(records, 1):
        values = {key.upper(): value for key, value in record.items()}
        values |= {"FILE_NAME": file.recorded_name, "FILE_ROW_NUMBER": number}
        _insert(session, table, values | {"FILE_LAST_MODIFIED": file.modified.replace(tzinfo=None)})
    session.account.commits.update([_key(table)])
    return True


def _insert(session, table, values):
    columns = ", ".join(f'"{column}"' for column in values)
    insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * len(values))})"
    session.connection._duck_conn.execute(insert, list(values.values()))


def _copy_parts(objects, sql):
    table, stage = re.match(rf"COPY INTO ({_NAME}) FROM @({_NAME})", sql).groups()
    return table, objects.stages[_key(stage)], objects.formats[_key(_option(sql, "FORMAT_NAME"))]


def _columns(session, table):
    return {row[0].upper() for row in session.raw(f"DESCRIBE {table}")}


def _reply(session, names, rows):
    columns = {}
    for position, name in enumerate(names):
        values = [row[position] for row in rows]
        is_number = bool(values) and isinstance(values[0], int)
        columns[name] = pyarrow.array(values, pyarrow.int64() if is_number else pyarrow.string())
    session.connection._duck_conn.register("dv_staged", pyarrow.table(columns))
    return f"SELECT {', '.join(f'{json.dumps(name)} AS {json.dumps(name)}' for name in names)} FROM temp.main.dv_staged"


def _option(sql, name):
    found = re.search(rf"\b{name} = ({_TEXT})", sql)
    return _text(found[1]) if found else None


def _text(literal):
    return re.sub(r"''|\\(.)", lambda found: {"n": "\n"}.get(found[1], found[1] or "'"), literal[1:-1])


def _key(name):
    return ".".join(name.replace('"', "").upper().split(".")[-2:])


def _error(message):
    return ProgrammingError(msg=message, errno=100112, sqlstate="42000")
