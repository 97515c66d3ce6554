"""The arguments that commands share, and the reading of a command line."""

from __future__ import annotations

import argparse
import difflib
import shlex
import sys
from collections.abc import Callable, Sequence

from dvflow.cli.catalogue import ENTRIES
from dvflow.cli.help import CommandParser, RootParser
from dvflow.cli.text import one_line
from dvflow.engines import DIALECTS, parse_address
from dvflow.engines.address import is_address_with_secret
from dvflow.errors import UsageError
from dvflow.model.vault import SourceModel
from dvflow.operations import Workspace

Handler = Callable[[argparse.Namespace], int | None]
# These name a file, and are parsed as plain text. Every other argument that names one is parsed as a `Path`.
_PATH_ARGUMENTS = ("manifest", "db", "against")


class Commands:
    """The subcommands of a parser."""

    def __init__(self, root: RootParser) -> None:
        self._parsers = root.add_subparsers(prog="dvflow", metavar="COMMAND", required=True, parser_class=CommandParser)

    def add(self, name: str, handler: Handler, *shared: str) -> argparse.ArgumentParser:
        """Add a command, with the handler's docstring as its help. `shared` names the common arguments it takes."""
        command = self._parsers.add_parser(name, description=handler.__doc__, allow_abbrev=False)
        command.set_defaults(handler=handler, parser=command)
        if "manifest" in shared:
            command.add_argument("manifest", metavar="MANIFEST", help="the path of the manifest")
        if "db" in shared:
            places = "a DuckDB file, postgresql://USER@HOST/DATABASE or snowflake://CONNECTION"
            default = "$DVFLOW_DB, or else a DuckDB file beside the manifest"
            command.add_argument("--db", help=f"the database: {places} (default: {default})")
        if "source" in shared:
            command.add_argument("--source", metavar="NAME", help="only this source (default: all)")
        if "one source" in shared:
            command.add_argument("--source", metavar="NAME", help="the source, if the manifest has more than one")
        if "select" in shared:
            forms = "NAME, +NAME with what it needs, NAME+ with what needs it, kind:KIND, source:NAME or tag:TAG"
            command.add_argument(
                "--select", "-s", action="append", metavar="SELECTOR", help=f"only these units: {forms}"
            )
            command.add_argument("--exclude", action="append", metavar="SELECTOR", help="leave these units out")
        if "json" in shared:
            command.add_argument("--json", action="store_true", help="print JSON, for a program to read")
        command.add_argument(
            "--debug", action="store_true", default=argparse.SUPPRESS, help="show statements and tracebacks"
        )
        return command


def add_dialect(
    command: argparse.ArgumentParser, purpose: str, *, default: str | None = None, required: bool = False
) -> None:
    names = sorted(DIALECTS)
    meaning = f"{purpose}: {', '.join(names)}" + (f" (default: {default})" if default else "")
    command.add_argument("--dialect", choices=names, default=default, required=required, metavar="NAME", help=meaning)


def parse_command_line(root: RootParser, words: Sequence[str]) -> argparse.Namespace:
    """Parse the words, or exit with a message that says what is wrong with them."""
    if not words:
        sys.stderr.write(root.format_help())
        root.exit(2)
    if words[0] == "help":
        words = [*words[1:2], "--help"]
    _refuse_misplaced_secrets(root, words)
    name = next((word for word in words if not word.startswith("-")), None)
    if name is not None and name not in ENTRIES:
        root.error(f"there is no command '{_without_address(name)}'.{_guess(name, list(ENTRIES))}")
    arguments, unknown = root.parse_known_args(words)
    command: CommandParser = vars(arguments).pop("parser")
    if unknown:
        flags = [flag for action in command.arguments for flag in action.option_strings]
        guess = _guess(unknown[0].partition("=")[0], flags) if unknown[0].startswith("--") else ""
        command.error(f"unrecognized arguments: {' '.join(map(_without_address, unknown))}{guess and '.'}{guess}")
    return arguments


def _refuse_misplaced_secrets(root: RootParser, words: Sequence[str]) -> None:
    """An address with a password may stand only after --db, as errors quote other words."""
    for position, word in enumerate(words):
        follows_command = any(not earlier.startswith("-") for earlier in words[:position])
        is_db = follows_command and (words[position - 1] == "--db" or word.startswith("--db="))
        if not is_db and is_address_with_secret(word):
            root.error(f"argument {position + 1} holds a password. Give an address after the command, as --db 'URL'")


def _without_address(word: str) -> str:
    """Hide what may be an address after a command that has no --db, or the rest of one that a space has cut in two."""
    return word if set(word).isdisjoint(":@=") else "***"


def _guess(word: str, known: Sequence[str]) -> str:
    nearest = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.65)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""


def command_line(arguments: argparse.Namespace, name: str, *options: str) -> str:
    """Return another command for the same manifest and database, quoted for a shell.

    An address that holds a secret is shown as <URL>, which a shell refuses until the reader has replaced it.
    """
    db = getattr(arguments, "db", None)
    words = [shlex.join(["dvflow", name, arguments.manifest])]
    if db:
        is_secret = is_address_with_secret(db) or parse_address(db).has_secret
        words.append("--db <URL>" if is_secret else shlex.join(["--db", db]))
    return one_line(" ".join([*words, *map(shlex.quote, options)]))


def decode_text_arguments(arguments: argparse.Namespace) -> None:
    """Spell the bytes that the locale left undecoded as the ledger spells them in a file's name.

    So a key can be typed under an ASCII locale, and a shell may complete a delivery's name that is not valid Unicode.
    """

    def decoded(value: object) -> object:
        if isinstance(value, list):
            return [decoded(item) for item in value]
        if isinstance(value, str):
            return value.encode(errors="surrogateescape").decode(errors="backslashreplace")
        return value

    for name, value in vars(arguments).items():
        if name not in _PATH_ARGUMENTS:
            setattr(arguments, name, decoded(value))


def one_source(workspace: Workspace, source: str | None) -> SourceModel:
    """Return the source that `--source` names, which may be left out when the manifest has only one."""
    models = workspace.source_models(source)
    if len(models) != 1:
        names = ", ".join(model.source.name for model in models)
        raise UsageError("This command works on one source", f"Add --source, with one of: {names}.")
    return models[0]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def filled(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the text is blank")
    return text
