"""The deliveries and commands that made the dumps in this folder. All of the data is made up.

`play` must go on describing those dumps, since the tests replay it with today's code and compare the two vaults.
"""

import csv
import json

from tests.support.lab import day

HELD = 3  # the exit status of a run while a delivery is held

MANIFEST = """\
name: bank
tokens: {path: tokens.sqlite}
alerts:
  # The dumps grow older, and must never become due for a reminder.
  - {name: team, callback: "tests.released.alerts:receive", remind_after: 36500d}
badges: [{badge: core}, {badge: app}]

dedup:
  - {name: payments, table: raw.payments_raw, key: [payment_no], seam: 2024-01-03}
  - {name: clicks, table: raw.clicks_raw, key: [visitor, page], ranking: [_ingested_at], version: v1}

sources:
  - name: customers
    badge: core
    files: customers/*.csv
    delivery: delta
    applied_timestamp: filename
    columns:
      id: text
      name: text
      email: {type: text, tokenise: true}
      credit: {type: "decimal(8,2)", optional: true}
  - name: accounts
    badge: core
    files: accounts/*.csv
    delivery: full
    applied_timestamp: filename
    columns: {account_no: text, owner: text, signers: text, product: text}
    persistent_staging: {key: [account_no], detect_deletes: true}
  - name: branches
    badge: core
    table: raw.branches
    landing: overwrite
    delivery: full
    applied_timestamp: {column: listed_at}
    expect_every: 0s
    columns: {code: text, line: integer, phone: text, listed_at: timestamp}
  - name: payments
    badge: core
    table: raw.payments
    applied_timestamp: {column: booked_at}
    columns: {payment_no: text, payer: text, payee: text, amount: integer, booked_at: timestamp}
  - name: events
    badge: app
    table: raw.events
    mode: kappa
    applied_timestamp: {column: happened_at}
    columns: {body: json, happened_at: timestamp, sent_at: timestamp, who: {type: text, path: body.user}}

hubs:
  - {name: customer, business_key: customer_id}
  - {name: account, business_key: account_no}
  - {name: branch, business_key: branch_code}

hub_sources:
  - {hub: customer, source: customers, bk_column: id}
  - {hub: customer, source: events, bk_column: who}
  - {hub: branch, source: branches, bk_column: code}
  - {hub: account, source: payments, role: payer, bk_column: payer}
  - {hub: account, source: payments, role: payee, bk_column: payee}

links:
  - name: ownership
    source: accounts
    participants: [{hub: account, bk_column: account_no}, {hub: customer, bk_column: owner}]
  - name: signing
    source: accounts
    participants:
      - {hub: account, bk_column: account_no}
      - {hub: customer, role: signer, bk_column: signers, unravel: delimited, separator: "|"}

satellites:
  - {name: profile, parent: customer, source: customers, attributes: [name, email, credit]}
  - {name: seen, type: extended_tracking, parent: customer, source: customers}
  - {name: terms, parent: account, source: accounts, attributes: [product, signers]}
  - {name: open, type: status_tracking, parent: account, source: accounts}
  - {name: owner, type: effectivity, parent: ownership, source: accounts, driver_keys: [account]}
  - {name: phones, type: multi_active, parent: branch, source: branches, sequence: [line], attributes: [phone]}
  - name: paid
    type: dependent_child
    parent: account
    role: payer
    source: payments
    dependent_key: [payment_no]
    attributes: [amount]

tables:
  - {name: hub_branch, stored_as: legacy.h_branch, column_names: {branch_code: branch_bk}}
  - {name: lnk_signing, stored_as: legacy.l_signing}
  - {name: sat_terms, stored_as: legacy.s_terms, column_names: {product: product_name}}

business_satellites:
  - {name: rating, parent: customer, rule: rating.sql, attributes: {is_good: boolean}}

activity_streams:
  - entity: customer
    source: events
    payload: body
    event_id: id
    event_code: kind
    activities: [{code: v, name: view_page, attributes: {page: page}}]

activity_marts:
  - name: visits
    entity: customer
    activity: view_page
    append: [{name: views_before, activity: view_page, relationship: aggregate_before}]

pits:
  - {name: customer, parent: customer, satellites: [profile, rating], start: 2024-01-01, every: 4d}

bridges:
  - {name: owners, hub: account, path: [{link: ownership, to: customer}], start: 2024-01-01, every: 4d}
"""

RULE = """\
SELECT h.customer_id, s.dv_applied_timestamp, s.credit >= 100 AS is_good
FROM vault.vh_sat_profile s
JOIN vault.hub_customer h ON h.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer
"""

