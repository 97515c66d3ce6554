{# Notes the rows that contradict each other. A resubmitted row also meets the accepted rows of its delivery. #}
{% import "macros/joint.sql" as joint with context %}
{% import "macros/lists.sql" as list with context %}
{% import "macros/screening.sql" as screening with context %}
{% set sound_rows %}
(
    SELECT {{ origin_id }} AS dv_origin_id, dv_row_number, dv_applied_timestamp, {{ list.columns(intake.landed_columns) }}
    FROM {{ screening.typed(intake) | indent(4) }} typed
    WHERE NOT EXISTS (
        SELECT 1 FROM {{ intake.verdicts }} j
        WHERE j.dv_row_number = typed.dv_row_number AND j.dv_verdict < {{ intake.row_rules | length }}
    )
{% if intake.amends and label.kind != "replay" %}
    UNION ALL
    SELECT {{ origin_id }}, NULL, dv_applied_timestamp, {{ list.columns(intake.landed_columns) }}
    FROM {{ names.landing(intake.flow) | rel }}
{% if intake.pooled_from and intake.amends >= intake.pooled_from %}
    WHERE NOT dv_is_trapped AND dv_applied_timestamp IN (SELECT dv_applied_timestamp FROM {{ screening.typed(intake) }} typed)
        AND dv_delivery_id IN (
            SELECT delivery_id FROM ({{ joint.deliveries(intake.source, "d.origin_id >= %d" % intake.pooled_from) }}) p WHERE NOT is_replayed
        )
{% else %}
    WHERE {{ screening.accepted_of(intake.source, origin_id) }}
{% endif %}
{% endif %}
)
{%- endset %}
INSERT INTO {{ intake.verdicts }} (dv_row_number, dv_verdict)
SELECT dv_row_number, {{ verdict }}
FROM (
{{ screening.conflicting(sound_rows, conflict, intake.source) }}
) conflicts
WHERE dv_row_number IS NOT NULL
