{% set key = satellite.hashkey | q %}
SELECT ABS(COUNT(*) - 1) + COUNT(CASE WHEN NOT (
    {{ key }} = {{ recipe.zero }} AND dv_sid = 0 AND dv_recordsource = 'GHOST' AND dv_applied_timestamp = {{ d.cast("'1900-01-01'", TIMESTAMP) }}
) THEN 1 END)
FROM {{ table | rel }}
WHERE {{ key }} = {{ recipe.zero }} OR dv_sid = 0
