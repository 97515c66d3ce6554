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
      city: {type: text, optional: true}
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
  - {name: profile, parent: customer, source: customers, attributes: [name, email, credit, city]}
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
