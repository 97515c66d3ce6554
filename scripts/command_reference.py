"""Writes docs/cli.md from the parser of the `dvflow` command."""

import argparse
from collections.abc import Iterator

from dvflow.cli import parser


def command_reference() -> str:
    """The text of the page."""
    return "\n".join(_commands()) + "\n"


def _row(*cells: object) -> str:
    return (
        "| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|").replace("<", "\\<") for cell in cells) + " |"
    )


def _commands() -> Iterator[str]:
    root = parser()
    yield from (
        "# Commands",
        "",
        "Generated from the code by `make docs`.",
        "",
        f"{root.epilog} `--debug` shows statements and tracebacks.",
    )
    commands = next(action for action in root._actions if isinstance(action, argparse._SubParsersAction))
    for name, command in commands.choices.items():
        yield from ("", f"## dvflow {name}", "", command.description)
        if actions := [action for action in command._actions if action.dest not in ("help", "debug")]:
            yield from ("", "| Argument | Meaning |", "|---|---|")
        for action in actions:
            value = "|".join(action.choices or ()) or action.metavar or action.dest.upper()
            yield _row(f"`{' '.join([*action.option_strings[:1], *[value] * (action.nargs != 0)])}`", action.help or "")
