"""Output reads well in a terminal of 80 columns and in a log, and `--json` has the documented shape."""

import contextlib
import io
import logging
import re
import shlex
import subprocess
import sys
import threading
from argparse import Namespace

import pytest

from dvflow.cli import main, progress
from dvflow.cli.command import command_line
from dvflow.cli.output import start_output
from dvflow.cli.tables import print_table
from dvflow.cli.text import wrap
from dvflow.landing.readers.file_landing import FileLanding
from dvflow.progress import current_steps, each
from scripts.json_shapes import OUTPUTS, expanded
from tests.support.lab import CUSTOMERS, Lab, cli

LONG = "profile_as_the_sales_system_reported_it_each_night"
HOSTILE = "[bold]x\x1b[2J\nHELD " + "wide " * 30 + "end"
TO_COPY = ("  dvflow ", "# ")
COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def in_terminal(*arguments):
    screen = Terminal()
    with contextlib.redirect_stdout(screen), contextlib.redirect_stderr(io.StringIO()):
        main([str(argument) for argument in arguments])
    return COLOUR.sub("", screen.getvalue())


@pytest.fixture(autouse=True)
def usual_terminal(monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.setenv("TERM", "xterm")


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """A vault with a long name, a wide value, a reject, a new column and a held file, and what its first run said."""
    directory = tmp_path_factory.mktemp("troubled")
    lab = Lab(directory, "duckdb", str(directory / "shop.duckdb")).manifest(CUSTOMERS.replace("profile", LONG))
    rows = [("id", "name", "credit", "[red]tier"), ("a", HOSTILE, "1.50", "x"), ("b", "Bob", "much", "y")]
    lab.write_csv("customers/2024-01-01.csv", rows)
    lab.write("customers/an old export 2024-01-02.csv", "id\n")
    return lab, lab.cli("run", expect=3)


@pytest.mark.parametrize(
    "command", ["run", "plan", "status --deliveries", "rejects", "drift", "profile", "history --hub customer a"]
)
def test_output_is_tidy_in_a_log_and_fits_a_terminal(troubled, command, monkeypatch):
    monkeypatch.chdir(troubled[0].directory)
    name, *options = command.split()
    log, screen = cli(name, "vault.yaml", *options).out, in_terminal(name, "vault.yaml", *options)
    for text in (log, screen):
        assert not re.search(r"\A\n|\n\n\n|\n\n\Z| \n|[\r\x1b…]", text)
    assert [line for line in screen.splitlines() if len(line) > 80 and not line.startswith(TO_COPY)] == []
    assert set(re.findall(r"\w+", log)) == set(re.findall(r"\w+", screen))


def test_a_run_shows_what_changed_and_accounts_for_every_unit(troubled):
    _, first = troubled
    assert [line.split()[0] for line in first.out.splitlines()[2:5]] == [
        "land_customers",
        "hub_customer__customers",
        f"sat_{LONG}",
    ]
    assert "with 1 delivery held.\n4 units: 3 loaded, 1 idle.\n" in first.out
    assert "stg_" not in first.text
    assert re.search("^HELD .* is held.* on it.$", first.out, re.MULTILINE)


def test_the_suggested_commands_work_as_they_are_printed(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann,much,x", header="id,name,credit,tier")
    duck.write("customers/Bob's export 2024-01-02.csv", "id\n")
    suggested = re.findall("^  dvflow (.*)", duck.cli("run", expect=3).out, re.MULTILINE)
    assert [command.split()[0] for command in suggested] == ["rejects", "drift", "dismiss"]
    assert [cli(*shlex.split(command)).code for command in suggested] == [0, 0, 0]
    duck.run()
    assert duck.cli("run").out == "Nothing to load: 4 units idle.\n"


@pytest.mark.parametrize(
    ("db", "shown"),
    [
        ("my shop.duckdb", "'my shop.duckdb'"),
        ("postgresql://me@db/shop", "postgresql://me@db/shop"),
        ("postgresql://me:hunter2@db/shop", "<URL>"),
        ("postgresql://db/shop?sslpassword=hunter2", "<URL>"),
    ],
)
def test_a_suggested_command_repeats_the_database_but_no_secret(db, shown):
    assert command_line(Namespace(manifest="v.yaml", db=db), "run") == f"dvflow run v.yaml --db {shown}"


def test_a_unit_that_inserts_nothing_has_no_row(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    duck.run()
    duck.deliver(2, "a,Anne")
    told = duck.cli("run").out
    assert "hub_customer" not in told
    assert told.endswith("4 units: 2 loaded, 1 found nothing new, 1 idle.\n")


def test_a_failure_names_what_it_blocks(duck):
    told = duck.manifest(CUSTOMERS).cli("run", "--no-ddl", expect=1).out
    assert told.startswith("FAILED land_customers: ")
    assert "\nBlocked by a failure: stg_crm_customers, hub_customer__customers, sat_profile\n" in told
    assert told.endswith("4 units: 1 failed, 3 blocked.\n")


def test_a_value_cannot_pass_for_a_line_or_for_markup(troubled):
    screen = in_terminal("history", troubled[0].path, "--hub", "customer", "a")
    assert r"name: [bold]x\x1b[2J\nHELD wide" in screen


@pytest.mark.parametrize(
    "whole",
    [
        "`dvflow rebuild --select source:a`",
        "'read: {date_order: day_first}'",
        "data/old exports/of last year.csv",
        "DROP TABLE old.t;",
        "2024-01-02 08:00:00",
        "a\N{NO-BREAK SPACE}b",
    ],
)
def test_what_a_reader_would_copy_is_never_broken(whole):
    assert wrap(f"The source's remedy: {whole} next", 3) == ["The", "source's", "remedy:", whole, "next"]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            70,
            "name                  rows  why\n"
            "-------------------  -----  ----------------------------------------\n"
            "a_rather_longer_one  1,200  The row has more values than its header.\n"
            "東京                     3\n",
        ),
        (
            55,
            "name                  rows  why\n"
            "-------------------  -----  ---------------------------\n"
            "a_rather_longer_one  1,200  The row has more values\n"
            "                            than its header.\n"
            "東京                     3\n",
        ),
        (
            40,
            "name: a_rather_longer_one\n"
            "  rows: 1,200\n"
            "  why: The row has more values than its\n"
            "    header.\n"
            "name: 東京\n"
            "  rows: 3\n",
        ),
    ],
)
def test_a_table_gives_way_without_cutting_anything(columns, expected, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", str(columns))
    start_output()
    rows = [("a_rather_longer_one", 1200, None, "The row has more values than its header."), ("東京", 3, None, "")]
    print_table(("name", "rows", "unused", "why"), rows, prose="why")
    assert capsys.readouterr().out == expected


def test_a_long_name_gets_a_line_of_its_own(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "24")
    start_output()
    print_table(("unit", "rows"), [("short", 1), (LONG, 2)])
    assert capsys.readouterr().out.splitlines()[2:] == ["short                  1", LONG, "                       2"]


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_long_work_shows_where_it_has_got_to(duck, monkeypatch, stream):
    shown = threading.Event()

    class Watched(stream):
        def write(self, text):
            if "file 1 of 1" in text:
                shown.set()
            return super().write(text)

    monkeypatch.setattr(FileLanding, "land_file", lambda *_: shown.wait(60))
    for name in ("LOG_WAIT", "LOG_INTERVAL", "TERMINAL_WAIT", "TERMINAL_INTERVAL"):
        monkeypatch.setattr(progress, name, 0.02)
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann", suffix="_[b]\x07")
    with contextlib.redirect_stderr(Watched()) as err:
        main(["run", str(duck.path), "--select", "kind:landing"])
    steps = r"Loading for [\d:]+[;\s]+unit 1 of 1: land_customers[;\s]+file 1 of 1: customers/2024-01-01_\[b\]\\x07.csv"
    assert re.search(steps, err.getvalue())
    assert ("\x1b" in err.getvalue()) == (stream is Terminal)
    assert current_steps() == []


def test_the_ledgers_warnings_are_shown_and_its_routine_lines_are_not(duck, monkeypatch):
    def land_file(*_):
        logging.getLogger("dvflow.ledger").info("Routine")
        logging.getLogger("dvflow.ledger").warning("Readers can see it")

    monkeypatch.setattr(FileLanding, "land_file", land_file)
    duck.manifest(CUSTOMERS).deliver(1, "a,Ann")
    assert duck.cli("run", "--select", "kind:landing").err == "Readers can see it\n"


def test_a_step_ends_with_the_error_of_its_work():
    with pytest.raises(KeyError):
        for _ in each("file", "ab", str):
            raise KeyError(current_steps())
    assert current_steps() == []


def test_one_log_has_both_streams_in_order_and_needs_no_rich(troubled):
    script = (
        "import sys; from dvflow.cli import main, progress; progress.LOG_WAIT = 600;"
        " main(['run', sys.argv[1]]); main(['status', sys.argv[1], '--source', 'x']); print('rich' in sys.modules)"
    )
    command = [sys.executable, "-c", script, troubled[0].path]
    lines = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout.splitlines()
    assert lines[0].startswith("HELD ")
    assert lines[-2:] == ["dvflow: Unknown source 'x'. Choose from: customers.", "False"]


def assert_fits(value, shape):
    if isinstance(shape, dict):
        assert "NAME" in shape or set(value) == set(shape)
        for key, inner in value.items():
            assert_fits(inner, shape["NAME" if "NAME" in shape else key])
    elif isinstance(shape, list):
        for position, inner in enumerate(value):
            assert_fits(inner, shape[position % len(shape)])
    else:
        words = {str: "text time", int: "integer", float: "number seconds", bool: "boolean", type(None): "null"}
        assert {"value", f'"{value}"', *words[type(value)].split()} & set(shape.split(" or ")), (value, shape)


@pytest.mark.parametrize(
    "command",
    [
        "plan",
        "run",
        "backfill --dry-run --from 2024-01-01 --to 2024-02-01",
        "status --deliveries",
        "history --hub customer a",
        "check",
        "drift",
        "profile",
        "rejects",
        "diff",
        "rebuild --dry-run --select kind:satellite",
        "lint",
    ],
)
def test_json_has_the_documented_shape(troubled, command):
    name, *options = command.split()
    assert_fits(cli(name, troubled[0].path, *options, "--json").json, expanded(OUTPUTS[name].shape))
