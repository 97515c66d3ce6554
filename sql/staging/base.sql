{# The accepted rows with their metadata and hashes. It only projects and filters, so that a stream can sit on it. #}
{% import "macros/lists.sql" as list with context %}
SELECT
    {{ list.columns(flow.source.columns) }},
    dv_applied_timestamp,
    dv_load_timestamp,
    dv_recordsource,
    {{ flow.source.badge.tenant | lit }} AS dv_tenant_id,
    {{ flow.source.badge.collision_code | lit }} AS dv_collisioncode,
    dv_task_id,
    {{ flow.settings.jira_id | lit }} AS dv_jira_id,
    dv_user_id,
    dv_delivery_id,
    dv_origin_id,
    dv_row_number{% block further_columns scoped %}{% endblock %}
{%- for name, expression in hashes %},
    {{ expression }} AS {{ name | q }}
{%- endfor %}

FROM {{ names.landing(flow) | rel }}
WHERE NOT dv_is_trapped{{ " AND dv_row_kind IS NULL" if flow.source.key }}
