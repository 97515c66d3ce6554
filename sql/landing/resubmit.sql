{# Gives each corrected row its reject's delivery and timestamp, and the values that its export withheld.
   An over-long row that nobody edited is still over-long. #}
{% import "macros/lists.sql" as list with context %}
{% macro value(name) -%}
CASE WHEN c.{{ name | q }} = {{ withheld | lit }} THEN r.{{ name | q }} ELSE c.{{ name | q }} END
{%- endmacro %}
INSERT INTO {{ raw }} ({{ list.columns(flow.source.columns) }}, dv_row_number, dv_unmapped, dv_surplus, dv_origin, dv_original_time)
SELECT {% for column in flow.source.columns %}{{ value(column) }}, {% endfor %}c.dv_row_number, l.dv_unmapped,
    CASE WHEN {{ value("dv_surplus") }} = r.dv_surplus
{%- for column in flow.source.columns %} AND COALESCE({{ value(column) }}, '') = COALESCE(r.{{ column | q }}, ''){% endfor %} THEN r.dv_surplus END,
    r.dv_origin_id, r.dv_applied_timestamp
FROM {{ corrected }} c
JOIN {{ names.open_rejects(flow) | rel }} r ON r.dv_reject_id = c.dv_reject_id
LEFT JOIN {{ names.landing(flow) | rel }} l ON l.dv_delivery_id = r.dv_delivery_id AND l.dv_row_number = r.dv_row_number
