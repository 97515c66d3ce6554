"""Sorts sample files into sources, and names those."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from dvflow.errors import HeldError, UsageError
from dvflow.intake.compression import without_compression_suffix
from dvflow.intake.discovery import FoundTable, find_tables, needs_encoding
from dvflow.intake.files import LocalFile, find_files, local_file
from dvflow.intake.hidden import is_hidden_name
from dvflow.intake.name_dates import MONTHS
from dvflow.model.columns import header_key
from dvflow.model.source import Reading
from dvflow.scaffold.naming import identifier, unused

_DATA_SUFFIX = re.compile(r"(\.(csv|tsv|psv|txt|tbl|dat|json|jsonl|ndjson|parquet|pq|xlsx|xlsm|xls))?", re.IGNORECASE)
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS)
# Dates, times and numbers that stand apart. The digits of sp500 and t1 are not among them.
_FIGURES = re.compile(
    rf"\d\d?[-_. ]?(?:{_MONTH})[-_. ]?\d{{2,4}}|(?<![a-z])(?:{_MONTH})[-_. ]?\d[-_., \d]*\d"
    r"|(?:(?<![a-z\d])\d|\d{4})[\dTZ:_-]*",
    re.IGNORECASE,
)
PART_NAME = re.compile(r"part[-_]\d|data_\d|\d+_part_\d")  # as Spark, Snowflake and Redshift name their files
_PARTITION = re.compile(r"[\d\W_TZ]+|\w+=.*")  # a folder such as 2024-01-01 or dt=2024-01-01
_DEFAULT_SHEET = re.compile(r"(sheet|tabelle|feuil|hoja|foglio|blad|planilha)\d*")
_SUGGESTED_SETTING = re.compile(r"'read: \{(\w+): (.*?)\}'")


@dataclass
class FileGroup:
    """The files of one source, each with its table. `folder` names the folder in the project that they go to."""

    name: str
    tables: dict[Path, FoundTable] = field(default_factory=dict)
    folder: str = ""

    def fits(self, table: FoundTable) -> bool:
        """Whether the table shares most of its columns with the group's first."""
        first = next(iter(self.tables.values()))
        ours, theirs = (set(map(header_key, one.contents.header)) for one in (first, table))
        if not (first.reading.header and table.reading.header):
            return ours == theirs
        return not (ours and theirs) or 2 * len(ours & theirs) > min(len(ours), len(theirs))

    def places(self) -> dict[Path, str]:
        """Return where each file goes in its folder. It keeps the folders that date it or tell it from the others."""
        root = Path(os.path.commonpath([path.parent for path in self.tables]))
        while _PARTITION.fullmatch(root.name) or _PARTITION.fullmatch(root.parent.name):
            root = root.parent
        return {path: path.relative_to(root).as_posix() for path in self.tables}


def files_of(sample: Path, notes: list[str]) -> list[Path]:
    """Return the files that an argument means: itself, those in its folder, or those that it matches as a glob."""
    if os.path.isfile(sample):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        if is_hidden_name(sample.name):
            raise UsageError(f"A run leaves out files with names such as {sample.name}", "Rename it.")
        return [sample]
    is_folder = os.path.isdir(sample)  # noqa: PTH112
    if not is_folder and not re.search(r"[*?[]", str(sample)):
        return []
    found = find_files(sample, "**/*") if is_folder else find_files(Path(), sample.as_posix())
    files = []
    for path in (file.path for file in found if isinstance(file, LocalFile)):
        if not is_folder or _DATA_SUFFIX.fullmatch(Path(without_compression_suffix(path.name)).suffix):
            files.append(path)
        else:
            notes.append(f"Left out {path}, which is not named like a data file.")
    if not files:
        raise UsageError(f"There is no data file in {sample}", "Check the path, or name the files one by one.")
    return files


def group_files(files: Sequence[Path], stated: Reading, notes: list[str]) -> list[FileGroup]:
    """Files are one source if their names differ only in figures, and they share most of their columns."""
    by_words: dict[str, list[FileGroup]] = {}
    paths = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 - a link keeps its name
    for path, reading in _readings(paths, stated).items():
        if PART_NAME.match(path.name) and not path.stat().st_size:
            continue  # the part of a worker that had no rows
        for name, table in _named_tables(path, reading, notes):
            alike = by_words.setdefault(re.sub(r"\d", "", name), [])
            group = next((group for group in alike if path not in group.tables and group.fits(table)), None)
            if group is None:
                alike.append(group := FileGroup(name))
            elif group.name != name:
                group.name = re.sub(r"\d", "", name)
            group.tables[path] = table
    groups = [group for alike in by_words.values() for group in alike]
    _name_apart(groups)
    return groups


def listed_file(path: Path, name: str) -> LocalFile:
    file = local_file(path, name)
    if file is None:
        raise UsageError(f"There is no file {path}", "Check the path.")
    return file


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Refuse a sample that a run would hold. There is no manifest yet, so the remedy names the option instead."""
    try:
        yield
    except HeldError as error:
        remedy = _SUGGESTED_SETTING.sub(r"--read \1=\2", error.remedy.replace(" on the source", ""))
        raise UsageError(f"{path} cannot be read. {error.cause}", remedy) from None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}", "Check that you may read it.") from None


def _readings(paths: Sequence[Path], stated: Reading) -> dict[Path, Reading]:
    """An encoding that some of the files need is kept from the others, since it would garble UTF-8 without an error."""
    encoded = {}
    if stated.encoding:
        for path in paths:
            with refusing(path):
                if needs_encoding(listed_file(path, path.name), stated):
                    encoded[path] = stated
    return dict.fromkeys(paths, replace(stated, encoding=None) if encoded else stated) | encoded


def _named_tables(path: Path, stated: Reading, notes: list[str]) -> Iterator[tuple[str, FoundTable]]:
    with refusing(path):
        tables = find_tables(listed_file(path, path.name), stated)
    with_rows = [table for table in tables if table.has_rows] or tables[:1]
    for table in tables:
        sheet = identifier(table.reading.sheet or "", "sheet")
        if table not in with_rows:
            notes.append(f"Left out the sheet {table.reading.sheet!r} of {path.name}, which has no rows.")
        elif len(tables) == 1 and not stated.sheet:
            yield _name_of(path), replace(table, reading=replace(table.reading, sheet=None))
        elif len(with_rows) == 1:
            yield _name_of(path), table
        else:
            yield (f"{_name_of(path)}_{sheet}" if _DEFAULT_SHEET.fullmatch(sheet) else sheet), table


def _name_of(path: Path) -> str:
    """A file that has no word in its name takes that of its folder."""
    stem = "" if PART_NAME.match(path.name) else Path(without_compression_suffix(path.name)).stem
    folders = [folder.name for folder in path.parents if not _PARTITION.fullmatch(folder.name)]
    words = _FIGURES.sub(" ", stem)
    if not re.search(r"[^\W\d_]", words):
        words = _FIGURES.sub(" ", folders[0])
    return identifier(words, "items")


def _name_apart(groups: list[FileGroup]) -> None:
    """The sheets of a workbook share one folder, so that it is delivered once."""
    taken: list[str] = []
    by_files: dict[frozenset[Path], list[FileGroup]] = {}
    for group in groups:
        group.name = group.folder = unused(group.name, taken)
        taken.append(group.name)
        by_files.setdefault(frozenset(group.tables), []).append(group)
    for files, sharing in by_files.items():
        if len(sharing) > 1:
            taken.append(unused(_name_of(min(files)), taken))
            for group in sharing:
                group.folder = taken[-1]
