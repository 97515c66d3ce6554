"""Says what `dvflow init` found and guessed, and what to do next."""

from __future__ import annotations

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from dvflow.engines import Address
from dvflow.scaffold.keys import rows_phrase
from dvflow.scaffold.model import Model
from dvflow.scaffold.sample import Sample, listed
from dvflow.wording import counted

_WIDTH = 79


def summary(
    directory: Path, samples: Sequence[Sample], model: Model, notes: Sequence[str], address: Address | None
) -> list[str]:
    lines = list(_section("Sources", [_source(sample) for sample in samples]))
    parts = []
    for title, entries in (("Hubs", model.hubs), ("Links", model.links), ("Satellites", model.satellites)):
        names = [entry.keys["name"] for entry in entries if not entry.is_suggested]
        parts.append(f"{title}: {', '.join(names) or 'none'}")
    lines += _section("Model", parts)
    guesses: dict[str, list[str]] = {}  # each with the sources that it is about
    open_settings = []
    for sample in samples:
        for key, setting in (sample.settings | sample.read).items():
            if setting.is_open:
                open_settings.append(f"{sample.name}: {key}. {setting.why}")
            elif setting.is_guess:
                guesses.setdefault(f"{key} is {_shown(setting.value)}. {setting.why}", []).append(sample.name)
        for doubt in sample.doubts:
            guesses.setdefault(doubt, []).append(sample.name)
    lines += _section("To check", [*(f"{', '.join(names)}: {text}" for text, names in guesses.items()), *notes])
    lines += _section("To decide under 'read', or a run will hold the files", open_settings)
    manifest = directory / "vault.yaml"
    command = ["dvflow", "run", str(manifest)]
    if address:
        command += ["--db", address.target if address.is_file else "DB"]
    same_db = " DB is the same --db." if address and not address.is_file else ""
    closing = (
        f"Wrote {manifest}, an Airflow DAG and Dagster definitions. Keys and links are guesses, and the manifest's"
        f" comments give the reasons. Look it over, then load it.{same_db}"
    )
    return [*lines, *_wrapped(closing, "", ""), "", f"  {shlex.join(command)}"]


def _source(sample: Sample) -> str:
    origin = "a table" if sample.is_table else counted(len(sample.file_names), "file")
    tool = f" from {sample.tool}" if sample.tool else ""
    key = f"key {listed(sample.key)}" if sample.key else "no key"
    return f"{sample.name}: {origin}{tool}, {rows_phrase(sample)}, {key}"


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"the {key} {name}" for key, name in value.items())
    if isinstance(value, bool):
        return str(value).lower()
    text = ", ".join(value) if isinstance(value, list) else str(value)
    return f"'{text}'" if len(text) == 1 else text


def _section(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield title
        for item in items:
            yield from _wrapped(item, "  ", "    ")
        yield ""


def _wrapped(text: str, first: str, later: str) -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False, break_long_words=False
    )
