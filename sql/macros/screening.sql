{% import "macros/lists.sql" as list with context %}

{# The raw rows in their declared types. dv_given_<n> tells a value that is not of its type from an empty one, and
   dv_flaw_<n> says why a reader could not give it.
   A filtered row has no applied timestamp, and is left out unless `with_filtered` is set. #}
{% macro typed(intake, with_filtered=false) -%}
{% set source, computed = intake.source, intake.computed %}
(
    SELECT v.*, {{ "CASE WHEN NOT dv_is_filtered THEN %s END" % intake.applied if source.where else intake.applied }} AS dv_applied_timestamp
{% for name, value in computed | reverse %}
    FROM (SELECT v.*, {{ value }} AS {{ name | q }}
{% endfor %}
    FROM (
        SELECT dv_row_number, dv_unmapped, dv_surplus{% for name in intake.carried %}, {{ name }}{% endfor %}
{%- if with_filtered and intake.zoned_timestamps %}, {{ intake.zoned_timestamps }} AS dv_zoned{% endif %}
{%- for column in source.columns %}{% if not column.expression %}{% set given = intake.extracted.get(column) or intake.given(column) %},
            {{ intake.value(column, given) }} AS {{ column | q }}
{%- if column.name in intake.unreadable %},
            {{ intake.flaw(column) }} AS dv_flaw_{{ loop.index0 }}
{%- endif %}
{%- if intake.is_parsed(column) %},
            {{ d.trim(given) }} <> '' AS dv_given_{{ loop.index0 }}
{%- if column.unchanged_marker %},
            {{ intake.holds_marker(column, given) }} AS dv_marked_{{ loop.index0 }}
{%- endif %}
{%- endif %}
{%- endif %}{% endfor %}

{% if intake.extracted %}
        FROM (
            SELECT dv_raw_row.*{% for column, name in intake.extracted.items() %}, {{ intake.given(column) }} AS {{ name }}{% endfor %}

            FROM {{ intake.raw }} dv_raw_row
        ) dv_raw_row
{% else %}
        FROM {{ intake.raw }} dv_raw_row
{% endif %}
        WHERE {{ intake.condition }}
    ) v{{ ") v" * computed | length }}{{ " WHERE NOT dv_is_filtered" if source.where and not with_filtered }}
)
{%- endmacro %}


{# The rows of one delivery that disagree about one key at one timestamp. Only repeated keys are compared. #}
{% macro conflicting(rows, conflict, source) -%}
{% set claim = "dv_origin_id, dv_key, dv_applied_timestamp" ~ (", " ~ list.columns(source.order_by) if source.order_by else "") %}
SELECT dv_origin_id, dv_row_number
FROM (
    SELECT dv_origin_id, dv_row_number,
        MIN(dv_state) OVER (PARTITION BY {{ claim }}) <> MAX(dv_state) OVER (PARTITION BY {{ claim }}) AS dv_disagrees
    FROM (
        SELECT k.*, {{ conflict.state }} AS dv_state
        FROM (SELECT r.*, {{ conflict.key }} AS dv_key FROM {{ rows }} r) k
        WHERE dv_key IN (
            SELECT dv_key FROM (SELECT r.*, {{ conflict.key }} AS dv_key FROM {{ rows }} r) k
            GROUP BY dv_origin_id, dv_key, dv_applied_timestamp
            HAVING COUNT(*) > 1
        )
    ) repeated
) compared
WHERE dv_disagrees
{%- endmacro %}


{% macro verdicts(intake) -%}
(SELECT dv_row_number, MIN(dv_verdict) AS dv_verdict FROM {{ intake.verdicts }} GROUP BY dv_row_number)
{%- endmacro %}


{# The landing rows that stand for one delivery: its own and its amendments', or those of its last replay. #}
{% macro accepted_of(source, origin_id) -%}
dv_origin_id = {{ origin_id }} AND NOT dv_is_trapped AND dv_delivery_id >= (
        SELECT COALESCE(MAX(delivery_id), 0) FROM {{ ledger.deliveries }}
        WHERE source = {{ source.name | lit }} AND origin_id = {{ origin_id }} AND kind = 'replay'
    )
{%- endmacro %}
