{# Gives each corrected row its reject's delivery and timestamp, and the values that its export withheld.
   What nobody edited is read under the settings of today. An over-long row that nobody edited is still over-long. #}
{% import "macros/changes.sql" as feed with context %}
{% import "macros/lists.sql" as list with context %}
{% macro mended_value(column) -%}
CASE WHEN c.{{ column | q }} IN ({{ withheld | lit }}, r.{{ column | q }}) THEN {{ mended.value(column) }} ELSE c.{{ column | q }} END
{%- endmacro %}
{% macro value(name) -%}
CASE WHEN c.{{ name | q }} = {{ withheld | lit }} THEN r.{{ name | q }} ELSE c.{{ name | q }} END
{%- endmacro %}
INSERT INTO {{ raw }} ({{ list.columns(flow.source.columns) }}, dv_row_number, dv_unmapped, dv_surplus, dv_origin, dv_original_time)
SELECT {% for column in flow.source.columns %}{{ mended_value(column) }}, {% endfor %}c.dv_row_number, l.dv_unmapped,
    CASE WHEN {{ value("dv_surplus") }} = r.dv_surplus
{%- for column in flow.source.columns %} AND COALESCE({{ value(column) }}, '') = COALESCE(r.{{ column | q }}, ''){% endfor %} THEN r.dv_surplus END,
    {{ "COALESCE(x.dv_origin_id, r.dv_origin_id)" if flow.source.is_overwritten else "r.dv_origin_id" }}, r.dv_applied_timestamp
FROM {{ corrected }} c
JOIN {{ names.open_rejects(flow) | rel }} r ON r.dv_reject_id = c.dv_reject_id
{% for join in mended.joins %}
{{ join }}
{% endfor %}
LEFT JOIN {{ names.landing(flow) | rel }} l ON l.dv_delivery_id = r.dv_delivery_id AND l.dv_row_number = r.dv_row_number
{% if flow.source.is_overwritten %}
{# A later read may have had the same bad row for the same time. It is that read which is in force. #}
LEFT JOIN (
    SELECT dv_reject_id, dv_applied_timestamp, MAX(dv_origin_id) AS dv_origin_id FROM {{ names.rejected_rows(flow) | rel }}
    WHERE {{ feed.is_not_retracted(flow.source) }} GROUP BY dv_reject_id, dv_applied_timestamp
) x ON x.dv_reject_id = r.dv_reject_id AND (x.dv_applied_timestamp IS NOT DISTINCT FROM r.dv_applied_timestamp)
{% endif %}
