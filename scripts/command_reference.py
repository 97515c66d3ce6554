"""Writes docs/cli.md from the parser of the `dvflow` command."""

import argparse
import re
import textwrap
from collections.abc import Iterable, Iterator

from dvflow.cli import parser
from dvflow.cli.catalogue import EXIT_STATUSES, JOBS
from dvflow.cli.help import CommandParser, spelling
from scripts.json_shapes import OUTPUTS, expanded, outline

_INTRODUCTION = """\
# Commands

This page lists every `dvflow` command, grouped by the job that it does. Use it to look up an argument, an exit status
or the keys of a `--json` output. `dvflow COMMAND --help` shows the same arguments and examples in a terminal. The page
is generated from the code by `make docs`.

Most commands take the manifest's path, and `--db` if they connect to a database:

```sh
dvflow run vault.yaml --db postgresql://loader@localhost/shop
```

Every command takes `--debug`, which shows each SQL statement, and the traceback of an error. `dvflow --version` prints
the version. [Selecting units](selection.md) explains `--select`, and [Engines](engines.md) the forms of `--db`.

After the commands come the [exit statuses](#exit-statuses), the [environment variables](#environment-variables), and
notes on [a run's output](#reading-a-runs-output), on [logs](#terminals-and-logs) and on [JSON](#json-output).
"""

ENVIRONMENT = {
    "DVFLOW_DB": "The database, when `--db` is not given. Without either, it is `NAME.duckdb` beside the manifest,"
    " where NAME is the manifest's `name`.",
    "DVFLOW_DUCKDB_MEMORY_LIMIT": "The memory that DuckDB may use to read files and to load, such as `1GB`.",
    "PGCONNECT_TIMEOUT": "The seconds to wait for a PostgreSQL connection, 30 by default. PostgreSQL's other variables,"
    " such as `PGPASSWORD`, work too.",
    "COLUMNS": "The width of the output, in place of the terminal's.",
    "NO_COLOR": "Set it to any value to have no colours in a terminal.",
    "TERM": "With `dumb`, progress is shown as it is in a log.",
    "PYTHONUTF8": "Set it to `1` if letters show as escape sequences, such as `\\u0141`.",
}

_OUTPUT = """\
A manifest can also read any variable, as `${NAME}`.

## Reading a run's output

`run`, `backfill`, `retract` and `recover` print a table of the units that changed something. Notes follow it, then a
line that starts with `HELD` for each held delivery, and one that starts with `FAILED` for each failed unit. Last come
a summary and, if something needs your attention, the command to use next.

| Column | Meaning |
|---|---|
| `deliveries` | How many deliveries the unit landed or loaded. |
| `read` | The rows in those deliveries. |
| `inserted` | The rows that the unit added to its table. For a landing unit, they are the accepted rows. |
| `trapped` | The rows that broke the data contract, and became rejects. |

A count of zero is left blank, and a column that would be all blank is left out. The summary accounts for every unit
that `dvflow plan` lists:

| A unit counts as | When |
|---|---|
| loaded | It changed something, and is in the table. |
| found nothing new | It read new deliveries, but its table already had all that they said. |
| failed | It met an error. |
| blocked | It did not run, because a unit that it depends on failed. |
| idle | It had nothing to read. A staging unit is only a view, so it is idle in every run. |

## Terminals and logs

Results go to the standard output. Progress, and any error that ends a command, go to the standard error. Both are
written line by line, so one log can take both.

| | In a terminal | In a log or a pipe |
|---|---|---|
| Messages | They are wrapped between words. | They are not wrapped, so `grep HELD` finds the whole message. |
| Tables | They fit the terminal's width. | They fit 120 columns. |
| Progress | It is live after half a second, and erased at the end. | A line comes after 10 s, then every 30 s. |
| Colour | Warnings and errors in the results have a colour. | There is none. |

A table that cannot fit is printed as a list of records. A name, a path or a command that is longer than a line is
never broken. A control character in your data is shown as its escape sequence, such as `\\x1b`.

A suggested command repeats your `--db`. If that address holds a password or a token, the command has `<URL>` in its
place. The wording and layout of text may change between releases, so a program should read `--json` and the exit
status.

## JSON output

With `--json`, the standard output has one JSON object and nothing else. If a command ends with an error before it has
a result, the standard output is empty. The shapes above use these words:

| Word | In JSON |
|---|---|
| time | Text in ISO 8601, in UTC and without a zone, such as `"2024-01-02T08:30:00.000123"`. |
| seconds | A number of seconds. |
| NAME | Any key, such as the name of a column, a unit or a table. |
| value | A value of one of your columns, as the next table shows. |

| A column's type | In JSON |
|---|---|
| `text`, `integer`, `boolean` | Text, a number with all of its digits, and `true` or `false`. |
| `decimal` | Text, such as `"1000.50"`, so that no digit is lost. |
| `float` | A number, or the text `"NaN"`, `"Infinity"` or `"-Infinity"`. |
| `date`, `timestamp` | Text in ISO 8601. |
| `json` | The document, as text. On PostgreSQL it is nested instead, and its fractions have a float's precision. |
| A hash | Text in hexadecimal. |
"""


