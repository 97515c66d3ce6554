{# Rows whose key no hub knew, and the verdict on each. #}
{% import "macros/lists.sql" as list with context %}
SELECT dv_reject_id, error_reason, dv_applied_timestamp, dv_path,
    CASE dv_outcome WHEN 'dismissed' THEN 'discarded' WHEN 'resubmitted' THEN 'corrected' ELSE dv_outcome END AS dv_verdict,
    dv_outcome_reason AS dv_verdict_reason, dv_outcome_timestamp AS dv_verdict_timestamp,
    {{ list.columns(flow.source.columns) }}
FROM {{ d.sibling(names.reject_history(flow)) }}
WHERE error_code = {{ code | lit }}
