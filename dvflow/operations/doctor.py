"""Tries a connection with a real, tiny load in a scratch schema, which it then drops.

It also looks, without writing, for what would make a run refuse the manifest's own vault.
"""

from __future__ import annotations

import hashlib
import json
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from dvflow.deploy import foundation
from dvflow.deploy.change import views_in_order
from dvflow.deploy.dedups import refuse_foreign_dedup, refuse_older_dedup
from dvflow.deploy.ownership import refuse_foreign_mart, refuse_foreign_objects
from dvflow.engines import Address
from dvflow.engines.snowflake import maskable, masking, streams
from dvflow.engines.snowflake.json_order import check_key_order
from dvflow.errors import DvflowError
from dvflow.handler import SqlContext
from dvflow.landing.token_check import refuse_lost_tokens
from dvflow.manifest import load_vault
from dvflow.marts.sql_handler import SqlMartHandler
from dvflow.model import names
from dvflow.model.columns import FLOAT, ColumnType
from dvflow.model.vault import Settings, Vault
from dvflow.plan.derive import derive_units, loaders
from dvflow.plan.units import MartUnit, SqlMartUnit
from dvflow.runner.deployment import source_deployer
from dvflow.runner.handlers import source_handlers
from dvflow.runner.run import run_unit
from dvflow.session import Session

_COLUMNS = {
    "id": "text",
    "note": "text",
    "amount": "decimal(4,2)",
    "moment": "timestamp",
    "ratio": "float",
    "doc": "json",
    "day": "date",
}
# One row of awkward values, and the texts that every engine must hash for its key and for its attributes.
_FILE = (
    "id,note,amount,moment,ratio,doc,day\n"
    ' maß|ﬁ ,\xa0a\\b\'c ,.5,2024-03-01T09:00:00.000001+01:00,0.1,"{ ""a"": ""x y"" }",2024-03-01\n'
)
_KEY = "DEFAULT||MASS|_FI"
_DIFF = '\xa0a\\b\'c||0.50||2024-03-01 08:00:00.000001||7205759403792794p-56||{"a":"x y"}||2024-03-01'

_CONNECT = "connection"
_CREATE_SCHEMA = "privilege to create a schema"


@dataclass(frozen=True)
class Diagnosis:
    """A `note` is something to know that is no failure."""

    check: str
    problem: str | None
    note: str | None = None


def diagnose(address: Address, settings: Settings) -> Iterator[Diagnosis]:
    """Yields the outcome of each check. It stops at the first problem, since each check rests on those before it."""
    with (
        TemporaryDirectory(prefix="dvflow-") as directory,
        Session(_probe_vault(Path(directory), settings), address) as session,
    ):
        schema = session.vault.settings.schemas.ledger
        has_schema = False
        checks: dict[str, Callable[[], object]] = {
            _CONNECT: lambda: session.engine.now(),
            _CREATE_SCHEMA: lambda: session.engine.execute(f"CREATE SCHEMA {session.dialect.schema(schema)}"),
            "deploy, upload, lock and load": lambda: _load(session, "probe_file"),
            "hashes": lambda: _check_hashes(session),
            "streams": lambda: _check_streams(session),
        }
        try:
            for name, check in checks.items():
                try:
                    check()
                except DvflowError as error:
                    yield Diagnosis(name, str(error))
                    return
                if name == _CREATE_SCHEMA:
                    has_schema = True
                yield Diagnosis(name, None)
            if session.dialect.capabilities.masking_policies:
                yield _try_masking(session)
        finally:
            if has_schema:
                session.engine.execute(f"DROP SCHEMA {session.dialect.schema(schema)} CASCADE")


def diagnose_vault(address: Address, vault: Vault) -> Iterator[Diagnosis]:
    """As `diagnose`, and then whether the ledger, the tables, what is deployed and the token store fit the manifest."""
    for diagnosis in diagnose(address, vault.settings):
        yield diagnosis
        if diagnosis.problem and diagnosis.check == _CONNECT:
            return
    with Session(vault, address) as session:
        ledger = _outcome("owner of the ledger", lambda: foundation.survey(session))
        yield ledger
        if ledger.problem:
            return
        yield _outcome("owner of the tables", lambda: _check_objects(session))
        yield _outcome("age of the manifest", lambda: _check_age(session))
        if vault.token_store:
            yield _outcome("token store", lambda: refuse_lost_tokens(session))
        if session.dialect.capabilities.masking_policies and any(source.has_pii for source in vault.sources):
            yield _look_at_masks(session)


def _outcome(name: str, check: Callable[[], object]) -> Diagnosis:
    try:
        check()
    except DvflowError as error:
        return Diagnosis(name, str(error))
    return Diagnosis(name, None)


def _check_objects(session: Session) -> None:
    context = SqlContext(session.dialect, session.vault.settings)
    for model in session.vault.all_models:
        views = [view.relation for view in views_in_order(source_handlers(model), context)]
        refuse_foreign_objects(session, model, views, foundation.survey(session))
    for entry in session.vault.dedups:
        refuse_foreign_dedup(session, entry)
    for unit in derive_units(session.vault):
        if isinstance(unit, SqlMartUnit):
            SqlMartHandler(unit).refuse_foreign(session)
        elif isinstance(unit, MartUnit):
            refuse_foreign_mart(session, unit, has_ledger=foundation.has_ledger(session))


def _check_age(session: Session) -> None:
    for model in session.vault.all_models:
        source_deployer(session, model).refuse_older_manifest()
    for entry in session.vault.dedups:
        refuse_older_dedup(session, entry)


