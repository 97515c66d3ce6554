# A change feed of a staff table. All of its data is made up.
#
#   dvflow run examples/change_feed/vault.yaml
#   dvflow history examples/change_feed/vault.yaml --hub employee E2
#
# E1 moves from sales to support. E2 is deleted, and comes back in another team. E3 is deleted for good.
name: staff

badges:
  - {badge: hr, description: The staff system}

sources:
  - name: employees
    badge: hr
    files: changes/*.csv
    key: [employee_no]
    deleted_when: "op = 'd'"
    applied_timestamp: {column: committed_at}
    order_by: [lsn]                 # E2's name is corrected in the transaction that inserts it
    columns: {op: text, lsn: integer, committed_at: timestamp, employee_no: text, name: text, team: text}
    checks:
      - {column: op, not_null: true, accepted_values: [c, u, d]}

hubs:
  - {name: employee, business_key: employee_no}
  - {name: team, business_key: team}

links:
  - name: works_in
    source: employees
    participants: [{hub: employee, bk_column: employee_no}, {hub: team, bk_column: team}]

satellites:
  - {name: employee_profile, parent: employee, source: employees, attributes: [name]}
  - {name: employee_status, type: status_tracking, parent: employee, source: employees}
  - {name: works_in, type: effectivity, parent: works_in, source: employees, driver_keys: [employee], ends_on_absence: true}
