"""A source with a staging family, and no vault."""

from tests.support.lab import day

FAMILY = """
name: family
badges: [{badge: erp}]
sources:
  - name: items
    badge: erp
    table: raw.items
    delivery: full
    applied_timestamp: {column: seen}
    columns: {id: text, name: text, shelf: text, seen: timestamp}
    persistent_staging: {key: [id], detect_deletes: true}
"""


def create(lab):
    text, time, using = (
        ("STRING", "TIMESTAMP_NTZ", " USING DELTA") if lab.engine == "databricks" else ("TEXT", "TIMESTAMP", "")
    )
    table = "`raw`.`items`" if using else "raw.items"
    lab.sql("CREATE SCHEMA raw", f"CREATE TABLE {table} (id {text}, name {text}, shelf {text}, seen {time}){using}")
    return lab


def snapshot(lab, number, **names):
    values = ", ".join(f"('{id}', '{name}', 's1', CAST('{day(number)}' AS TIMESTAMP))" for id, name in names.items())
    lab.sql(f"INSERT INTO raw.items VALUES {values}")


def versions(lab, table="psa_items"):
    rows = lab.rows(
        f"SELECT id, dv_applied_timestamp, name, dv_is_deleted FROM staging.{table} ORDER BY 1, 2, dv_load_timestamp"
    )
    return [(id, applied.day, "gone" if is_deleted else name) for id, applied, name, is_deleted in rows]
