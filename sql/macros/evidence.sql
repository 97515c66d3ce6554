{# What was delivered (dv_rows), what was trapped (dv_traps) and what the vault holds (dv_stored), for one satellite.
   `dv_claim` says which rows of one key and timestamp were told together: a later claim corrects an earlier one. #}
{% import "macros/deltas.sql" as deltas with context %}
{% import "macros/feed_states.sql" as feed_states with context %}
{% import "macros/lists.sql" as list with context %}
{% import "macros/lookups.sql" as lookups with context %}
{% import "macros/scope.sql" as scope with context %}

{% macro context(t) -%}
{{ scope.deliveries(t.unit_id, t.source, t.is_audit) }},
{{ scope.bounds(t.source, t.recalled_from is not none, t.stretch) }},
{% if t.source.rule %}
dv_rows AS ({{ staged(t) }}),
{% elif t.source.is_change_feed %}
{{ feed_states.rows(t, staged) }},
{% elif t.source.is_full %}
{{ snapshot_rows(t) }},
{% else %}
{{ deltas.rows(t, staged, in_bounds(t, "s")) }},
{% endif %}
{{ stored(t) }}
{%- endmacro %}


{# How secondary staging starts. For a stretch it is part of the loader's statement, which has the context already. #}
{% macro opening(t) -%}
WITH{{ " " ~ context(t) ~ "," if not t.stretch }}
{%- endmacro %}


{% macro staged(t, rows=none) -%}
SELECT {{ list.columns(t.staged_columns, "s") }},
        s.dv_applied_timestamp, s.dv_delivery_id, s.dv_origin_id, s.dv_row_number, s.dv_recordsource,
        {{ t.claim("s.dv_origin_id") }} AS dv_claim
{% set view = rows or (t.stream or names.staged(t.flow, t.satellite.feed)) | rel %}
    FROM {{ "(SELECT * FROM %s k WHERE %s IS NOT NULL)" % (view, t.satellite.feed.staged_hashkey | q) if recipe.has_keyless_rows else view }} s
{%- endmacro %}


{% macro in_bounds(t, alias) -%}
{{ alias }}.dv_applied_timestamp >= (SELECT since FROM dv_bounds)
{%- if t.recalled_from %}

        AND ({{ alias }}.dv_delivery_id > (SELECT last_before_gap FROM dv_bounds) OR {{ alias }}.dv_applied_timestamp > (SELECT gap FROM dv_bounds))
{%- endif %}
{%- endmacro %}


{% macro snapshot_rows(t) -%}
{% if t.follows_changed_keys %}
dv_touched AS (
    {{ changed_keys(t) }}
),
{% endif %}
dv_rows AS (
    {{ staged(t) }}
{% if t.source.replaces_snapshots %}
    JOIN dv_snapshots n ON n.dv_applied_timestamp = s.dv_applied_timestamp AND n.dv_origin_id = s.dv_origin_id
{% endif %}
    WHERE s.dv_delivery_id IN (SELECT delivery_id FROM dv_telling) AND {{ in_bounds(t, "s") }}{{ scope.in_range(t.id_range, "s.dv_delivery_id") }}
{% if t.stretch %}
        {{ scope.in_deliveries(t.stretch, "s.dv_delivery_id") }}{{ scope.before_end(t.stretch, "s.dv_applied_timestamp") }}
{% endif %}
{% if t.follows_changed_keys %}
        AND EXISTS (SELECT 1 FROM dv_touched k WHERE {{ list.same(t.group, "k", "s") }})
{% endif %}
)
{%- endmacro %}


{# The keys whose state at the start of the stretch is no longer what it was before this load, as `t.group`. #}
{% macro changed_keys(t) -%}
{% set satellite = t.satellite %}
{% set hashkey, key = satellite.hashkey | q, list.columns(satellite.key) %}
{% set rows %}
{{ t.target | rel }} WHERE dv_applied_timestamp < {{ t.stretch.since | lit }}
        AND {{ hashkey }} IN (SELECT {{ hashkey }} FROM {{ t.target | rel }} WHERE dv_sid > {{ t.last_sid }})
{%- endset %}
{% if satellite.drivers %}
SELECT DISTINCT {% for driver in satellite.drivers %}l.{{ driver.link_column | q }} AS {{ driver.staged_hashkey | q }}{{ ", " if not loop.last }}{% endfor %}
{% else %}
SELECT DISTINCT n.{{ hashkey }} AS {{ list.columns(t.group) }}
{%- endif %}

    FROM ({{ d.newest(key, "dv_hashdiff", rows) }}) n
    LEFT JOIN ({{ d.newest(key, "dv_hashdiff", rows ~ " AND dv_sid <= " ~ t.last_sid) }}) o ON {{ list.same(satellite.key, "o", "n") }}
{% if satellite.drivers %}
    JOIN {{ t.parent | rel }} l ON l.{{ hashkey }} = n.{{ hashkey }}
{% endif %}
    WHERE n.dv_hashdiff <> COALESCE(o.dv_hashdiff, {{ recipe.zero }})
{%- endmacro %}


{# Open rejects. One without a readable timestamp counts at every timestamp of its delivery. In an appended table it counts
   at none, since its delivery is only whatever one run happened to read. #}
{% macro traps(t) -%}
dv_open_rejects AS (
    SELECT {{ list.columns(t.group, "r") }}, r.dv_applied_timestamp, r.dv_origin_id
    FROM {{ names.trapped_keys(t.flow) | rel }} r
    WHERE r.dv_delivery_id IN (SELECT delivery_id FROM dv_live){{ scope.in_deliveries(t.stretch, "r.dv_delivery_id") }}{{ scope.in_range(t.id_range, "r.dv_delivery_id") }}
        AND NOT EXISTS (
            SELECT 1 FROM {{ ledger.settlements }} e JOIN dv_known k ON k.delivery_id = e.delivery_id
            WHERE e.source = {{ t.source.name | lit }} AND e.reject_id = r.dv_reject_id
{% if t.source.is_overwritten %}
                {# A later read that has the bad row again still tells nothing of its key. #}
                AND (k.kind = 'dismissal' OR r.dv_origin_id <= k.origin_id)
{% endif %}
        )
),
dv_traps AS (
    SELECT {{ list.columns(t.group, "r") }}, COALESCE(r.dv_applied_timestamp, o.dv_applied_timestamp) AS dv_applied_timestamp,
        {{ t.claim("r.dv_origin_id") }} AS dv_claim
    FROM dv_open_rejects r
    LEFT JOIN (
        SELECT DISTINCT dv_origin_id, dv_applied_timestamp FROM {{ names.staging(t.flow) | rel }}
        WHERE dv_delivery_id IN (
            SELECT delivery_id FROM dv_live
            WHERE origin_id IN (SELECT dv_origin_id FROM dv_open_rejects WHERE dv_applied_timestamp IS NULL)
        ){{ scope.in_deliveries(t.stretch, "dv_delivery_id") }}{{ scope.in_range(t.id_range) }}
    ) o ON o.dv_origin_id = r.dv_origin_id AND r.dv_applied_timestamp IS NULL{{ " AND r.dv_origin_id < %d" % t.pooled_from if t.pooled_from else "" }}
)
{%- endmacro %}


{# Each key's state just before `since`, and the row in force at each applied timestamp from then on. #}
{% macro stored(t) -%}
{% set satellite = t.satellite %}
dv_stored AS (
    SELECT * FROM (
        SELECT {{ list.columns(satellite.key + t.stored_columns, "v") }}, v.dv_applied_timestamp, v.dv_hashdiff, v.dv_is_void,
            v.dv_delivery_id, v.dv_load_timestamp, v.dv_applied_timestamp < b.since AS dv_is_baseline,
            ROW_NUMBER() OVER (
                PARTITION BY {{ list.columns(satellite.key, "v") }}, CASE WHEN v.dv_applied_timestamp >= b.since THEN v.dv_applied_timestamp END
                ORDER BY v.dv_applied_timestamp DESC, v.dv_load_timestamp DESC
            ) AS dv_rank
        FROM {{ t.target | rel }} v
        CROSS JOIN dv_bounds b
        WHERE v.dv_sid > 0 AND b.since IS NOT NULL{{ scope.before_end(t.stretch, "v.dv_applied_timestamp") }}
{% if t.follows_changed_keys or not t.source.is_full %}
            AND {{ lookups.is_touched(t, "v." ~ satellite.hashkey | q) }}
{% elif t.stretch and t.secondary %}
            AND v.{{ satellite.hashkey | q }} IN (
                {{ keys_at_stake(t) | indent(12) }}
            )
{% endif %}
    ) ranked
    WHERE dv_rank = 1
)
{%- endmacro %}


{# The keys whose stored state can matter in a stretch. Those that ended long ago pile up, and are not worth sorting.
   A satellite that only tracks deliveries stores each observation, whatever came before it. #}
{% macro keys_at_stake(t) -%}
{% set kind, hashkey = t.satellite.kind, t.satellite.hashkey | q %}
SELECT {{ hashkey }} FROM {{ t.target | rel }}
    WHERE dv_applied_timestamp >= (SELECT since FROM dv_bounds){{ scope.before_end(t.stretch, "dv_applied_timestamp") }}
{% if not kind.keeps_every_observation %}
    UNION ALL
    SELECT {{ t.satellite.feed.staged_hashkey | q }} FROM dv_rows
    UNION ALL
    SELECT {{ hashkey }} FROM {{ t.target | rel }} WHERE dv_applied_timestamp < (SELECT since FROM dv_bounds)
    GROUP BY {{ hashkey }}
    HAVING MAX(CASE WHEN {{ t.can_end }} THEN dv_applied_timestamp END) = MAX(dv_applied_timestamp)
{% endif %}
{%- endmacro %}
