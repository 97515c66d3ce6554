"""A small source that `ingest` fills from a stage of the stand-in."""

import os
import time

from tests.support import orders, snowflake_shim

HEADER = "order_no,status,placed_at"


def deploy(lab, settings="format: csv", mode="kappa"):
    manifest(lab, settings, mode).cli("deploy")


def manifest(lab, settings="format: csv", mode="kappa"):
    ingest = f"    ingest: {{stage: raw.inbox, {settings}}}\n    columns: {{"
    lab.manifest(orders.ORDERS.replace("    columns: {", ingest).replace("kappa", mode)).sql("CREATE SCHEMA raw")
    return lab


def objects(lab):
    return snowflake_shim.account(lab.db.rpartition("=")[2]).ingestion


def put(lab, name, *lines, days_old=0, notify=True, stage="RAW.INBOX"):
    """Stages a file, and tells any pipe of it."""
    path = objects(lab).stages[stage].folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    # Two versions of a file never have the same second.
    modified = path.stat().st_mtime + 2 if path.exists() else time.time() - days_old * 86400
    path.write_bytes("\n".join([*lines, ""]).encode("latin-1"))
    os.utime(path, (modified, modified))
    if notify and objects(lab).pipes:
        with lab.connection() as engine:
            engine.run(f"NOTIFY @{stage} {engine.dialect.literal(name)}")
    return path


def land(lab, expect=0):
    return lab.run(expect, select="kind:landing")


def landed(lab):
    return sorted(order for (order,) in lab.rows("SELECT order_no FROM landing.orders"))


def held(result):
    return [one.path.partition("/")[2] for one in result.held]
