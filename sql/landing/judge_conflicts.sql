{# Notes the rows that contradict each other. A resubmitted row also meets the accepted rows of its delivery. #}
{% import "macros/lists.sql" as list with context %}
{% import "macros/screening.sql" as screening with context %}
{% set sound_rows %}
(
    SELECT {{ origin_id }} AS dv_origin_id, dv_row_number, dv_applied_timestamp, {{ list.columns(intake.source.columns) }}
    FROM {{ screening.typed(intake) | indent(4) }} typed
    WHERE NOT EXISTS (
        SELECT 1 FROM {{ intake.verdicts }} j
        WHERE j.dv_row_number = typed.dv_row_number AND j.dv_verdict < {{ intake.row_rules | length }}
    )
{% if intake.amends and label.kind != "replay" %}
    UNION ALL
    SELECT dv_origin_id, NULL, dv_applied_timestamp, {{ list.columns(intake.source.columns) }}
    FROM {{ names.landing(intake.flow) | rel }}
    WHERE {{ screening.accepted_of(intake.source, origin_id) }}
{% endif %}
)
{%- endset %}
INSERT INTO {{ intake.verdicts }} (dv_row_number, dv_verdict)
SELECT dv_row_number, {{ verdict }}
FROM (
{{ screening.conflicting(sound_rows, conflict, intake.source) }}
) conflicts
WHERE dv_row_number IS NOT NULL
