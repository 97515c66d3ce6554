{# What a change feed gives one satellite, in the shape in which full snapshots would: whenever a row of a parent key
   changes, comes or goes, dv_rows has all the rows that this key then has. If it has none, dv_gone has the moment. #}
{% import "macros/changes.sql" as feed with context %}
{% import "macros/lists.sql" as list with context %}

{% macro rows(t, staged) -%}
{% set group = list.columns(t.group) %}
dv_events AS (
    {{ feed.events(t.flow) }}
),
{# A new row may have got an older one trapped, so the keys of trapped rows count as touched too. #}
dv_touched AS (
    SELECT {{ group }} FROM ({{ staged }}) s
    WHERE dv_row_key IN (
        SELECT dv_row_key FROM dv_events WHERE dv_origin_id IN (SELECT origin_id FROM dv_known WHERE is_new)
        UNION ALL
        SELECT dv_row_key FROM dv_events WHERE dv_is_trapped AND dv_delivery_id IN (SELECT delivery_id FROM dv_live)
{% if t.source.previous_key and t.source.marked_columns %}
        {# A late row of an old key may have changed a value that was filled in under the new one. #}
        UNION ALL
        SELECT dv_new_key FROM {{ feed.key_changes(t.flow) }} k WHERE dv_applied_timestamp >= (SELECT since FROM dv_bounds)
{% endif %}
    )
    UNION
    SELECT {{ group }} FROM {{ names.trapped_keys(t.flow) | rel }} WHERE dv_delivery_id IN (SELECT delivery_id FROM dv_live)
),
dv_candidates AS (
    {{ staged }}
    WHERE EXISTS (SELECT 1 FROM dv_touched k WHERE {{ list.same(t.group, "k", "s") }})
),
{# The last event of each source row at each time, and until when it holds. A replay stands in for ordinary rows only. #}
dv_spans AS (
    SELECT dv_delivery_id, dv_row_number, dv_row_kind,
        LEAD(dv_applied_timestamp) OVER (PARTITION BY dv_row_key ORDER BY dv_applied_timestamp) AS dv_until,
        LEAD(dv_delivery_id) OVER (PARTITION BY dv_row_key ORDER BY dv_applied_timestamp) AS dv_ended_by
    FROM (
        SELECT e.*, ROW_NUMBER() OVER (PARTITION BY dv_row_key, dv_applied_timestamp ORDER BY {{ feed.order(t.source, "DESC") }}) AS dv_rank
        FROM dv_events e
        JOIN dv_standing s ON s.delivery_id = e.dv_delivery_id
        LEFT JOIN (SELECT origin_id, MAX(delivery_id) AS delivery_id FROM dv_known WHERE kind = 'replay' GROUP BY origin_id) r
            ON r.origin_id = e.dv_origin_id
        WHERE NOT e.dv_is_trapped AND e.dv_row_key IN (SELECT dv_row_key FROM dv_candidates)
            AND (e.dv_row_kind IS NOT NULL OR e.dv_delivery_id >= COALESCE(r.delivery_id, 0))
{% if t.source.is_upserted %}
            AND {{ feed.is_beyond_doubt(t.flow, "dv_events") }}
{% endif %}
    ) ranked
    WHERE dv_rank = 1
),
dv_versions AS (
    SELECT c.*, p.dv_until, p.dv_ended_by
    FROM dv_candidates c
    JOIN dv_spans p ON p.dv_delivery_id = c.dv_delivery_id AND p.dv_row_number = c.dv_row_number
    WHERE p.dv_row_kind IS NULL AND (p.dv_until IS NULL OR p.dv_until >= (SELECT since FROM dv_bounds))
),
dv_moments AS (
    SELECT {{ group }}, dv_applied_timestamp, MAX(dv_delivery_id) AS dv_delivery_id,
        LEAD(dv_applied_timestamp) OVER (PARTITION BY {{ group }} ORDER BY dv_applied_timestamp) AS dv_next
    FROM (
        SELECT {{ group }}, dv_applied_timestamp, dv_delivery_id FROM dv_versions
        WHERE dv_applied_timestamp >= (SELECT since FROM dv_bounds)
        UNION ALL
        SELECT {{ group }}, dv_until, dv_ended_by FROM dv_versions WHERE dv_until IS NOT NULL
    ) edges
    GROUP BY {{ group }}, dv_applied_timestamp
),
{% set carried = t.staged_columns + ["dv_delivery_id", "dv_origin_id", "dv_row_number", "dv_recordsource", "dv_claim"] %}
{# Only a version that outlasts a moment is joined by range, so a key that changes often stays cheap. #}
dv_rows AS (
    SELECT {{ list.columns(carried) }}, dv_applied_timestamp, dv_applied_timestamp AS dv_changed_at
    FROM dv_versions WHERE dv_applied_timestamp >= (SELECT since FROM dv_bounds)
    UNION ALL
    SELECT {{ list.columns(carried, "v") }}, m.dv_applied_timestamp, v.dv_applied_timestamp
    FROM (
        SELECT o.* FROM dv_versions o
        LEFT JOIN dv_moments n ON {{ list.same(t.group + ("dv_applied_timestamp",), "n", "o") }}
        WHERE n.dv_next IS NULL OR o.dv_until IS NULL OR n.dv_next < o.dv_until
    ) v
    JOIN dv_moments m ON {{ list.same(t.group, "m", "v") }} AND m.dv_applied_timestamp > v.dv_applied_timestamp
    WHERE v.dv_until IS NULL OR m.dv_applied_timestamp < v.dv_until
),
dv_gone AS (
    SELECT {{ group }}, dv_applied_timestamp, dv_delivery_id FROM dv_moments m
    WHERE NOT EXISTS (SELECT 1 FROM dv_rows r WHERE {{ list.same(t.group + ("dv_applied_timestamp",), "r", "m") }})
)
{%- endmacro %}
