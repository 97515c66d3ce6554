# One of each kind of table and view, for the test of docs/tables.md.
name: every_kind
delta_views: true
tenant: {enabled: true}
badges: [{badge: crm}]

sources:
  - name: orders
    badge: crm
    files: orders/*.csv
    delivery: full
    applied_timestamp: filename
    columns: {order_no: text, customer_id: text, line: integer, status: text, friends: text, placed_at: timestamp}
    persistent_staging: {key: [order_no, line], detect_deletes: true, key_groups: [{name: buyer, columns: [customer_id]}]}
  - name: changes
    badge: crm
    table: raw.changes
    key: [id]
    applied_timestamp: {column: at}
    columns: {id: text, label: {type: text, unchanged_marker: same}, email: {type: text, pii: true}, at: timestamp}
  - {name: prices, badge: crm, table: raw.changes, landing: upsert, key: [id], applied_timestamp: read, columns: {id: text}}
  - name: events
    badge: crm
    files: events/*.jsonl
    applied_timestamp: {column: at}
    review: {hubs: [customer]}
    columns:
      event: {type: json, aliases: [$]}
      at: {type: timestamp, path: event.at}
      customer_id: {type: text, path: event.customer}

hubs:
  - {name: customer, business_key: customer_id}
  - {name: order, business_key: order_no}
hub_sources:
  - {hub: customer, source: changes, bk_column: id, bkcc_value: other}
  - {hub: customer, source: events, bk_column: customer_id}
links:
  - name: placed
    source: orders
    participants: [{hub: customer, bk_column: customer_id}, {hub: order, bk_column: order_no}]
  - name: shared
    source: orders
    participants: [{hub: order, bk_column: order_no}, {hub: customer, role: friend, bk_column: friends, unravel: delimited}]
  - name: sale
    source: orders
    type: non_historised
    participants: [{hub: order, bk_column: order_no}]
    identity: [line]
    attributes: [status]
satellites:
  - {name: profile, parent: customer, source: changes, attributes: [label, email]}
  - {name: lines, type: multi_active, parent: order, source: orders, sequence: [line], attributes: [status]}
  - {name: line, type: dependent_child, parent: order, source: orders, dependent_key: [line], attributes: [placed_at, friends]}
  - {type: effectivity, parent: placed, source: orders, driver_keys: [order]}
  - {type: status_tracking, parent: order, source: orders}
  - {type: record_tracking, parent: order, source: orders}
  - {type: extended_tracking, parent: order, source: orders}
references:
  - {name: price, source: prices, key: [id]}
  - {name: label, source: changes, key: [id], attributes: [label]}

business_hubs:
  - {name: buyer, rule: buyers.sql, business_key: customer_id}
business_links:
  - name: bought
    rule: bought.sql
    participants: [{hub: customer, bk_column: customer_id}, {hub: order, bk_column: order_no}]
business_satellites:
  - {name: size, parent: order, rule: size.sql, attributes: {size: integer}, per_key: true}
activity_streams:
  - {entity: customer, source: events, payload: event, event_id: id, event_code: type, activities: [{code: v, name: view_page}]}
activity_marts:
  - {name: views, entity: customer, activity: view_page, append: [{name: next, activity: view_page, relationship: first_after}]}

dimensions:
  - {name: customer, hub: customer, satellites: [profile]}
marts:
  - {name: buyers, sql: buyers.sql}
pits:
  - {name: customer, parent: customer, satellites: [profile], start: 2024-01-01}
  - {name: order, type: snopit, parent: order, satellites: [size], start: 2024-01-01}
bridges:
  - {name: friends, hub: order, path: [{link: shared, to: friend}], start: 2024-01-01}

dedup:
  - {name: winners, table: raw.payments_raw, key: [payment_no], version: v2}
  - {name: losers, table: raw.payments_raw, key: [payment_no], seam: 2024-01-01, is_duplicate_column: true}
  - {name: flagged, table: raw.refunds_raw, key: [payment_no], version: v1}
