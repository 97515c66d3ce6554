{# Lands a deletion for each key that an upserted table once had and now lacks, unless its last event already says so. #}
{% import "macros/changes.sql" as feed with context %}
{% import "macros/lists.sql" as list with context %}
{% set source, landing = intake.source, names.landing(intake.flow) | rel %}
INSERT INTO {{ landing }} (
    dv_delivery_id, dv_origin_id, dv_row_number, dv_applied_timestamp, dv_load_timestamp, dv_is_trapped,
    dv_recordsource, dv_task_id, dv_user_id, dv_row_kind, {{ list.columns(source.key) }}
)
SELECT {{ delivery_id }}, {{ origin_id }},
    (SELECT COALESCE(MAX(dv_row_number), 0) FROM {{ intake.raw }}) + ROW_NUMBER() OVER (ORDER BY dv_row_key),
    {{ feed.after("dv_applied_timestamp", intake.absent_at) }}, {{ stamp.load_timestamp }}, FALSE,
    {{ source.record_source | lit }}, {{ stamp.run_id }}, {{ stamp.user_id }}, 'absence', {{ list.columns(source.key) }}
FROM (
    SELECT e.*, ROW_NUMBER() OVER (PARTITION BY dv_row_key ORDER BY {{ feed.order(source, "DESC") }}) AS dv_rank
    FROM ({{ feed.events(intake.flow, source.key) }}) e
    WHERE dv_applied_timestamp IS NOT NULL AND {{ feed.is_not_retracted(source) }}
        AND dv_row_key IN (SELECT dv_row_key FROM {{ feed.seen(intake.flow) }} s GROUP BY dv_row_key HAVING SUM(dv_copies) = 0)
) ranked
WHERE dv_rank = 1 AND (dv_row_kind IS NULL OR dv_is_trapped)
