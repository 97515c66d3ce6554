name: shop
badges: [{badge: crm}]
sources:
  - name: customers
    badge: crm
    files: customers/**/*.csv*
    applied_timestamp: filename
    columns: {id: text, name: text}
  - name: visits
    badge: crm
    files: visits/**/*.csv*
    applied_timestamp: {column: seen_at}
    columns: {id: text, place: text, seen_at: timestamp}
  - name: towns
    badge: crm
    files: towns/**/*.csv*
    delivery: full
    applied_timestamp: filename
    columns: {town: text, mayor: text, river: text}
hubs:
  - {name: customer, business_key: customer_id}
  - {name: town, business_key: town_id}
hub_sources:
  - {hub: customer, source: customers, bk_column: id}
  - {hub: customer, source: visits, bk_column: id}
links:
  - {name: mayor, source: towns, participants: [{hub: town, bk_column: town}, {hub: customer, bk_column: mayor}]}
satellites:
  - {name: profile, parent: customer, source: customers, attributes: [name]}
  - {name: visit, parent: customer, source: visits, attributes: [place]}
  - {name: town, parent: town, source: towns, attributes: [river]}
  - {name: town_status, type: status_tracking, parent: town, source: towns}
