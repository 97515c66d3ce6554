{# A change feed's landed rows, as events in the lives of the source's own rows. #}
{% import "macros/lists.sql" as list with context %}

{% macro event_columns(source, further, alias) -%}
{{ list.columns(["dv_applied_timestamp", "dv_delivery_id", "dv_origin_id", "dv_row_number", "dv_is_trapped"] + further | list, alias) }}
{%- for column in source.order_by %}, {{ changes.position(d, column) }} AS dv_position_{{ loop.index }}{% endfor %}
{%- endmacro %}


{# Every landed event, whether it counts or not. A change of key deletes the old key, and a truncation deletes each key.
   `rows` is a part of landing to take in place of the whole. #}
{% macro events(flow, further=(), rows=none) -%}
{% set source, landing = flow.source, rows or names.landing(flow) | rel %}
{% set key = changes.row_key(d, source.key) %}
SELECT {{ key }} AS dv_row_key, dv_row_kind, {{ event_columns(source, further, "l") }}
    FROM {{ landing }} l WHERE COALESCE(dv_row_kind, '') NOT IN ('filtered', 'truncation')
{% if source.previous_key %}
{% set previous = changes.row_key(d, source.previous_key) %}
    UNION ALL
    SELECT {{ previous }}, 'deletion', {{ event_columns(source, further, "l") }}
    FROM {{ landing }} l WHERE dv_row_kind IS NULL AND {{ previous }} <> {{ key }}
{% endif %}
{% if source.truncated_when %}
    UNION ALL
    SELECT k.dv_row_key, 'deletion', {{ event_columns(source, further, "l") }}
    FROM {{ landing }} l
    CROSS JOIN (SELECT DISTINCT {{ key }} AS dv_row_key FROM {{ landing }} WHERE dv_row_kind IS NULL) k
    WHERE dv_row_kind = 'truncation'
{% endif %}
{%- endmacro %}


{# The landed rows that changed their key. #}
{% macro key_changes(flow, rows=none) -%}
{% set old, new = changes.row_key(d, flow.source.previous_key), changes.row_key(d, flow.source.key) %}
(SELECT {{ old }} AS dv_old_key, {{ new }} AS dv_new_key, dv_applied_timestamp FROM {{ rows or names.landing(flow) | rel }} WHERE dv_row_kind IS NULL AND {{ old }} <> {{ new }})
{%- endmacro %}


{# The order of one key's events, the oldest first or, with DESC, last. At one position, a row follows a deletion. #}
{% macro order(source, direction="ASC") -%}
dv_applied_timestamp {{ direction }}
{%- for column in source.order_by %}, dv_position_{{ loop.index }} {{ direction }} NULLS {{ "FIRST" if direction == "ASC" else "LAST" }}{% endfor %}
{%- if not source.is_appended %}, dv_origin_id {{ direction }}{% endif %}
, CASE WHEN dv_row_kind IS NULL THEN 1 ELSE 0 END {{ direction }}, dv_delivery_id {{ direction }}, dv_row_number {{ direction }}
{%- endmacro %}


{# That the event `e` of an upserted table is no false alarm: an absence whose read had a trapped row that may be this very
   key's. Snowflake allows no such subquery under OR, and is surest of those that are correlated by equalities alone. #}
{% macro is_beyond_doubt(flow, events) -%}
NOT EXISTS (
                SELECT 1 FROM (
                    SELECT 'absence' AS dv_row_kind, k.dv_origin_id FROM {{ events }} k
                    JOIN {{ names.open_rejects(flow) | rel }} r ON r.dv_delivery_id = k.dv_delivery_id AND r.dv_row_number = k.dv_row_number
                    WHERE k.dv_row_key IS NULL
                ) x WHERE {{ list.same(("dv_row_kind", "dv_origin_id"), "x", "e") }}
            )
            AND NOT EXISTS (
                SELECT 1 FROM (
                    SELECT 'absence' AS dv_row_kind, k.dv_origin_id, k.dv_row_key FROM {{ events }} k
                    WHERE k.dv_delivery_id <> k.dv_origin_id AND k.dv_row_kind IS NULL
                ) x WHERE {{ list.same(("dv_row_kind", "dv_origin_id", "dv_row_key"), "x", "e") }}
            )
{%- endmacro %}


{% macro is_not_retracted(source) -%}
dv_origin_id NOT IN (SELECT origin_id FROM {{ ledger.deliveries }} WHERE source = {{ source.name | lit }} AND kind = 'retraction')
{%- endmacro %}


{# Each row that an upserted table ever had, with its key and the number of its copies that are still there. #}
{% macro seen(flow) -%}
(SELECT dv_fingerprint, MAX(dv_row_key) AS dv_row_key, SUM(dv_copies) AS dv_copies FROM {{ names.seen_rows(flow) | rel }} GROUP BY dv_fingerprint)
{%- endmacro %}


{# The time of a read, for a change that must follow the key's last event even if that was dated in the future. #}
{% macro after(last, read_at) -%}
GREATEST({{ read_at }}, {{ d.add_microseconds(last, "1") }})
{%- endmacro %}
