"""A directory with a manifest and its files, and a database to load them into."""

import contextlib
import csv
import io
import json
import textwrap
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from dvflow import Project
from dvflow.cli import main
from dvflow.engines import open_engine, parse_address
from dvflow.model.vault import Settings
from dvflow.operations import Workspace
from tests.support.checker import watch

ROOT = Path(__file__).parents[2]

CUSTOMERS = """
name: shop
retries: {first_wait: 1ms, max_wait: 2ms}
badges: [{badge: crm}]
sources:
  - name: customers
    badge: crm
    files: customers/*
    delivery: delta
    applied_timestamp: filename
    columns:
      id: text
      name: text
      credit: {type: "decimal(8,2)", optional: true}
hubs: [{name: customer, business_key: customer_id}]
hub_sources: [{hub: customer, source: customers, bk_column: id}]
satellites:
  - {name: profile, parent: customer, source: customers, attributes: [name, credit]}
"""
FULL_CUSTOMERS = CUSTOMERS.replace("delta", "full") + (
    "  - {name: status, type: status_tracking, parent: customer, source: customers}\n"
)


def day(number):
    return datetime(2024, 1, number)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


def cli(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
    if code == 0:
        watch.command_output([str(argument) for argument in arguments], out.getvalue())
    return Outcome(code, out.getvalue(), err.getvalue())


@dataclass
class Lab:
    directory: Path
    engine: str
    db: str

    @property
    def path(self):
        return self.directory / "vault.yaml"

    @property
    def project(self):
        return Project.load(self.path)

    @property
    def workspace(self):
        return Workspace.load(self.path)

    def manifest(self, text):
        self.write("vault.yaml", textwrap.dedent(text))
        return self

    def edit(self, old, new):
        text = self.path.read_text()
        assert old in text
        self.path.write_text(text.replace(old, new))

    def write(self, name, content):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def write_csv(self, name, rows):
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        return self.write(name, text.getvalue())

    def deliver(self, number, *lines, header="id,name", source="customers", suffix=""):
        """A file for that day of January 2024."""
        return self.write(f"{source}/2024-01-{number:02}{suffix}.csv", "\n".join([header, *lines, ""]))

    def run(self, expect=0, **options):
        result = self.project.run(self.db, **options)
        assert result.exit_code == expect, ([unit.error for unit in result.failed], result.held)
        return result

    def cli(self, command, *arguments, expect=0):
        outcome = cli(command, self.path, "--db", self.db, *arguments)
        assert expect in (None, outcome.code), outcome.text
        return outcome

    @contextlib.contextmanager
    def connection(self):
        engine = open_engine(parse_address(self.db), Settings())
        try:
            yield engine
        finally:
            engine.close()

    def sql(self, *statements):
        with self.connection() as engine:
            for statement in statements:
                engine.execute(statement)
                if self.engine == "snowflake":  # its sessions do not commit by themselves
                    engine.execute("COMMIT")

    def rows(self, query):
        with self.connection() as engine:
            return [tuple(bytes(v) if isinstance(v, bytearray) else v for v in row) for row in engine.rows(query)]

    def value(self, query):
        ((value,),) = self.rows(query)
        return value

    def count(self, table):
        return self.value(f"SELECT COUNT(*) FROM {table}")

    def history(self, table="sat_profile", column="name", hub="customer"):
        """By business key: (day of the month, value) for each interval of the history view."""
        found = {}
        for key, applied, value in self.rows(
            f"SELECT h.{hub}_id, s.dv_applied_timestamp, s.{column} FROM vault.vh_{table} s"
            f" JOIN vault.hub_{hub} h ON h.dv_hashkey_hub_{hub} = s.dv_hashkey_hub_{hub} ORDER BY 1, 2, 3"
        ):
            found.setdefault(key, []).append((applied.day, value))
        return found

    def assert_sound(self):
        assert self.project.check(self.db) == []
        assert self.run().rows_inserted == 0
