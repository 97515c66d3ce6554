"""The command that starts a project."""

from __future__ import annotations

import logging
import shlex
from argparse import Namespace
from pathlib import Path

from dvflow.cli.command import Commands
from dvflow.cli.output import say


def register(commands: Commands) -> None:
    starting = commands.add("init", init)
    starting.add_argument("directory", type=Path, metavar="DIR", help="a new directory")
    starting.add_argument(
        "--from",
        dest="files",
        type=Path,
        nargs="+",
        required=True,
        metavar="FILE",
        help="samples, which are copied into it",
    )


def init(arguments: Namespace) -> None:
    """Profile sample files, and write a manifest, an Airflow DAG and Dagster definitions."""
    from dvflow.scaffold import scaffold

    if not arguments.debug:
        logging.getLogger("dvflow").setLevel(logging.ERROR)  # the trial load is not the user's
    for source in scaffold(arguments.directory, arguments.files):
        guess = "" if source.is_unique else " (a guess: nothing was unique)"
        say(f"{source.name}: {len(source.columns)} columns, keyed by {', '.join(source.key)}{guess}")
    say(f"Look it over, then: dvflow run {shlex.quote(str(arguments.directory / 'vault.yaml'))}")
