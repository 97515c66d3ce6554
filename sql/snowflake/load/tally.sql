{# For each delivery from `first_id` on, and any other that the loader's stream has: its rows in landing, its rows in the
   stream, and whether those are the ones that staging has now. An append-only stream shows a row as it was inserted, even
   after it was trapped, erased or deleted. The plain values are compared, so that staging computes no hash for this. #}
{% import "macros/lists.sql" as list with context %}
{% set values = "HASH(dv_row_number, dv_applied_timestamp, dv_recordsource, %s)" % list.columns(flow.source.columns) %}
SELECT dv_delivery_id,
    COUNT(CASE WHEN dv_place <> 'stream' THEN 1 END) AS dv_landed,
    COUNT(CASE WHEN dv_place = 'stream' THEN 1 END) AS dv_streamed,
    COALESCE(SUM(CASE WHEN dv_place = 'stream' THEN dv_values END), 0)
        = COALESCE(SUM(CASE WHEN dv_place = 'staging' THEN dv_values END), 0) AS dv_is_same
FROM (
    SELECT dv_delivery_id, 'stream' AS dv_place, {{ values }} AS dv_values FROM {{ stream | rel }}
    UNION ALL
    SELECT dv_delivery_id,
        CASE WHEN NOT dv_is_trapped{{ " AND dv_row_kind IS NULL" if flow.source.key }} THEN 'staging' ELSE 'landing' END, {{ values }}
    FROM {{ names.landing(flow) | rel }} WHERE dv_delivery_id >= {{ first_id }}
) dv_rows
GROUP BY dv_delivery_id
