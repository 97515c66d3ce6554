{# Rows that are judged together although they landed apart: those of an appended table, or of the parts of a delivery. #}
{% import "macros/lists.sql" as list with context %}

{# The deliveries `d` that meet `condition` and are not retracted. A replay stands in for those with `is_replayed`. #}
{% macro deliveries(source, condition) -%}
SELECT d.delivery_id, d.applied_from, d.applied_to, d.delivery_id < COALESCE(r.delivery_id, 0) AS is_replayed
    FROM {{ ledger.deliveries }} d
    LEFT JOIN (
        SELECT origin_id, MAX(delivery_id) AS delivery_id FROM {{ ledger.deliveries }}
        WHERE source = {{ source.name | lit }} AND kind = 'replay' GROUP BY origin_id
    ) r ON r.origin_id = d.origin_id
    WHERE d.source = {{ source.name | lit }} AND {{ condition }}
        AND d.origin_id NOT IN (SELECT origin_id FROM {{ ledger.deliveries }} WHERE source = {{ source.name | lit }} AND kind = 'retraction')
{%- endmacro %}


{% macro row_key(alias=none) -%}
{% set prefix = alias ~ "." if alias else "" %}
'd' || {{ d.cast(prefix ~ "dv_delivery_id", TEXT) }} || 'r' || {{ d.cast(prefix ~ "dv_row_number", TEXT) }}
{%- endmacro %}


{# The landing rows of the deliveries `pool.members` that break `conflict`, at the times of the rows `pool.trigger`.
   A row has a say if it is accepted, or was trapped only because of other rows. #}
{% macro contradicted(pool, conflict, only_triggered_keys) -%}
{% set source = pool.model.source %}
{% set claim = "dv_key, dv_applied_timestamp" ~ (", " ~ list.columns(source.order_by) if source.order_by else "") %}
SELECT * FROM (
{% if only_triggered_keys %}
    {# An earlier row falls only to a new one, so that a conflict that was settled stays settled. #}
    {% set new_state = "CASE WHEN " ~ pool.trigger ~ " THEN dv_state END" %}
    SELECT k.*, CASE WHEN {{ pool.trigger }}
        THEN MIN(dv_state) OVER (PARTITION BY {{ claim }}) <> MAX(dv_state) OVER (PARTITION BY {{ claim }})
        ELSE dv_state <> MIN({{ new_state }}) OVER (PARTITION BY {{ claim }})
            OR dv_state <> MAX({{ new_state }}) OVER (PARTITION BY {{ claim }})
        END AS dv_disagrees
{% else %}
    SELECT k.*, MIN(dv_state) OVER (PARTITION BY {{ claim }}) <> MAX(dv_state) OVER (PARTITION BY {{ claim }}) AS dv_disagrees
{% endif %}
    FROM (
        SELECT v.*, {{ conflict.key }} AS dv_key, {{ row_key() if conflict.forbids_repeats else conflict.state }} AS dv_state
        FROM (
            SELECT l.* FROM {{ pool.keyed_landing }} l
            JOIN ({{ deliveries(source, pool.members) }}) p ON p.delivery_id = l.dv_delivery_id
            LEFT JOIN (
                SELECT DISTINCT dv_delivery_id, dv_row_number FROM {{ names.rejected_rows(pool.model) | rel }} WHERE {{ pool.is_joint_reject }}
            ) j ON j.dv_delivery_id = l.dv_delivery_id AND j.dv_row_number = l.dv_row_number
            WHERE p.applied_to >= (SELECT MIN(dv_applied_timestamp) FROM {{ pool.landing }} n WHERE {{ pool.trigger }})
                AND l.dv_applied_timestamp IN (SELECT dv_applied_timestamp FROM {{ pool.landing }} n WHERE {{ pool.trigger }})
                AND CASE WHEN l.dv_is_trapped THEN j.dv_row_number IS NOT NULL ELSE NOT p.is_replayed END
        ) v
    ) k
    WHERE dv_key {% if only_triggered_keys %}IN (SELECT {{ conflict.key }} FROM {{ pool.keyed_landing }} n WHERE {{ pool.trigger }}){% else %}IS NOT NULL{% endif %}

) compared
WHERE dv_disagrees
{%- endmacro %}
