{# Copies the trapped rows to the error mart, as they were delivered. #}
{% import "macros/lists.sql" as list with context %}
{% import "macros/screening.sql" as screening with context %}
INSERT INTO {{ names.rejected_rows(intake.flow) | rel }} (
    dv_reject_id, error_code, error_reason, dv_applied_timestamp, dv_delivery_id, dv_origin_id, dv_row_number, dv_surplus,
    {{ list.columns(intake.source.columns) }}
)
SELECT 'd' || {{ d.cast(delivery_id, TEXT) }} || 'r' || {{ d.cast("l.dv_row_number", TEXT) }},
{% for field in ("code", "reason") %}
    CASE j.dv_verdict
{% for rule in intake.rules %}
        WHEN {{ loop.index0 }} THEN {{ rule[field] | lit }}
{% endfor %}
    END,
{% endfor %}
    l.dv_applied_timestamp, l.dv_delivery_id, l.dv_origin_id, l.dv_row_number, r.dv_surplus
{%- for column in intake.source.columns %},
    {{ intake.as_delivered("r", column) }}
{%- endfor %}

FROM {{ screening.verdicts(intake) }} j
JOIN (SELECT * FROM {{ intake.raw }} WHERE {{ intake.condition }}) r ON r.dv_row_number = j.dv_row_number
JOIN {{ names.landing(intake.flow) | rel }} l ON l.dv_row_number = j.dv_row_number
WHERE l.dv_delivery_id = {{ delivery_id }} AND l.dv_is_trapped
