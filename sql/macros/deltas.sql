{# What a source of deltas gives one satellite. #}
{% import "macros/lists.sql" as list with context %}
{% import "macros/lookups.sql" as lookups with context %}
{% import "macros/scope.sql" as scope with context %}

{# Only the keys that the new deliveries touch pay for a look at older ones. In an appended table, a new row may have got
   an older one trapped, which touches the keys of that row too. #}
{% macro rows(t, staged, in_bounds) -%}
{% set load = t.lookup.load if t.lookup else none %}
dv_fresh AS (
    SELECT delivery_id FROM dv_known WHERE origin_id IN (SELECT origin_id FROM dv_known WHERE is_new)
),
dv_fresh_rows AS (
    {{ staged(t) }}
    WHERE s.dv_delivery_id IN ({{ load.fresh_ids | join(", ") if load else "SELECT delivery_id FROM dv_fresh" }}){{ scope.in_range(t.id_range, "s.dv_delivery_id") }}
),
dv_touched AS (
    SELECT {{ list.columns(t.group) }} FROM dv_fresh_rows
    UNION
    SELECT {{ list.columns(t.group) }} FROM {{ names.trapped_keys(t.flow) | rel }}
    WHERE dv_delivery_id IN (SELECT delivery_id FROM dv_fresh{{ " UNION SELECT delivery_id FROM dv_live" if t.source.is_appended }}){{ scope.in_range(t.id_range) }}
    {{ scope.hidden_keys(t) }}
),
{% set is_overlapped %}{% if load %}dv_delivery_id IN ({{ load.overlapped_ids | join(", ") }}) AND dv_applied_timestamp >= {{ load.since | lit }}{% endif %}{% endset %}
{% set code = t.lookup.group_code if load and load.overlapped_ids else none %}
{% if code %}
dv_touched_codes AS (
    SELECT {{ code }} AS dv_code FROM {{ names.landing(t.flow) | rel }} WHERE dv_delivery_id IN ({{ load.fresh_ids | join(", ") }})
    UNION ALL
    SELECT {{ code }} FROM {{ lookups.trapped(t) }}
),
{{ lookups.found(t, "dv_older", "%s AND %s IN (SELECT dv_code FROM dv_touched_codes)" % (is_overlapped, code)) }},
{% endif %}
dv_rows AS (
    SELECT s.* FROM dv_fresh_rows s
    WHERE s.dv_delivery_id IN (SELECT delivery_id FROM dv_telling) AND {{ in_bounds }}
{% if not load or load.overlapped_ids %}
    UNION ALL
    {{ staged(t, lookups.hashed(t, "dv_older") if code else none) }}
    WHERE s.dv_delivery_id IN (SELECT delivery_id FROM dv_telling EXCEPT SELECT delivery_id FROM dv_fresh){{ scope.in_range(t.id_range, "s.dv_delivery_id") }}
        AND {{ in_bounds }}{{ " AND " ~ is_overlapped if load and not code }}
        AND EXISTS (SELECT 1 FROM dv_touched k WHERE {{ list.same(t.group, "k", "s") }})
{% endif %}
)
{%- endmacro %}
