{# Which deliveries a load takes into account, read from the ledger.

   A loader first claims its deliveries in `consumed`, under a load number that `loads` does not have yet. Only its own
   transaction sees that claim. Anyone else who reads a staging or delta view sees every unconsumed delivery as new.
   An audit takes all consumed deliveries as new, and no others: it must find nothing to insert. #}
{% macro deliveries(unit_id, source, is_audit=false) -%}
dv_consumed AS (
    SELECT c.delivery_id, {{ "TRUE" if is_audit else "c.load_number > l.load_number" }} AS is_claimed
    FROM {{ ledger.consumed }} c
    CROSS JOIN (
        SELECT COALESCE(MAX(load_number), 0) AS load_number FROM {{ ledger.loads }} WHERE unit_id = {{ unit_id | lit }}
    ) l
    WHERE c.unit_id = {{ unit_id | lit }}
),
dv_known AS (
    SELECT d.delivery_id, d.origin_id, d.kind, d.applied_from, d.applied_to, COALESCE(c.is_claimed, TRUE) AS is_new
    FROM {{ ledger.deliveries }} d
    LEFT JOIN dv_consumed c ON c.delivery_id = d.delivery_id
    CROSS JOIN (SELECT COUNT(*) AS claims FROM dv_consumed WHERE is_claimed) n
    WHERE d.source = {{ source.name | lit }} AND (c.delivery_id IS NOT NULL{{ " OR n.claims = 0" if not is_audit }})
),
dv_standing AS (
    SELECT * FROM dv_known WHERE origin_id NOT IN (SELECT origin_id FROM dv_known WHERE kind = 'retraction')
)
{%- endmacro %}


{# `since` is the earliest applied time that the new deliveries can change. The vault is trusted before it, and is
   compared with the evidence from it on. Landing rows up to `gap` are gone, so only a satellite that can recall them
   may look there. A load that goes stretch by stretch narrows all this to one `stretch`. #}
{% macro bounds(source, recalls, stretch=none) -%}
dv_bounds AS (
    SELECT
{% if stretch and stretch.since %}
        {{ stretch.since | lit }} AS since,
{% elif recalls %}
        n.applied_from AS since,
{% else %}
        CASE WHEN g.applied_to >= n.applied_from THEN {{ d.add_microseconds("g.applied_to", "1") }} ELSE n.applied_from END AS since,
{% endif %}
        g.applied_to AS gap,
        COALESCE(g.last_delivery_id, 0) AS last_before_gap
    FROM (SELECT MIN(applied_from) AS applied_from FROM dv_known WHERE is_new) n
    CROSS JOIN (
        SELECT MAX(applied_to) AS applied_to, MAX(last_delivery_id) AS last_delivery_id
        FROM {{ ledger.gaps }} WHERE source = {{ source.name | lit }}
    ) g
),
dv_live AS (
    SELECT s.* FROM dv_standing s CROSS JOIN dv_bounds b WHERE s.applied_to >= b.since{{ in_deliveries(stretch, "s.delivery_id") }}
),
{# A replay stands in for the rows that landed before it under the same origin. #}
dv_telling AS (
    SELECT l.delivery_id FROM dv_live l
    LEFT JOIN dv_known r ON r.kind = 'replay' AND r.origin_id = l.origin_id AND r.delivery_id > l.delivery_id
    WHERE r.delivery_id IS NULL
)
{%- if source.is_full %},
dv_snapshots AS (
    SELECT dv_applied_timestamp, dv_delivery_id, dv_origin_id, {{ "0" if source.pools_deliveries else "dv_origin_id" }} AS dv_claim, is_complete
    FROM (
        SELECT s.applied_timestamp AS dv_applied_timestamp, s.delivery_id AS dv_delivery_id, l.origin_id AS dv_origin_id, s.is_complete,
            ROW_NUMBER() OVER (PARTITION BY s.applied_timestamp ORDER BY l.origin_id DESC, s.delivery_id DESC) AS dv_rank
        FROM {{ ledger.snapshots }} s
        JOIN dv_live l ON l.delivery_id = s.delivery_id
        CROSS JOIN dv_bounds b
        WHERE s.source = {{ source.name | lit }} AND s.applied_timestamp >= b.since{{ before_end(stretch, "s.applied_timestamp") }}
    ) ranked
    WHERE dv_rank = 1
)
{%- endif %}
{%- endmacro %}


{# A further condition, if the load knows its `DeliveryRange`. It changes no result. #}
{% macro in_range(id_range, delivery_id="dv_delivery_id") -%}
{% if id_range %} AND {{ delivery_id }} BETWEEN {{ id_range.first }} AND {{ id_range.last }}{% endif %}
{%- endmacro %}

{# The same where any earlier delivery may count, as in a change feed. #}
{% macro up_to_last(id_range, delivery_id="dv_delivery_id") -%}
{% if id_range %} AND {{ delivery_id }} <= {{ id_range.last }}{% endif %}
{%- endmacro %}


{# Further conditions, if there is a stretch. Only literals let an engine skip the rest of a table. #}
{% macro in_deliveries(stretch, delivery_id) -%}
{% if stretch %} AND {{ delivery_id }} IN ({{ stretch.delivery_ids | join(", ") or "NULL" }}){% endif %}
{%- endmacro %}

{% macro before_end(stretch, applied) -%}
{% if stretch and stretch.before %} AND {{ applied }} < {{ stretch.before | lit }}{% endif %}
{%- endmacro %}


{# A reject does not show the keys in an array, or an empty key. If its row may have been loaded before it was trapped,
   all keys count as touched. #}
{% macro hidden_keys(t) -%}
{% set satellite = t.satellite %}
{% if t.source.revisits_rows and (satellite.allow_null_key or (satellite.feed.unravelled and not satellite.drivers)) %}
UNION
{% if satellite.drivers %}
    SELECT {% for driver in satellite.drivers %}{{ driver.link_column | q }}{{ ", " if not loop.last }}{% endfor %} FROM {{ t.parent | rel }} WHERE TRUE
{% else %}
    SELECT {{ satellite.hashkey | q }} FROM {{ t.target | rel }} WHERE dv_sid > 0
{% endif %}
        AND EXISTS (
            SELECT 1 FROM {{ names.trapped_keys(t.flow) | rel }}
            WHERE dv_delivery_id IN (SELECT delivery_id FROM dv_live WHERE NOT is_new){{ in_range(t.id_range) }}
                AND ({% for name in t.group %}{{ name | q }} IS NULL{{ " OR " if not loop.last }}{% endfor %})
        )
{% endif %}
{%- endmacro %}
