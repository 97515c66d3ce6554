"""A small Kappa source."""

from tests.support.lab import day

ORDERS = """
name: shop
retries: {first_wait: 1ms, max_wait: 2ms}
badges: [{badge: erp}]
sources:
  - name: orders
    badge: erp
    table: raw.orders
    mode: kappa
    applied_timestamp: {column: placed_at}
    columns: {order_no: text, status: text, placed_at: timestamp}
hubs: [{name: order, business_key: order_id}]
hub_sources: [{hub: order, source: orders, bk_column: order_no}]
satellites:
  - {name: order_status, parent: order, source: orders, attributes: [status]}
"""


def create(lab):
    table = "raw.orders (order_no TEXT, status TEXT, placed_at TIMESTAMP)"
    if lab.engine == "databricks":
        table = "`raw`.`orders` (order_no STRING, status STRING, placed_at TIMESTAMP_NTZ) USING DELTA"
    lab.sql("CREATE SCHEMA IF NOT EXISTS raw", f"CREATE TABLE {table}")


def add(lab, *rows):
    values = (f"({'NULL' if key is None else repr(key)}, '{status}', '{day(number)}')" for key, status, number in rows)
    lab.sql(f"INSERT INTO raw.orders (order_no, status, placed_at) VALUES {', '.join(values)}")


def statuses(lab):
    return lab.history("sat_order_status", "status", "order")["O1"]
