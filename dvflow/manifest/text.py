"""A manifest's bytes as text, and the environment variables in its values."""

from __future__ import annotations

import os
import re

from dvflow.decoding import SAVE_AS_UTF8, decode, line_of
from dvflow.manifest.report import Mistake, Place, Report, quote

_NOT_YAML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_VARIABLE = re.compile(r"\$\$\{|\$\{(?:(?P<name>[A-Za-z_][A-Za-z0-9_]*)(?::-(?P<default>[^{}]*))?\})?")


def manifest_text(content: bytes, start: Place, report: Report) -> str | None:
    """Return a file's text with plain line ends, or report why it is not text and return None."""
    try:
        text = decode(content)
    except UnicodeDecodeError as error:
        cause = f"The file is not valid {error.encoding.upper()}"
        report.add(start.on(line_of(error)), cause, SAVE_AS_UTF8)
        return None
    # An editor that shows the mark as text saves a second one. A final Ctrl-Z is how DOS tools end a file.
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    if control := _NOT_YAML.search(text):
        report.add(
            start.on(text.count("\n", 0, control.start()) + 1),
            f"The file contains the control character U+{ord(control[0]):04X}",
            "Remove it, and save the file as UTF-8.",
        )
        return None
    return text


def without_variables(text: str) -> str:
    """Return what the text itself spells out: each variable is replaced by its default, or by nothing."""
    return _VARIABLE.sub(lambda match: match["default"] or "", text)


def expand_variables(text: str) -> tuple[str, list[Mistake]]:
    """Replace `${VAR}` and `${VAR:-default}`, and return the mistakes too. A variable's value is not expanded again."""
    mistakes = []

    def replace(match: re.Match[str]) -> str:
        name, default = match["name"], match["default"]
        if match[0] == "$${":
            return "${"
        if name is None:
            remedy = "Write ${NAME} or ${NAME:-default}, or $${ for the two characters themselves."
            mistakes.append(Mistake(f"{quote(text)} has a malformed variable", remedy))
        elif default is not None:
            return os.environ.get(name) or default
        elif name in os.environ:
            return os.environ[name]
        else:
            remedy = f"Set it, or give a default: ${{{name}:-value}}."
            mistakes.append(Mistake(f"The environment variable {name} is not set", remedy))
        return match[0]

    return _VARIABLE.sub(replace, text), mistakes
