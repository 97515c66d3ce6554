{# What a change feed gives one satellite, in the shape in which full snapshots would. dv_moments has each time at which a
   row of a key changes, comes or goes, and dv_gone those at which the key has no row left. dv_rows has the new rows of a
   moment, and as many of the key's other rows as the satellite needs to tell its state. #}
{% import "macros/changes.sql" as feed with context %}
{% import "macros/lists.sql" as list with context %}
{% import "macros/lookups.sql" as lookups with context %}
{% import "macros/scope.sql" as scope with context %}

{% macro rows(t, staged) -%}
{% set key = t.moment_key %}
{{ looked_up(t, staged) if t.lookup else scanned(t, staged) }},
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
{% set carried = t.staged_columns + ["dv_delivery_id", "dv_origin_id", "dv_row_number", "dv_recordsource", "dv_claim"] %}
{# A satellite that is younger than a gap in landing starts with the rows that the source had at the end of the gap. #}
dv_opening AS (
    SELECT MAX(since) AS opens_at FROM dv_bounds
    {# With AND, PostgreSQL would read the whole satellite even where there is no gap. #}
    WHERE CASE WHEN since = {{ d.add_microseconds("gap", "1") }}
        THEN COALESCE((SELECT MIN(dv_applied_timestamp) FROM {{ t.target | rel }} WHERE dv_sid > 0) > gap, TRUE)
    END
),
dv_versions AS (
    SELECT * FROM (
        SELECT {{ list.columns(carried, "c") }}, c.dv_applied_timestamp AS dv_changed_at, p.dv_until, p.dv_ended_by,
            GREATEST(c.dv_applied_timestamp, COALESCE((SELECT opens_at FROM dv_opening), c.dv_applied_timestamp)) AS dv_applied_timestamp
        FROM dv_candidates c
        JOIN dv_spans p ON p.dv_delivery_id = c.dv_delivery_id AND p.dv_row_number = c.dv_row_number
        WHERE p.dv_row_kind IS NULL AND (p.dv_until IS NULL OR p.dv_until >= (SELECT since FROM dv_bounds))
    ) v
    WHERE dv_until IS NULL OR dv_until > dv_applied_timestamp
),
dv_moments AS (
    {{ moments(key) }}
),
dv_gone AS (
    SELECT {{ list.columns(key) }}, dv_applied_timestamp, dv_delivery_id FROM dv_moments WHERE dv_row_count = 0
),
dv_rows AS (
    SELECT {{ list.columns(carried) }}, dv_applied_timestamp, dv_changed_at
    FROM dv_versions WHERE dv_applied_timestamp >= (SELECT since FROM dv_bounds)
{% if t.needs_whole_sets or t.needs_latest_row %}
    UNION ALL
    {# Only a version that outlasts a moment is joined by range, so a key that changes often stays cheap. #}
    SELECT {{ list.columns(carried, "v") }}, m.dv_applied_timestamp, v.dv_changed_at
    FROM (
        SELECT o.* FROM dv_versions o
        LEFT JOIN dv_moments n ON {{ list.same(key + ("dv_applied_timestamp",), "n", "o") }}
        WHERE n.dv_next IS NULL OR o.dv_until IS NULL OR n.dv_next < o.dv_until
    ) v
    JOIN {{ "dv_moments" if t.needs_whole_sets else fallbacks(t) }} m ON {{ list.same(key, "m", "v") }} AND m.dv_applied_timestamp > v.dv_applied_timestamp
    WHERE v.dv_until IS NULL OR m.dv_applied_timestamp < v.dv_until
{% endif %}
)
{%- endmacro %}


{# dv_touched has the keys that the new deliveries touch, dv_candidates all rows that those keys ever had, and dv_events
   at least the events of these rows. #}
{% macro scanned(t, staged) -%}
{% set landed = "(SELECT * FROM %s WHERE dv_delivery_id <= %s)" % (names.landing(t.flow) | rel, t.id_range.last) if t.id_range else none %}
dv_events AS (
    {{ feed.events(t.flow, rows=landed) }}
),
{# A new row may have got an older one trapped, so the keys of trapped rows count as touched too. #}
dv_touched AS (
    SELECT {{ list.columns(t.group) }} FROM ({{ staged(t) }}{{ " WHERE s.dv_delivery_id <= " ~ t.id_range.last if t.id_range }}) s
    WHERE dv_row_key IN (
        SELECT dv_row_key FROM dv_events WHERE dv_origin_id IN (SELECT origin_id FROM dv_known WHERE is_new)
        UNION ALL
        SELECT dv_row_key FROM dv_events WHERE dv_is_trapped AND dv_delivery_id IN (SELECT delivery_id FROM dv_live)
{% if t.source.previous_key and t.source.marked_columns %}
        {# A late row of an old key may have changed a value that was filled in under the new one. #}
        UNION ALL
        SELECT dv_new_key FROM {{ feed.key_changes(t.flow, landed) }} k WHERE dv_applied_timestamp >= (SELECT since FROM dv_bounds)
{% endif %}
    )
    {{ trapped_keys(t) }}
),
dv_candidates AS (
    {{ staged(t) }}
    WHERE EXISTS (SELECT 1 FROM dv_touched k WHERE {{ list.same(t.group, "k", "s") }}){{ scope.up_to_last(t.id_range, "s.dv_delivery_id") }}
)
{%- endmacro %}


{# The same for a small load, which has no new truncation. It goes by codes from the new events to the earlier versions
   of their rows, from those to all rows of their parents, and from those to their events. #}
{% macro looked_up(t, staged) -%}
{% set source, landing, group_code = t.source, names.landing(t.flow) | rel, t.lookup.group_code %}
{% set is_known = scope.up_to_last(t.id_range) %}
{% set row_code = key_codes.row_key_code(d, source.key) %}
{% set previous_code = key_codes.row_key_code(d, source.previous_key) if source.previous_key else none %}
{% set columns = list.columns(["dv_row_kind", "dv_applied_timestamp", "dv_delivery_id", "dv_origin_id", "dv_row_number", "dv_is_trapped"]
    + (source.key + source.previous_key + source.order_by) | unique | list) %}
{% set candidate_codes = "SELECT %s FROM dv_kindred" % row_code %}
dv_new_rows AS (
    SELECT {{ columns }} FROM {{ landing }} WHERE dv_delivery_id IN ({{ t.lookup.load.fresh_ids | join(", ") }})
    UNION ALL
    SELECT {{ columns }} FROM {{ lookups.trapped(t) }}
),
dv_changed_codes AS (
    SELECT {{ row_code }} AS dv_code FROM dv_new_rows
{% if previous_code %}
    UNION
    SELECT {{ previous_code }} FROM dv_new_rows
{% endif %}
{% if previous_code and source.marked_columns %}
    UNION
    SELECT {{ row_code }} FROM {{ landing }}
    WHERE dv_applied_timestamp >= {{ t.lookup.load.since | lit }}{{ is_known }}
        AND {{ changes.row_key(d, source.previous_key) }} <> {{ changes.row_key(d, source.key) }}
{% endif %}
),
{{ lookups.found(t, "dv_changed", d.among(row_code, "SELECT dv_code FROM dv_changed_codes") ~ is_known) }},
dv_touched AS (
    SELECT {{ list.columns(t.group) }} FROM ({{ staged(t, lookups.hashed(t, "dv_changed")) }}) s
    {{ trapped_keys(t) }}
),
dv_touched_codes AS (
    SELECT {{ group_code }} AS dv_code FROM dv_changed
    UNION
    SELECT {{ group_code }} FROM {{ lookups.trapped(t) }}
),
{{ lookups.found(t, "dv_kindred", d.among(group_code, "SELECT dv_code FROM dv_touched_codes") ~ is_known) }},
dv_candidates AS (
    {{ staged(t, lookups.hashed(t, "dv_kindred")) }}
    WHERE EXISTS (SELECT 1 FROM dv_touched k WHERE {{ list.same(t.group, "k", "s") }})
),
dv_landed AS (
    SELECT {{ columns }} FROM {{ landing }} WHERE {{ d.among(row_code, candidate_codes) }}{{ is_known }}
{% if previous_code %}
    UNION
    SELECT {{ columns }} FROM {{ landing }} WHERE {{ d.among(previous_code, candidate_codes) }}{{ is_known }}
{% endif %}
{% if source.truncated_when %}
    UNION
    SELECT {{ columns }} FROM {{ landing }} WHERE dv_row_kind = 'truncation'{{ is_known }}
{% endif %}
{% if source.is_upserted %}
    {# A trapped row without a key puts its read's absences in doubt. #}
    UNION
    SELECT {{ columns }} FROM {{ landing }} WHERE dv_is_trapped AND {{ changes.row_key(d, source.key) }} IS NULL{{ is_known }}
{% endif %}
),
dv_events AS (
    {{ feed.events(t.flow, rows="dv_landed") }}
)
{%- endmacro %}


{% macro trapped_keys(t) -%}
UNION
    SELECT {{ list.columns(t.group) }} FROM {{ names.trapped_keys(t.flow) | rel }} WHERE dv_delivery_id IN (SELECT delivery_id FROM dv_live){{ scope.in_range(t.id_range) }}
    {{ scope.hidden_keys(t) }}
{%- endmacro %}


{# From `since` on, each time at which `key` gains or loses a version, with the number that it then has. #}
{% macro moments(key) -%}
{% set listed = list.columns(key) %}
{% set in_time = "PARTITION BY " ~ listed ~ " ORDER BY dv_applied_timestamp" %}
SELECT * FROM (
        SELECT e.*, LEAD(dv_applied_timestamp) OVER ({{ in_time }}) AS dv_next,
            SUM(dv_change) OVER ({{ in_time }} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS dv_row_count
        FROM (
            SELECT {{ listed }}, dv_applied_timestamp, MAX(dv_delivery_id) AS dv_delivery_id, MAX(dv_recordsource) AS dv_recordsource,
                SUM(dv_step) AS dv_change, MAX(dv_step) > 0 AS dv_has_new_row
            FROM (
                SELECT {{ listed }}, dv_applied_timestamp, dv_delivery_id, dv_recordsource, 1 AS dv_step FROM dv_versions
                UNION ALL
                SELECT {{ listed }}, dv_until, dv_ended_by, NULL, -1 FROM dv_versions WHERE dv_until IS NOT NULL
            ) edges
            GROUP BY {{ listed }}, dv_applied_timestamp
        ) e
    ) counted
    WHERE dv_applied_timestamp >= (SELECT since FROM dv_bounds)
{%- endmacro %}


{# The moments at which a key only loses rows, and keeps one that says something else, to which its state may fall back. #}
{% macro fallbacks(t) -%}
{% set moment = t.moment_key + ("dv_applied_timestamp",) %}
(
        SELECT DISTINCT {{ list.columns(moment, "a") }} FROM dv_moments a
        JOIN ({{ moments(t.moment_key + (t.staged_name("hashdiff", t.satellite),)) | indent(4) }}) alike ON {{ list.same(moment, "alike", "a") }}
        WHERE NOT a.dv_has_new_row AND alike.dv_row_count < a.dv_row_count
    )
{%- endmacro %}


{# When a driver's relationships end although its absence does not end them: as soon as it has any other. `before` has
   those that the vault held open, some of which may have lost their rows long ago. #}
{% macro replacements(t, before) -%}
{% set link = t.satellite.hashkey | q %}
WITH dv_driver_moments AS (
        {{ moments(t.group) | indent(4) }}
    )
    SELECT {{ list.columns(t.moment_key, "g") }}, n.dv_applied_timestamp, n.dv_delivery_id
    FROM dv_gone g
    JOIN dv_driver_moments m ON {{ list.same(t.group + ("dv_applied_timestamp",), "m", "g") }}
    JOIN dv_driver_moments n ON {{ list.same(t.group, "n", "g") }}
        AND n.dv_applied_timestamp = CASE WHEN m.dv_row_count > 0 THEN m.dv_applied_timestamp ELSE m.dv_next END
    UNION ALL
    SELECT {{ list.columns(t.moment_key, "b") }}, n.dv_applied_timestamp, n.dv_delivery_id
    FROM {{ before }} b
    JOIN (
        SELECT m.*, ROW_NUMBER() OVER (PARTITION BY {{ list.columns(t.group) }} ORDER BY dv_applied_timestamp) AS dv_rank
        FROM dv_driver_moments m WHERE dv_row_count > 0
    ) n ON {{ list.same(t.group, "n", "b") }} AND n.dv_rank = 1
    LEFT JOIN (SELECT DISTINCT {{ link }} FROM dv_versions WHERE dv_applied_timestamp < (SELECT since FROM dv_bounds)) v ON v.{{ link }} = b.{{ link }}
    WHERE v.{{ link }} IS NULL
{%- endmacro %}
