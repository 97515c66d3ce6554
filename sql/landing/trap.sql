{# Copies the trapped rows to the error mart, as they were delivered. A bad row that has stayed in an overwritten table
   gets the id of its reject again, so that it stays one reject. #}
{% import "macros/lists.sql" as list with context %}
{% import "macros/screening.sql" as screening with context %}
{% set source, rejects = intake.source, names.rejected_rows(intake.flow) | rel %}
{% set hints = intake.hints("n.dv_misfit") %}
{% set may_repeat = intake.repeats_rejects_of or intake.standing_rows %}
INSERT INTO {{ rejects }} (
    dv_reject_id, error_code, error_reason, dv_applied_timestamp, dv_delivery_id, dv_origin_id, dv_row_number, dv_surplus,
    {{ list.columns(source.columns) }}
)
SELECT {{ "COALESCE(e.dv_reject_id, n.dv_reject_id)" if may_repeat else "n.dv_reject_id" }}, n.error_code,
    n.error_reason{% if hints %} || COALESCE(CASE
{% for hint, verdicts in hints.items() %}
        WHEN n.dv_verdict IN ({{ verdicts | join(", ") }}) THEN {{ hint }}
{% endfor %}
    END, ''){% endif %},
    n.dv_applied_timestamp, n.dv_delivery_id, n.dv_origin_id, n.dv_row_number, n.dv_surplus, {{ list.columns(source.columns, "n") }}
FROM (
    SELECT 'd' || {{ d.cast(delivery_id, TEXT) }} || 'r' || {{ d.cast("l.dv_row_number", TEXT) }} AS dv_reject_id,
{% for field in ("code", "reason") %}
        CASE j.dv_verdict
{% for rule in intake.rules %}
            WHEN {{ loop.index0 }} THEN {{ rule[field] | lit }}
{% endfor %}
        END AS error_{{ field }},
{% endfor %}
{% if hints %}
        j.dv_verdict, CASE j.dv_verdict
{% for verdict, text in intake.misfits.items() %}
            WHEN {{ verdict }} THEN {{ text }}
{% endfor %}
        END AS dv_misfit,
{% endif %}
        l.dv_applied_timestamp, l.dv_delivery_id, l.dv_origin_id, l.dv_row_number, {{ intake.rejected("dv_surplus", "r.dv_surplus") }}{{ " AS dv_surplus" if intake.erased }}
{%- for column in source.columns %},
        {{ intake.rejected(column.name, intake.as_delivered("r", column)) }} AS {{ column | q }}
{%- endfor %}

    FROM {{ screening.verdicts(intake) }} j
    JOIN (SELECT * FROM {{ intake.raw }} WHERE {{ intake.condition }}) r ON r.dv_row_number = j.dv_row_number
    JOIN {{ names.landing(intake.flow) | rel }} l ON l.dv_row_number = j.dv_row_number
    WHERE l.dv_delivery_id = {{ delivery_id }} AND l.dv_is_trapped
) n
{% if may_repeat %}
LEFT JOIN (
    SELECT {{ intake.row_text("p") }} AS dv_text, p.error_code, MIN(p.dv_reject_id) AS dv_reject_id
    FROM {{ rejects }} p JOIN {{ names.reject_history(intake.flow) | rel }} h ON h.dv_reject_id = p.dv_reject_id
{% if intake.standing_rows %}
    WHERE (p.dv_delivery_id, p.dv_row_number) IN ({{ intake.standing_rows }})
{% else %}
    WHERE p.dv_delivery_id = {{ intake.repeats_rejects_of }}
{% endif %}
        {# A read that replaces the snapshot of the same time also replaces the row that was resubmitted for it. #}
        AND h.dv_outcome IN ('open', 'dismissed'{{ ", 'resubmitted'" if not (source.is_full and source.applied_column) }})
    GROUP BY {{ intake.row_text("p") }}, p.error_code
) e ON e.dv_text = {{ intake.row_text("n") }} AND e.error_code = n.error_code
{% endif %}
