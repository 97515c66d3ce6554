"""The help, the messages about a wrong command line, and what docs/cli.md says beyond them."""

import re
import shlex

import pytest

from dvflow.cli import parser
from dvflow.cli.catalogue import ENTRIES
from scripts.command_reference import ENVIRONMENT, command_parsers
from scripts.json_shapes import OUTPUTS
from tests.support.lab import ROOT, cli

COMMANDS = command_parsers()


def test_every_command_has_a_job():
    assert set(ENTRIES) == set(COMMANDS)
    listed = re.findall(r"^  ([a-z][a-z-]+) ", cli("--help").out, re.MULTILINE)
    assert listed == list(ENTRIES)


def test_every_example_parses():
    root = parser()
    for name, entry in ENTRIES.items():
        assert entry.examples
        for example in entry.examples:
            program, *words = shlex.split(re.split(" [<>] ", example)[0])
            assert (program, words[0]) == ("dvflow", name)
            assert root.parse_args(words).handler is COMMANDS[name].get_default("handler")


def test_every_help_fits_80_columns_and_describes_every_argument():
    assert max(map(len, cli("--help").out.splitlines())) <= 80
    for name, command in COMMANDS.items():
        text = command.format_help()
        assert [line for line in text.splitlines() if len(line) > 80 or line.endswith(" ")] == []
        assert f"\n  {ENTRIES[name].examples[0]}\n" in text
        for action in command.arguments:
            assert action.help and action.help in " ".join(text.split())


def test_no_command_gives_the_help_and_fails():
    outcome = cli()
    assert (outcome.code, outcome.err) == (2, cli("--help").out)
    assert cli("help", "run") == cli("run", "--help")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("histroy vault.yaml", "dvflow: there is no command 'histroy'. Did you mean 'history'?"),
        ("vault.yaml", "dvflow: there is no command 'vault.yaml'."),
        ("\x1b[2J", r"dvflow: there is no command '\x1b[2J'."),
        ("run vault.yaml --jsno", "dvflow run: unrecognized arguments: --jsno. Did you mean '--json'?"),
        ("report vault.yaml", "dvflow report: the following arguments are required: --out"),
    ],
)
def test_a_wrong_command_line_is_explained_in_three_lines(words, message):
    outcome = cli(*words.split())
    explanation, usage, advice = outcome.err.splitlines()
    assert (outcome.code, explanation) == (2, message)
    assert usage.startswith("usage: dvflow") and "--help" in advice


def test_the_reference_has_every_json_output_and_variable():
    with_json = {name for name, command in COMMANDS.items() if any(one.dest == "json" for one in command.arguments)}
    assert with_json == set(OUTPUTS)
    source = "".join(path.read_text() for path in (ROOT / "dvflow").rglob("*.py"))
    assert set(re.findall(r'environ\.get\("(\w+)"', source)) <= set(ENVIRONMENT)
