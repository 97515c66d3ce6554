"""A manifest of 112 tables with long names."""

import yaml

SUBJECTS = (
    *("customer", "order", "invoice", "shipment", "supplier", "product", "contract", "employee"),
    *("warehouse", "payment", "claim", "policy", "branch", "campaign", "vehicle", "ticket"),
)
# Each subject has these seven tables. Its link leads to the subject before it.
SEVEN_TABLES = """
sources:
  - name: &source nightly_THIS_extract
    badge: erp
    files: THIS/*
    applied_timestamp: filename
    columns: {id: text, other_id: text, &remark THIS_remark_as_entered_by_the_responsible_clerk: text}
hubs: [{name: &hub international_THIS_master, business_key: id}]
links:
  - name: THIS_belongs_to_PREVIOUS
    source: *source
    participants: [{hub: *hub, bk_column: id}, {hub: international_PREVIOUS_master, bk_column: other_id}]
satellites:
  - {name: &details THIS_details_from_the_consolidated_extract, parent: *hub, source: *source, attributes: [*remark]}
  - {name: THISunbrokenunbrokenunbrokenunbrokenunbroken, parent: *hub, source: *source, attributes: [*remark]}
dimensions: [{name: *hub, hub: *hub, satellites: [*details]}]
marts: [{name: monthly_THIS_figures_by_region_and_sales_organisation, sql: THIS.sql}]
"""


def write(lab):
    manifest = {"name": "enterprise_warehouse_of_all_the_international_subsidiaries", "badges": [{"badge": "erp"}]}
    for number, subject in enumerate(SUBJECTS):
        lab.write(f"{subject}.sql", f"SELECT COUNT(*) AS n FROM marts.dim_international_{subject}_master")
        sections = yaml.safe_load(SEVEN_TABLES.replace("THIS", subject).replace("PREVIOUS", SUBJECTS[number - 1]))
        for section, entries in sections.items():
            manifest.setdefault(section, []).extend(entries)
    return lab.manifest(yaml.safe_dump(manifest))
