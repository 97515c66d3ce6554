"""Turns delimited text into a query."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from dvflow.intake.contents import NULL_TEXT, FileContents, literal, path_literal, select_rows
from dvflow.intake.delimited.layout import find_layout
from dvflow.intake.delimited.records import MAX_ROW_CHARACTERS
from dvflow.intake.delimited.regular import as_regular
from dvflow.intake.delimited.rewrite import rewrite
from dvflow.intake.delimited.stray_quotes import refuse_stray_quotes
from dvflow.intake.raw_rows import RawRows
from dvflow.intake.text_files import as_utf8
from dvflow.model.source import Source

# Four bytes to a character, and as much to spare for the quotes that rewriting adds.
_MAX_LINE_BYTES = 8 * MAX_ROW_CHARACTERS


def read_delimited(path: Path, source: Source, scratch: Path) -> FileContents:
    """Return a query that reads a regular file in place, and any other file from a rewritten copy."""
    path = as_utf8(path, scratch / "utf8.csv", source.reading.encoding)
    layout = find_layout(path, source)
    cells = [f"c{position}" for position in range(layout.width)]
    regular = as_regular(path, layout)
    if source.reading.quote is None and (regular is None or regular.has_multiline_values):
        refuse_stray_quotes(path, layout)
    if regular:
        syntax = layout.syntax
        relation = scan(
            path, cells, syntax.delimiter, regular.line_end, quote=syntax.quote, has_header=layout.has_header
        )
        row_number = f"row_number() OVER () + {int(layout.has_header)}"  # a header is row 1
        surplus = NULL_TEXT
        warnings: tuple[str, ...] = ()
    else:
        rewritten = scratch / "rewritten.csv"
        warnings = layout.warnings + rewrite(path, layout, rewritten)
        relation = scan(rewritten, ["number", *cells, "surplus"], ",", "\n")
        row_number = "CAST(file.number AS BIGINT)"
        surplus = "file.surplus"
    query = select_rows(
        source,
        relation,
        declared={name: f"file.{cells[position]}" for name, position in layout.match.positions.items()},
        unmapped={key: f"file.{cells[position]}" for key, position in layout.match.unmapped.items()},
        row_number=row_number,
        surplus=surplus,
    )
    return FileContents(
        RawRows(query),
        layout.header,
        layout.match.new_columns,
        warnings,
        suggests_decimal_comma=layout.syntax.delimiter == ";",
    )


def scan(
    path: Path, columns: Sequence[str], delimiter: str, line_end: str, *, quote: str = '"', has_header: bool = True
) -> str:
    """Return the SQL of a relation named `file`, which has a regular file's rows as text."""
    types = ", ".join(f"{literal(column)}: 'VARCHAR'" for column in columns)
    new_line = line_end.encode("unicode_escape").decode()
    # The parallel reader guesses where rows start, and a quoted line break can mislead it.
    # strict_mode is left at its default, true: when it is spelled out, DuckDB 2.0 finds no rows in a CRLF file.
    return (
        f"read_csv({path_literal(path)}, auto_detect = false, columns = {{{types}}}, header = {has_header}, skip = 0, "
        f"delim = {literal(delimiter)}, new_line = '{new_line}', "
        f"quote = {literal(quote)}, escape = {literal(quote)}, comment = '', "
        "nullstr = '', allow_quoted_nulls = true, null_padding = false, ignore_errors = false, "
        "encoding = 'utf-8', compression = 'none', hive_partitioning = false, parallel = false, "
        f"max_line_size = {_MAX_LINE_BYTES}, buffer_size = {2 * _MAX_LINE_BYTES}) AS file"
    )
