"""The commands by job, each with its line in `dvflow --help` and its examples. A test parses every example."""

from __future__ import annotations


class Entry:
    """What the help says of a command, beside its handler's docstring. The summary must fit on one line."""

    def __init__(self, summary: str, *examples: str) -> None:
        self.summary = summary
        self.examples = examples


JOBS = {
    "Start a vault": {
        "init": Entry(
            "Propose a manifest from sample files or tables",
            "dvflow init shop --from customers.csv orders.csv",
        ),
        "validate": Entry(
            "Report every mistake in a manifest",
            "dvflow validate vault.yaml",
            "dvflow validate vault.yaml --dialect postgres",
        ),
        "plan": Entry(
            "List the units of a run, and what each waits for",
            "dvflow plan vault.yaml",
            "dvflow plan vault.yaml --select source:orders",
        ),
        "doctor": Entry(
            "Try a database's connection and privileges",
            "dvflow doctor vault.yaml --db postgresql://loader@localhost/shop",
        ),
        "adopt": Entry(
            "Take over a vault that another tool has loaded",
            "dvflow adopt vault.yaml --dry-run --sample 1000",
        ),
    },
    "Load": {
        "run": Entry(
            "Load everything that is new",
            "dvflow run vault.yaml",
            "dvflow run vault.yaml --db snowflake://prod --select source:orders -j 4",
        ),
        "backfill": Entry(
            "Load only the deliveries of a span of time",
            "dvflow backfill vault.yaml --from 2024-01-01 --to 2024-02-01",
        ),
        "deploy": Entry(
            "Create or alter the tables and views, and load nothing",
            "dvflow deploy vault.yaml --dry-run",
        ),
    },
    "Look at a vault": {
        "status": Entry(
            "Show what is loaded, pending, held or failing",
            "dvflow status vault.yaml",
            "dvflow status vault.yaml --source orders --deliveries --json",
        ),
        "history": Entry(
            "Show how one business key has changed",
            "dvflow history vault.yaml --hub customer C1",
            "dvflow history vault.yaml --hub customer C1 --as-of 2024-01-15 --json",
        ),
        "check": Entry("Reconcile the vault with what was delivered", "dvflow check vault.yaml"),
        "report": Entry(
            "Write a web page about the model and its loads",
            "dvflow report vault.yaml --out shop.html",
        ),
        "drift": Entry("Show how the delivered columns have changed", "dvflow drift vault.yaml --source customers"),
        "profile": Entry(
            "Find likely keys and personal data in the sources",
            "dvflow profile vault.yaml --fail-on-pii",
        ),
    },
    "Mend bad data": {
        "rejects": Entry(
            "List or export the trapped rows",
            "dvflow rejects vault.yaml",
            "dvflow rejects vault.yaml --source orders --export rejects.csv",
        ),
        "resubmit": Entry(
            "Send trapped rows again, after you have corrected them",
            "dvflow resubmit vault.yaml --source orders rejects.csv",
        ),
        "retake": Entry(
            "Try trapped rows again, after an edit of the manifest",
            "dvflow retake vault.yaml --source orders",
        ),
        "dismiss": Entry(
            "Give up on trapped rows, or on a held delivery",
            "dvflow dismiss vault.yaml --source orders --all-rejects --reason 'Test rows'",
            "dvflow dismiss vault.yaml --source orders --delivery old.csv --reason Stray",
        ),
        "retract": Entry(
            "Take back a wrong delivery that has loaded",
            "dvflow retract vault.yaml --source orders --delivery 2 --reason 'Wrong file'",
        ),
        "review": Entry(
            "Confirm or discard extracted keys that no hub knew",
            "dvflow review vault.yaml --source letters",
        ),
        "recover": Entry(
            "Go on after a streamed table was truncated or replaced",
            "dvflow recover vault.yaml --source orders",
        ),
    },
    "Change a loaded vault": {
        "diff": Entry(
            "Show what an edit of the manifest would do",
            "dvflow diff vault.yaml",
            "dvflow diff vault.yaml --against old/vault.yaml --markdown",
        ),
        "rebuild": Entry(
            "Make tables anew from the landed rows",
            "dvflow rebuild vault.yaml --dry-run",
            "dvflow rebuild vault.yaml --select sat_customer_profile",
        ),
        "erase": Entry(
            "Erase the personal data of some people",
            "dvflow erase vault.yaml --hub customer < keys.txt",
        ),
    },
    "Deduplicate raw tables": {
        "coverage": Entry(
            "Tell how far the dedup views are up to date",
            "dvflow coverage vault.yaml --name payments --up-to 2024-03-01",
        ),
        "move-seam": Entry(
            "Move the boundary between an entry's old and new rows",
            "dvflow move-seam vault.yaml --name payments --to 2024-03-01",
        ),
        "cutover": Entry(
            "Switch an entry from version V1 to a later one",
            "dvflow cutover vault.yaml --name payments",
        ),
        "probe-access": Entry(
            "Test that a role sees the views and no raw rows",
            "dvflow probe-access vault.yaml --reader analyst",
        ),
    },
    "Work with SQL and other tools": {
        "sql": Entry("Write every statement as .sql files", "dvflow sql vault.yaml --dialect postgres --out scripts"),
        "grants": Entry(
            "Print the privileges that each role needs",
            "dvflow grants vault.yaml --dialect postgres --loader etl --reader analyst",
        ),
        "dbt-sources": Entry("Describe the vault to dbt", "dvflow dbt-sources vault.yaml --out models/vault.yml"),
        "templates": Entry(
            "List the SQL templates, or copy one to override it",
            "dvflow templates vault.yaml",
            "dvflow templates vault.yaml --copy staging/base.sql",
        ),
        "lint": Entry(
            "Check staging SQL against the staging rules",
            "dvflow lint vault.yaml staging/orders.sql",
        ),
        "schema": Entry("Print the manifest's JSON Schema, for an editor", "dvflow schema > manifest.schema.json"),
    },
}
ENTRIES = {name: entry for entries in JOBS.values() for name, entry in entries.items()}

EXIT_STATUSES = {
    0: "Success. Trapped rows and new columns are reported, and are no failure.",
    1: "A unit or the command failed, or a command that checks something found a fault.",
    2: "The manifest or the command line has a mistake.",
    3: "Everything else loaded, but a delivery is held.",
    130: "The command was interrupted. What it had committed stays.",
}
