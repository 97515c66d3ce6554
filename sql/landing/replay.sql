{# The accepted rows of one delivery and its amendments, with the values of columns that were mapped since. #}
{% import "macros/joint.sql" as joint with context %}
{% import "macros/lists.sql" as list with context %}
{% import "macros/screening.sql" as screening with context %}
INSERT INTO {{ raw }} ({{ list.columns(values) }}, dv_row_number, dv_unmapped, dv_original_time)
SELECT {{ values.values() | join(", ") }}, ROW_NUMBER() OVER (ORDER BY dv_delivery_id, dv_row_number), dv_unmapped, dv_applied_timestamp
FROM {{ names.landing(flow) | rel }}
{% for delivered in treated %}
LEFT JOIN {{ late_values }} dv_late_{{ loop.index0 }}
    ON dv_late_{{ loop.index0 }}.dv_position = {{ loop.index0 }} AND dv_late_{{ loop.index0 }}.dv_delivered = {{ d.digest(delivered, "sha256") }}
{% endfor %}
{% if flow.source.revisits_rows %}
WHERE dv_origin_id = {{ origin_id }} AND NOT dv_is_trapped AND {{ joint.row_key() }} IN (
    SELECT {{ joint.row_key() }} FROM {{ names.landing(flow) | rel }} WHERE {{ screening.accepted_of(flow.source, origin_id) }}
    {# The last replay left out the rows that were trapped then, and have been released since. #}
    UNION ALL
    SELECT {{ joint.row_key("r") }} FROM {{ names.rejected_rows(flow) | rel }} r
    JOIN {{ ledger.settlements }} s ON s.source = {{ flow.source.name | lit }} AND s.reject_id = r.dv_reject_id
    WHERE r.dv_origin_id = {{ origin_id }} AND s.delivery_id > (
        SELECT MAX(delivery_id) FROM {{ ledger.deliveries }}
        WHERE source = {{ flow.source.name | lit }} AND origin_id = {{ origin_id }} AND kind = 'replay'
    )
)
{% else %}
WHERE {{ screening.accepted_of(flow.source, origin_id) }}
{% endif %}
{% if flow.source.key %}
    AND dv_row_kind IS NULL
{% endif %}
