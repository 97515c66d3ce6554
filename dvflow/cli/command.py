"""The arguments that commands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence

from dvflow.engines.address import is_address_with_secret
from dvflow.errors import UsageError
from dvflow.model.vault import SourceModel
from dvflow.operations import Workspace

Handler = Callable[[argparse.Namespace], int | None]
# These name a file, and are parsed as plain text. Every other argument that names one is parsed as a `Path`.
_PATH_ARGUMENTS = ("manifest", "db", "against")


class Commands:
    """The subcommands of a parser."""

    def __init__(self, root: argparse.ArgumentParser) -> None:
        self._parsers = root.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(self, name: str, handler: Handler, *shared: str) -> argparse.ArgumentParser:
        """Add a command, with the handler's docstring as its help. `shared` names the common arguments it takes."""
        summary = (handler.__doc__ or "").strip()
        command = self._parsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(handler=handler)
        if "manifest" in shared:
            command.add_argument("manifest", metavar="MANIFEST", help="the manifest's path")
        if "db" in shared:
            places = "a DuckDB file, postgresql://… or snowflake://NAME"
            command.add_argument("--db", help=f"{places} (default: $DVFLOW_DB, then <name>.duckdb beside the manifest)")
        if "source" in shared:
            command.add_argument("--source", help="the source's name")
        if "select" in shared:
            forms = "name, +name, name+, kind:KIND, source:NAME or tag:TAG"
            command.add_argument(
                "--select", "-s", action="append", metavar="SELECTOR", help=f"only these units: {forms}"
            )
            command.add_argument("--exclude", action="append", metavar="SELECTOR", help="not these units")
        if "json" in shared:
            command.add_argument("--json", action="store_true", help="print JSON")
        command.add_argument(
            "--debug", action="store_true", default=argparse.SUPPRESS, help="show statements and tracebacks"
        )
        return command


def parse_hiding_secrets(root: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    """Parse the command line. An address with a password may stand only after --db, as errors quote other words."""
    for position, word in enumerate(words):
        follows_command = any(not earlier.startswith("-") for earlier in words[:position])
        is_db = follows_command and (words[position - 1] == "--db" or word.startswith("--db="))
        if not is_db and is_address_with_secret(word):
            root.error(f"argument {position + 1} holds a password. Give an address after the command, as --db 'URL'")
    arguments, unknown = root.parse_known_args(words)
    if unknown:  # an address after a command that has no --db, or the rest of one that a space has cut in two
        shown = (word if set(word).isdisjoint(":@=") else "***" for word in unknown)
        root.error(f"unrecognized arguments: {' '.join(shown)}")
    return arguments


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
        raise UsageError("Which source?", f"Add --source, with one of: {names}.")
    return models[0]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def filled(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the text is blank")
    return text
