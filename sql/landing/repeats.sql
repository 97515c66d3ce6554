{# Whether any key is told twice for one time. If none is, no rows conflict, and the loaders need not look for repeats. #}
{% import "macros/screening.sql" as screening with context %}
SELECT COUNT(*) AS dv_repeats FROM (
    SELECT 1 AS one FROM {{ screening.typed(intake) | indent(4) }} typed
    GROUP BY {{ conflict.parts | join(", ") }}{{ ", dv_applied_timestamp" if intake.source.applied_column or intake.source.is_upserted }}
    HAVING COUNT(*) > 1
) repeated
