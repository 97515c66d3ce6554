"""Runs what `dvflow grants` prints on the Snowflake stand-in."""

import io

from snowflake.connector.util_text import split_statements

from tests.support import snowflake_shim
from tests.support.lab import cli

ALL_ROLES = (
    *("--admin", "admin", "--loader", "loader", "--inspector", "inspector"),
    *("--reader", "reader", "--pii-reader", "trusted"),
)


def database(lab):
    return lab.db.rpartition("=")[2]


def roles_of(lab):
    return snowflake_shim.account(database(lab)).roles


def statements(script):
    return [statement.rstrip(";") for statement, _ in split_statements(io.StringIO(script))]


def grant(lab, *options):
    """Returns the command's outcome. A plain grant goes straight to the stand-in's roles, which is much quicker."""
    outcome = cli("grants", lab.path, "--dialect", "snowflake", *options)
    assert outcome.code == 0, outcome.text
    with lab.connection() as engine:
        for statement in statements(outcome.out):
            if statement.startswith(("GRANT", "REVOKE", "EXECUTE IMMEDIATE")):
                roles_of(lab).receive(None, statement)
            else:
                engine.run(statement)
    return outcome
