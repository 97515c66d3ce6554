"""A change feed of order lines, and an upserted table of products."""

from tests.support.lab import day

FEED = """
name: shop
retries: {first_wait: 1ms, max_wait: 2ms}
badges: [{badge: erp}]
sources:
  - name: lines
    badge: erp
    table: raw.lines
    mode: kappa
    key: [line_id]
    deleted_when: "op = 'd'"
    where: "op <> 'before'"
    applied_timestamp: {column: committed_at}
    order_by: [lsn]
    columns:
      op: text
      line_id: text
      order_no: text
      item: text
      amount: integer
      lsn: text
      committed_at: timestamp
    checks: [{column: op, accepted_values: [c, u, d]}]
hubs: [{name: line, business_key: line_id}, {name: order, business_key: order_id}]
hub_sources: [{hub: line, source: lines, bk_column: line_id}]
links:
  - {name: part_of, source: lines, participants: [{hub: line, bk_column: line_id}, {hub: order, bk_column: order_no}]}
satellites:
  - {name: line, parent: line, source: lines, attributes: [item, amount]}
  - {name: line_status, type: status_tracking, parent: line, source: lines}
  - {name: order_status, type: status_tracking, parent: order, source: lines}
  - {name: order_items, type: multi_active, parent: order, source: lines, sequence: [item], attributes: [amount]}
  - {name: part_of, type: effectivity, parent: part_of, source: lines, driver_keys: [line], ends_on_absence: true}
"""

PRODUCTS = """
name: shop
retries: {first_wait: 1ms, max_wait: 2ms}
badges: [{badge: erp}]
sources:
  - name: products
    badge: erp
    table: raw.products
    landing: upsert
    key: [sku]
    delivery: full
    applied_timestamp: {column: updated_at}
    ignore: [_synced_at]
    columns: {sku: text, price: integer, updated_at: timestamp}
    checks: [{column: price, min: 0}]
hubs: [{name: product, business_key: product_id}]
hub_sources: [{hub: product, source: products, bk_column: sku}]
satellites:
  - {name: price, parent: product, source: products, attributes: [price]}
  - {name: status, type: status_tracking, parent: product, source: products}
"""


def literal(value):
    return "NULL" if value is None else f"'{value}'"


def create_feed(lab, manifest=FEED):
    columns = "op TEXT, line_id TEXT, order_no TEXT, item TEXT, amount TEXT, lsn TEXT, committed_at TIMESTAMP"
    lab.manifest(manifest).sql("CREATE SCHEMA IF NOT EXISTS raw", f"CREATE TABLE raw.lines ({columns})")
    return lab


def event(number, op, line_id="a", item=None, order_no="o1", amount=None, lsn=None):
    """A row of the feed, committed on that day of January 2024."""
    return op, line_id, order_no if op != "d" else None, item, amount, lsn, day(number)


def append(lab, *events):
    rows = ", ".join(f"({', '.join(map(literal, values))})" for values in events)
    lab.sql(f"INSERT INTO raw.lines (op, line_id, order_no, item, amount, lsn, committed_at) VALUES {rows}")


def feed(lab, *events):
    append(lab, *events)
    return lab.run()


def items(lab):
    return lab.history("sat_line", "item", "line")


def presence(lab, hub="line"):
    return lab.history(f"sat_{hub}_status", "dv_status", hub)


def relationships(lab):
    """Each spell as (line, order, first day, last day or None), from the current state and the closed ones before."""
    spells = lab.rows(
        "SELECT n.line_id, o.order_id, e.dv_start_date, MIN(e.dv_end_date) FROM vault.vh_sat_part_of e"
        " JOIN vault.lnk_part_of l ON l.dv_hashkey_lnk_part_of = e.dv_hashkey_lnk_part_of"
        " JOIN vault.hub_line n ON n.dv_hashkey_hub_line = l.dv_hashkey_hub_line"
        " JOIN vault.hub_order o ON o.dv_hashkey_hub_order = l.dv_hashkey_hub_order GROUP BY 1, 2, 3 ORDER BY 3, 1, 2"
    )
    return [(line, order, start.day, None if end.year == 9999 else end.day) for line, order, start, end in spells]


def reject_codes(lab, source="lines"):
    return sorted(code for (code,) in lab.rows(f"SELECT error_code FROM errors.err_{source}"))


def create_products(lab, manifest=PRODUCTS):
    columns = "sku TEXT, price INTEGER, updated_at TIMESTAMP, _synced_at TIMESTAMP"
    lab.manifest(manifest).sql("CREATE SCHEMA IF NOT EXISTS raw", f"CREATE TABLE raw.products ({columns})")
    return lab


def upsert(lab, sku, price, number, synced=None):
    lab.sql(
        f"DELETE FROM raw.products WHERE sku = {literal(sku)}",
        f"INSERT INTO raw.products VALUES ({literal(sku)}, {price}, '{day(number)}', '{day(synced or number)}')",
    )


def timeline(lab, table="sat_price", column="price"):
    """By product: (day of January 2024, or "read" for the time of a read, value)."""
    found = {}
    for key, applied, value in lab.rows(
        f"SELECT h.product_id, s.dv_applied_timestamp, s.{column} FROM vault.vh_{table} s"
        " JOIN vault.hub_product h ON h.dv_hashkey_hub_product = s.dv_hashkey_hub_product ORDER BY 1, 2"
    ):
        found.setdefault(key, []).append((applied.day if applied.year == 2024 else "read", value))
    return found


def statuses(lab):
    return timeline(lab, "sat_status", "dv_status")