def _look_at_masks(session: Session) -> Diagnosis:
    name, engine = "masks on personal columns", session.engine
    try:
        if not masking.is_on(engine):
            return Diagnosis(name, None, "there are none, so every role that can select personal columns sees them.")
        personal = [column for column in maskable.of_vault(session.vault) if column.is_personal]
        unmasked = [f"{column.table}.{column.name}" for column, _ in masking.differences(engine, personal)]
    except DvflowError as error:
        return Diagnosis(name, str(error))
    if unmasked:
        return Diagnosis(name, f"These have none: {', '.join(unmasked)}. Run the script from `dvflow grants` again.")
    return Diagnosis(name, None)


def _try_masking(session: Session) -> Diagnosis:
    """Masks a decimal for a role that this one holds, and then for one that does not exist."""
    engine, dialect, settings = session.engine, session.dialect, session.vault.settings
    table, decimal = settings.schemas.vault.relation("sat_probe"), ColumnType("decimal", 4, 2)
    creation, _ = masking.policy_statements(dialect, settings, decimal, ["PUBLIC"])
    _, hiding = masking.policy_statements(dialect, settings, decimal, [settings.schemas.ledger.name])
    read = []
    try:
        engine.execute(creation)
        for statement in (masking.set_policy(dialect, table, "amount", decimal), hiding):
            engine.execute(statement)
            read.append(engine.value(f"SELECT MAX(amount) FROM {dialect.relation(table)}"))
    except DvflowError as error:
        if "unsupported feature" not in error.cause.lower():
            return Diagnosis("masking", str(error))
        note = "this account has none, since it takes the Enterprise edition. Give `dvflow grants` --no-masking."
        return Diagnosis("masking", None, note)
    if read != [Decimal("0.50"), None]:
        return Diagnosis("masking", "A policy changes values, or fails to hide them. Use --no-masking; report this.")
    return Diagnosis("masking", None)


def _probe_vault(directory: Path, settings: Settings) -> Vault:
    """Writes and loads a manifest with one file source and one streamed table, all in one new schema."""
    schema = f"dvflow_doctor_{uuid.uuid4().hex[:8]}"
    if settings.schemas.ledger.database:
        schema = f"{settings.schemas.ledger.database}.{schema}"
    stream = {"table": f"{schema}.probe_raw", "mode": "kappa", "applied_timestamp": {"column": "moment"}}
    manifest = {
        "name": "doctor",
        "hash": {"algorithm": settings.hash.algorithm},
        "warehouses": dict(settings.warehouses),
        "schemas": dict.fromkeys(("landing", "staging", "vault", "errors", "marts", "ledger"), schema),
        "badges": [{"badge": "b"}],
        "sources": [
            {
                "name": "probe_file",
                "badge": "b",
                "files": "*.csv",
                "applied_timestamp": "filename",
                "columns": _COLUMNS,
            },
            {"name": "probe_stream", "badge": "b", **stream, "columns": {"id": "text", "moment": "timestamp"}},
        ],
        "hubs": [{"name": "probe", "business_key": "id"}],
        "hub_sources": [{"hub": "probe", "source": name, "bk_column": "id"} for name in ("probe_file", "probe_stream")],
        "satellites": [{"name": "probe", "parent": "probe", "source": "probe_file", "attributes": list(_COLUMNS)[1:]}],
    }
    (directory / "2024-03-01.csv").write_text(_FILE, encoding="utf-8")
    (directory / "doctor.yaml").write_text(json.dumps(manifest), encoding="utf-8")
    return load_vault(directory / "doctor.yaml")


def _load(session: Session, source: str) -> list[int]:
    """Runs the source's units, and returns the number of rows that each inserted."""
    return [run_unit(session, unit).rows_inserted for unit in derive_units(session.vault) if unit.source == source]


def _check_hashes(session: Session) -> None:
    settings = session.vault.settings
    table = session.dialect.relation(settings.schemas.vault.relation("sat_probe"))
    rows = session.engine.rows(f"SELECT dv_hashkey_hub_probe, dv_hashdiff FROM {table} WHERE dv_sid > 0")
    wanted = [hashlib.new(settings.hash.algorithm, text.encode()).digest() for text in (_KEY, _DIFF)]
    if [bytes(digest) for row in rows for digest in row] != wanted:
        raise DvflowError(
            "This engine does not give the hashes that the others do", "Do not load with it; report this."
        )
    third = session.dialect.readable_text(session.dialect.cast(f"'{1 / 3}'", FLOAT), FLOAT)
    if float(session.engine.value(f"SELECT {third}")) != 1 / 3:
        raise DvflowError("This engine rounds a float that is read as text", "Declare such columns float; report this.")
    if session.dialect.name == "snowflake":
        check_key_order(session.engine)


def _check_streams(session: Session) -> None:
    engine, model = session.engine, session.vault.source_models["probe_stream"]
    assert model.source.table is not None
    table = session.dialect.relation(model.source.table)
    engine.execute(f"CREATE TABLE {table} (id VARCHAR, moment TIMESTAMP)")
    for key in ("there before the stream", "added later"):
        with engine.transaction():
            engine.execute(f"INSERT INTO {table} VALUES ('{key}', '2024-03-01')")
        landed, staged, loaded = _load(session, "probe_stream")
        if (landed, staged, loaded) != (1, 0, 1):
            raise DvflowError(f"A row {key} was landed {landed} times, and loaded {loaded}", "Report this.")
    if streams.is_streamed(session.dialect, model):
        (hub_unit,) = loaders(model)
        if engine.count_rows(names.stream(model, hub_unit.entity)):
            raise DvflowError("A loader's stream did not move with its commit", "Report this.")
    if any(_load(session, "probe_stream")):
        raise DvflowError("A second run loaded rows again", "Report this.")