RAW_TABLES = (
    "CREATE SCHEMA raw",
    "CREATE TABLE raw.branches (code TEXT, line INTEGER, phone TEXT, listed_at TIMESTAMP)",
    "CREATE TABLE raw.events (body TEXT, happened_at TIMESTAMP, sent_at TIMESTAMP)",
    "CREATE TABLE raw.payments_raw (_id BIGINT, _ingested_at TIMESTAMP,"
    " payment_no TEXT, payer TEXT, payee TEXT, amount BIGINT, booked_at TIMESTAMP)",
    "CREATE TABLE raw.clicks_raw (_id BIGINT, _ingested_at TIMESTAMP,"
    " visitor TEXT, page TEXT, _is_duplicate BOOLEAN, _dedup_finished_at TIMESTAMP)",
)


def play(lab):
    lab.manifest(MANIFEST).write("rating.sql", RULE)
    lab.sql(*RAW_TABLES)

    # Cy and Di are trapped for their credit.
    lines = [
        "c1,Ann,ann@example.com,100",
        "c2,Bo,bo@example.com,50",
        "c3,Cy,cy@example.com,lots",
        "c4,Di,di@example.com,none",
    ]
    lab.deliver(1, *lines, header="id,name,email,credit")
    accounts(lab, 1, "a1,c1,c1|c2,current", "a2,c2,c2,savings")
    branches(lab, 1, ("b1", 1, "555-0101"), ("b1", 2, "555-0102"))
    payments(lab, (1, 1, "p1", 10), (2, 2, "p1", 11), (3, 2, "p2", 20))
    clicks(lab, (1, 1, "v1"), (2, 2, "v1"), (3, 2, "v2"))
    events(lab, ("e1", 1, "c1"), ("e2", 3, "c1"))
    lab.run()
    resubmit(lab, "Cy", credit="300")
    lab.cli("dismiss", "--source", "customers", "--reject", "d1r5", "--reason", "Not a customer")

    # A column appears in the files, another changes its type in a table, and p2 comes again beyond the seam.
    customers(lab, 3, "c1,Ann,ann@example.com,120,Oslo")
    customers(lab, 4, "c2,Wrong,bo@example.com,0,Nowhere")
    accounts(lab, 5, "a1,c2,c2|c3,premium", "a3,c3,c3,current")
    lab.sql("ALTER TABLE raw.branches ALTER COLUMN line TYPE BIGINT")
    branches(lab, 5, ("b1", 1, "555-0101"), ("b2", 1, "555-0201"))
    payments(lab, (4, 4, "p2", 21), (5, 5, "p3", 30))
    events(lab, ("e3", 5, "c2"), ("e3", 5, "c2"))
    lab.run()
    lab.cli("retract", "--source", "customers", "--delivery", "customers/2024-01-04.csv", "--reason", "A test file")

    # The new column is mapped. Then most credits fail their type, a file has no date, and a table is emptied.
    lab.edit("      name: text\n", "      name: text\n      city: {type: text, optional: true}\n")
    lab.edit("[name, email, credit]", "[name, email, credit, city]")
    customers(lab, 6, "c1,Ann,ann@example.com,120,Bergen", "c5,Ed,ed@example.com,high,Lyon", "c6,Flo,,low,Graz")
    lab.deliver(7, "c2,Bob,bo@example.com,Turku", header="id,name,email,city")
    lab.write("customers/undated.csv", "id,name,email\nc9,Ivy,\n")
    lab.sql("DELETE FROM raw.branches")
    lab.run(expect=HELD)


def customers(lab, number, *lines):
    lab.deliver(number, *lines, header="id,name,email,credit,city")


def accounts(lab, number, *lines):
    lab.deliver(number, *lines, header="account_no,owner,signers,product", source="accounts")


def branches(lab, number, *phones):
    lab.sql("DELETE FROM raw.branches")
    _insert(lab, "raw.branches", [(*phone, day(number)) for phone in phones])


def payments(lab, *arrivals):
    rows = [(row_id, day(number), key, "a1", "a2", amount, day(number)) for row_id, number, key, amount in arrivals]
    _insert(lab, "raw.payments_raw", rows)


def clicks(lab, *arrivals):
    rows = [(row_id, day(number), visitor, "home") for row_id, number, visitor in arrivals]
    _insert(lab, "raw.clicks_raw (_id, _ingested_at, visitor, page)", rows)


def events(lab, *views):
    rows = []
    for event_id, number, user in views:
        body = json.dumps({"id": event_id, "kind": "v", "user": user, "page": "home"})
        rows.append((body, day(number), day(number)))
    _insert(lab, "raw.events", rows)


def resubmit(lab, name, **corrections):
    """Correct the open reject of the customer with that name."""
    path = lab.directory / "rejects.csv"
    lab.cli("rejects", "--source", "customers", "--export", path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        (row,) = [row | corrections for row in csv.DictReader(file) if row["name"] == name]
    lab.cli("resubmit", "--source", "customers", lab.write_csv(path.name, [row.keys(), row.values()]))
    path.unlink()


def _insert(lab, table, rows):
    listed = [", ".join(f"'{value}'" for value in row) for row in rows]
    lab.sql(f"INSERT INTO {table} VALUES ({'), ('.join(listed)})")
