"""The parsers, with their help and their messages about a wrong command line."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Iterator
from typing import NoReturn

from dvflow.cli.catalogue import ENTRIES, EXIT_STATUSES, JOBS
from dvflow.cli.output import complain, line_width
from dvflow.cli.text import fill, pieces, wrap

_WIDEST = 80
_WIDEST_TERM = 22


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{self.prog}: {message}")
        sys.stderr.write(f"{self.format_usage()}See `{self.prog} --help`.\n")
        self.exit(2)


class RootParser(_Parser):
    """The parser of `dvflow` itself. Its help lists the commands by job."""

    def format_usage(self) -> str:
        return "usage: dvflow COMMAND [MANIFEST] [options]\n"

    def format_help(self) -> str:
        lines = [self.format_usage(), *_paragraphs(self.description)]
        term_width = max(map(len, ENTRIES))
        for job, entries in JOBS.items():
            lines += _section(job, [(name, entry.summary) for name, entry in entries.items()], term_width)
        options = [(spelling(action), action.help or "") for action in self._actions if action.option_strings]
        lines += _section("Options", options, term_width)
        lines += _section("Exit status", [(str(status), meaning) for status, meaning in EXIT_STATUSES.items()])
        lines += ["", *_paragraphs("`dvflow COMMAND --help` shows a command's arguments and examples.")]
        return "\n".join(lines) + "\n"


class CommandParser(_Parser):
    """The parser of one command. The manual's page of commands is written from the same parts as its help."""

    @property
    def examples(self) -> tuple[str, ...]:
        return ENTRIES[self.prog.split()[-1]].examples

    @property
    def arguments(self) -> list[argparse.Action]:
        """The positional arguments, then the required options, then the others."""
        actions = [action for action in self._actions if action.dest != "help"]
        return sorted(actions, key=lambda one: (bool(one.option_strings), not one.required, one.dest == "debug"))

    def usage_parts(self) -> list[str]:
        """What must be given, in an order that works. argparse would list every option, and the manifest last."""
        parts = [self.prog]
        for action in self.arguments:
            if action.required or not action.option_strings:
                parts.append(spelling(action))
        for group in self._mutually_exclusive_groups:
            if group.required:
                parts.append(f"({' | '.join(map(spelling, group._group_actions))})")
        return [*parts, "[options]"]

    def format_usage(self) -> str:
        return "\n".join(fill([f"{part} " for part in self.usage_parts()], _width(), "usage: ", " " * 9)) + "\n"

    def format_help(self) -> str:
        lines = [self.format_usage(), *_paragraphs(self.description)]
        lines += ["", "Examples:" if len(self.examples) > 1 else "Example:"]
        lines += [f"  {example}" for example in self.examples]
        lines += _section("Arguments", [(spelling(action), action.help or "") for action in self.arguments])
        return "\n".join(lines) + "\n"


def spelling(action: argparse.Action) -> str:
    """Return an argument as the help shows it, such as `--select, -s SELECTOR` or `KEY...`."""
    value = str(action.metavar or action.dest.upper())
    forms: dict[object, str] = {0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}
    flags = ", ".join(sorted(action.option_strings, key=len, reverse=True))
    return f"{flags} {forms.get(action.nargs, value)}".strip()


def _width() -> int:
    return min(line_width(sys.stdout), _WIDEST)


def _paragraphs(text: str | None) -> list[str]:
    lines = []
    for paragraph in (text or "").split("\n\n"):
        lines += ["", *wrap(" ".join(paragraph.split()), _width())]
    return lines[1:]


def _section(title: str, rows: Iterable[tuple[str, str]], term_width: int = 0) -> Iterator[str]:
    """Yield a heading, and then terms with their meanings beside them. A long term has its meaning below it."""
    rows = list(rows)
    term_width = term_width or max(len(term) for term, _ in rows if len(term) <= _WIDEST_TERM)
    margin = " " * (term_width + 4)
    yield from ("", f"{title}:")
    for term, meaning in rows:
        if len(term) > term_width:
            yield f"  {term}"
            yield from fill(pieces(meaning), _width(), margin, margin)
        else:
            yield from fill(pieces(meaning), _width(), f"  {term}".ljust(len(margin)), margin)
