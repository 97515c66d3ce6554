{# The accepted rows of one delivery and its amendments, with the values of columns that were mapped since. #}
{% import "macros/lists.sql" as list with context %}
{% import "macros/screening.sql" as screening with context %}
INSERT INTO {{ raw }} ({{ list.columns(values) }}, dv_row_number, dv_unmapped, dv_original_time)
SELECT {{ values.values() | join(", ") }}, ROW_NUMBER() OVER (ORDER BY dv_delivery_id, dv_row_number), dv_unmapped, dv_applied_timestamp
FROM {{ names.landing(flow) | rel }}
{% for delivered in treated %}
LEFT JOIN {{ late_values }} dv_late_{{ loop.index0 }}
    ON dv_late_{{ loop.index0 }}.dv_position = {{ loop.index0 }} AND dv_late_{{ loop.index0 }}.dv_delivered = {{ d.digest(delivered, "sha256") }}
{% endfor %}
WHERE {{ screening.accepted_of(flow.source, origin_id) }}{{ " AND dv_row_kind IS NULL" if flow.source.key }}