def command_reference() -> str:
    """The text of the page."""
    return "\n".join(_page())


def command_parsers() -> dict[str, CommandParser]:
    commands = next(action for action in parser()._actions if isinstance(action, argparse._SubParsersAction))
    return dict(commands.choices)


def _page() -> Iterator[str]:
    commands = command_parsers()
    yield _INTRODUCTION
    for job, entries in JOBS.items():
        yield f"## {job}\n"
        summaries = [(f"[`{name}`](#dvflow-{name})", f"{entry.summary}.") for name, entry in entries.items()]
        yield _table(("Command", "What it does"), summaries)
        for name in entries:
            yield from _command(name, commands[name])
    yield "## Exit statuses\n"
    yield _table(("Status", "Meaning"), EXIT_STATUSES.items())
    yield "A run with both a failed unit and a held delivery exits 1. The [runbook](runbook.md) has the remedies.\n"
    yield "## Environment variables\n"
    yield _table(("Variable", "Meaning"), [(f"`{name}`", meaning) for name, meaning in ENVIRONMENT.items()])
    yield _OUTPUT


def _command(name: str, command: CommandParser) -> Iterator[str]:
    yield f"### dvflow {name}\n"
    yield _block("text", " ".join(command.usage_parts()))
    for paragraph in (command.description or "").split("\n\n"):
        yield _prose(paragraph)
    yield _block("sh", "\n".join(command.examples))
    arguments = [action for action in command.arguments if action.dest != "debug"]
    if arguments:
        yield _table(("Argument", "Meaning"), [(f"`{spelling(one)}`", _sentence(one.help or "")) for one in arguments])
    if name in OUTPUTS:
        yield "With `--json`, it prints:\n"
        yield _block("text", outline(expanded(OUTPUTS[name].shape)))
        yield _prose(OUTPUTS[name].notes)


def _block(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```\n"


def _prose(text: str) -> str:
    return textwrap.fill(_as_markdown(" ".join(text.split())), 120, break_on_hyphens=False) + "\n"


def _sentence(phrase: str) -> str:
    return _as_markdown(f"{phrase[0].upper()}{phrase[1:]}.")


def _as_markdown(text: str) -> str:
    """Set the flags, addresses and variables of a help text as code, unless they are in code already."""
    code = r"`[^`]*`|(--[a-z][a-z-]*|\w+://[^\s,]+|\$\w+)"
    return re.sub(code, lambda found: f"`{found[1]}`" if found[1] else found[0], text)


def _table(header: tuple[str, str], rows: Iterable[tuple[object, str]]) -> str:
    lines = [f"| {first} | {second} |" for first, second in (header, *rows)]
    return "\n".join([lines[0], "|---|---|", *lines[1:], ""])
