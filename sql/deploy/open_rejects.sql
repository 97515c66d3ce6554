{% import "macros/lists.sql" as list with context %}
SELECT dv_reject_id, error_code, error_reason, dv_applied_timestamp, dv_path, dv_delivery_id, dv_origin_id, dv_row_number,
    dv_surplus, {{ list.columns(flow.source.columns) }}
FROM {{ d.sibling(names.reject_history(flow)) }}
WHERE dv_outcome = 'open'
