{# Every reject ever, and how it ended. #}
{% import "macros/lists.sql" as list with context %}
{% set source = flow.source.name | lit %}
SELECT r.dv_reject_id, r.error_code, r.error_reason, r.dv_applied_timestamp,
    o.path AS dv_path, r.dv_delivery_id, r.dv_origin_id, r.dv_row_number, r.dv_surplus,
    CASE COALESCE(s.kind, x.kind)
        WHEN 'resubmission' THEN 'resubmitted' WHEN 'confirmation' THEN 'confirmed'
        WHEN 'dismissal' THEN 'dismissed' WHEN 'release' THEN 'released' WHEN 'retraction' THEN 'retracted' ELSE 'open'
    END AS dv_outcome,
    COALESCE(s.reason, x.reason) AS dv_outcome_reason,
    COALESCE(s.landed_at, x.landed_at) AS dv_outcome_timestamp,
    {{ list.columns(flow.source.columns, "r") }}
FROM {{ d.sibling(names.rejected_rows(flow)) }} r
JOIN {{ ledger.deliveries }} o ON o.source = {{ source }} AND o.delivery_id = r.dv_delivery_id
LEFT JOIN {{ ledger.settlements }} e ON e.source = {{ source }} AND e.reject_id = r.dv_reject_id
LEFT JOIN {{ ledger.deliveries }} s ON s.source = {{ source }} AND s.delivery_id = e.delivery_id
LEFT JOIN {{ ledger.deliveries }} x ON x.source = {{ source }} AND x.origin_id = r.dv_origin_id AND x.kind = 'retraction'
{% if flow.source.table and not flow.source.is_appended %}
{# The other rows are the same bad row, in later reads of an overwritten table. #}
WHERE r.dv_reject_id LIKE 'd' || {{ d.cast("r.dv_delivery_id", TEXT) }} || 'r%'
{% endif %}
