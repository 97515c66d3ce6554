# The example of the manual. Its snippets are additions to this manifest.
name: shop
badges:
  - {badge: crm, description: The sales system}

sources:
  - name: customers
    badge: crm
    files: data/customers/*.csv
    delivery: full                  # each file lists every customer
    applied_timestamp: filename
    columns:
      id: text
      name: text
      city: text
      credit: "decimal(12,2)"
  - name: orders
    badge: crm
    files: data/orders/*.csv        # each file lists the new and changed orders
    applied_timestamp: filename
    columns:
      order_no: text
      customer_id: text
      status: text
      total: "decimal(12,2)"
      placed_at: timestamp

hubs:
  - {name: customer, business_key: customer_id}
  - {name: order, business_key: order_no}

hub_sources:
  - {hub: customer, source: customers, bk_column: id}

links:
  - name: customer_order
    source: orders
    participants:
      - {hub: customer, bk_column: customer_id}
      - {hub: order, bk_column: order_no}

satellites:
  - {name: customer_profile, parent: customer, source: customers, attributes: [name, city, credit]}
  - {name: customer_status, type: status_tracking, parent: customer, source: customers}
  - {name: order_details, parent: order, source: orders, attributes: [status, total, placed_at]}
