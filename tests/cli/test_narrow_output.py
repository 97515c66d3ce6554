"""No command fails, or prints something else than it means, where the output's encoding lacks a letter."""

import contextlib
import io
import json
import os
import subprocess
import sys

import pytest

from dvflow.cli import main
from tests.support.lab import CUSTOMERS, Lab, cli

POLISH = CUSTOMERS.replace("name: text", "Żona: text").replace("[name, credit]", "[Żona, credit]")
POLISH = POLISH.replace('"decimal(8,2)"', "float")
ESCAPED = r"\u0141\xf3d\u017a"
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
needs_raw_names = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a file name")


def narrow(*arguments, encoding="ascii", expect=0):
    """Run a command on streams that are set up as Python sets up its own. Return the bytes of both."""
    out = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    err = io.TextIOWrapper(io.BytesIO(), encoding, "backslashreplace", write_through=True)
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    assert status == expect, err.buffer.getvalue()
    return out.buffer.getvalue(), err.buffer.getvalue()


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    """It has a Polish column, value, new column, reject and held file."""
    directory = tmp_path_factory.mktemp("polish")
    lab = Lab(directory, "duckdb", str(directory / "shop.duckdb")).manifest(POLISH)
    lab.deliver(1, "ł,Łódź,NaN,x", "b,Bob,Łódź,y", header="id,Żona,credit,Łódź", suffix="_Łódź")
    lab.write("customers/Łódź.csv", "id\n")
    lab.run(expect=3)
    return lab


@pytest.mark.parametrize(
    ("command", "expect"),
    [("run", 3), ("status", 0), ("rejects", 0), ("drift", 0), ("profile", 0), ("history --hub customer ł", 0)],
)
@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
@pytest.mark.slow_when(encoding=["cp1252"])
def test_text_shows_a_missing_letter_as_its_escape(vault, command, expect, encoding):
    name, *options = command.split()
    out, _ = narrow(name, vault.path, *options, encoding=encoding, expect=expect)
    assert "Łódź".encode(encoding, "backslashreplace") in out


def test_a_table_stays_aligned_around_the_escapes(vault):
    lines = narrow("profile", vault.path)[0].decode().splitlines()
    header, row = (line for line in lines if line.startswith(("column", r"\u017b")))
    assert header.index("type") == row.index("text")


def test_json_is_valid_and_has_the_values_themselves(vault):
    out, _ = narrow("history", vault.path, "--hub", "customer", "ł", "--json")
    (version,) = json.loads(out, parse_constant=pytest.fail)["versions"]
    assert version["values"] == {"Żona": "Łódź", "credit": "NaN"}


def test_a_script_or_a_document_is_always_utf8(duck):
    old = duck.write("old.yaml", CUSTOMERS)
    duck.manifest(POLISH)
    for arguments, expect in [
        (("grants", duck.path, "--dialect", "postgres", "--reader", "Żona"), 0),
        (("deploy", duck.path, "--dry-run"), 0),
        (("diff", duck.path, "--against", old, "--markdown"), 1),
    ]:
        out, _ = narrow(*arguments, encoding="cp1252", expect=expect)
        assert "Żona" in out.decode()
        assert out.decode().splitlines() == cli(*arguments).out.splitlines()


def test_help_and_errors_survive(vault):
    assert b"postgresql://" in narrow("run", "--help")[0]
    assert ESCAPED.encode() in narrow("status", vault.path, "--source", "Łódź", expect=2)[1]


@needs_raw_names
def test_a_delivery_whose_name_is_not_unicode_can_be_named_as_a_shell_completes_it(duck):
    name = os.fsdecode(b"caf\xe9.csv")
    duck.manifest(CUSTOMERS).write(f"customers/{name}", "id\n")
    assert rb"caf\xe9.csv is held" in narrow("run", duck.path, expect=3)[0]
    narrow("dismiss", duck.path, "--delivery", name, "--reason", "a stray file")
    narrow("run", duck.path)


@needs_raw_names
@pytest.mark.parametrize("suffix", [".duckdb", ".dat"])
def test_a_database_whose_path_is_not_unicode_is_refused(duck, suffix):
    duck.manifest(CUSTOMERS)
    _, err = narrow("run", duck.path, "--db", duck.directory / (os.fsdecode(b"caf\xe9") + suffix), expect=2)
    assert b"not valid Unicode" in err
    assert [path.name for path in duck.directory.iterdir()] == ["vault.yaml"]


@needs_raw_names
def test_a_path_that_the_locale_cannot_spell_is_named_with_the_remedy(duck):
    duck.manifest(CUSTOMERS.replace("customers/*", "Łódź/*") + "templates: Łódź\n")
    command = [sys.executable, "-m", "dvflow", "validate", duck.path]
    shown = subprocess.run(command, env=os.environ | ASCII_LOCALE, capture_output=True, text=True)
    assert shown.returncode == 2
    assert shown.stderr.count("PYTHONUTF8=1") == 2
