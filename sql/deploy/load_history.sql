{# One row for each piece of committed work, and for each failure. docs/operations.md describes its columns.
   Scripts, tasks and format 1 record no start of their own, and format 1 no end of a landing. #}
{% set no_text = d.cast("NULL", text_type) %}
SELECT w.unit_id, w.target, w.run_id, w.status, w.started_at, COALESCE(w.finished_at, w.started_at) AS finished_at,
    {{ d.cast(d.microseconds_between("w.started_at", "w.finished_at"), float_type) }} / 1000000 AS seconds,
    w.deliveries, w.rows_read, w.rows_inserted, w.rows_trapped, w.rows_filtered, w.error,
    COALESCE(w.status = 'failed' AND w.finished_at >= f.failing_since, FALSE) AS is_still_failing
FROM (
    SELECT 'land_' || source AS unit_id, {{ (landing_schema ~ ".") | lit }} || source AS target, run_id, 'loaded' AS status,
        COALESCE(started_at, landed_at) AS started_at, finished_at, 1 AS deliveries, rows_read, rows_accepted AS rows_inserted,
        rows_trapped, rows_read - rows_accepted - rows_trapped AS rows_filtered, {{ no_text }} AS error
    FROM {{ ledger.deliveries }}
    WHERE rows_read > 0
    UNION ALL
    SELECT unit_id, target, run_id, 'loaded' AS status, COALESCE(started_at, load_timestamp) AS started_at, finished_at,
        deliveries, rows_read, rows_inserted, 0 AS rows_trapped, 0 AS rows_filtered, {{ no_text }} AS error
    FROM {{ ledger.loads }}
    UNION ALL
    SELECT unit_id, target, run_id, status, started_at, finished_at,
        deliveries, rows_read, rows_read AS rows_inserted,
        CASE WHEN status = 'loaded' THEN 0 END AS rows_trapped, CASE WHEN status = 'loaded' THEN 0 END AS rows_filtered, error
    FROM {{ ledger.outcomes }}
) w
LEFT JOIN (SELECT unit_id, MIN(failing_since) AS failing_since FROM {{ ledger.failing }} GROUP BY unit_id) f ON f.unit_id = w.unit_id
