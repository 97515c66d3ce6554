name: customers
badges: [{badge: crm}]                  # the systems that data comes from
sources:
  - name: customers
    badge: crm
    files: shop/data/customers/*.csv    # 2024-01-01.csv and 2024-02-01.csv
    applied_timestamp: filename         # a file's date says when it was true
    columns: {id: text, name: text, city: text, credit: "decimal(12,2)"}
hubs: [{name: customer, business_key: customer_id}]
hub_sources: [{hub: customer, source: customers, bk_column: id}]
satellites:
  - {name: profile, parent: customer, source: customers, attributes: [name, city]}
dimensions: [{name: customer, hub: customer, satellites: [profile]}]
