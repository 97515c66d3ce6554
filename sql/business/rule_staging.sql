{# A rule's whole output, with its hashes and metadata, as the rows of its latest evaluation. #}
{% import "macros/lists.sql" as list with context %}
{% set yielded = flow.source.columns | map(attribute="name") | list %}
SELECT {{ list.columns(flow.source.columns) }}, dv_applied_timestamp,
    e.landed_at AS dv_load_timestamp,
    {{ flow.source.record_source | lit }} AS dv_recordsource,
{% for name, value in [("dv_tenant_id", flow.hub_feeds[0].tenant), ("dv_collisioncode", "default")] if name not in yielded %}
    {{ value | lit }} AS {{ name }},
{% endfor %}
    'N/A' AS dv_task_id, {{ flow.settings.jira_id | lit }} AS dv_jira_id, 'N/A' AS dv_user_id,
    dv_delivery_id, dv_delivery_id AS dv_origin_id, 0 AS dv_row_number
{%- for name, expression in hashes %},
    {{ expression }} AS {{ name | q }}
{%- endfor %}

FROM (
    SELECT {% for name, value in values.items() %}{{ value }} AS {{ name | q }}, {% endfor %}{{ d.cast("dv_applied_timestamp", TIMESTAMP) }} AS dv_applied_timestamp
    FROM {{ names.rule_view(flow) | rel }}
) r
CROSS JOIN (
    SELECT COALESCE(MAX(delivery_id), 0) AS dv_delivery_id, MAX(landed_at) AS landed_at
    FROM {{ ledger.deliveries }} WHERE source = {{ flow.source.name | lit }}
) e
