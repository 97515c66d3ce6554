{# The steps of `fill_unchanged`. A value that was filled in before a gap in landing counts as stated. #}
{% import "macros/changes.sql" as feed with context %}
{% import "macros/joint.sql" as joint with context %}
{% import "macros/lists.sql" as list with context %}
{% set flow, source = pool.model, pool.model.source %}
{% set marked, code = source.marked_columns, "'E_UNKNOWN_VALUE'" %}
{% set landing, rejects = names.landing(flow) | rel, names.rejected_rows(flow) | rel %}
{% set events = feed.events(flow, ["dv_unchanged"] + marked) %}
{% set resolved %}
(
    SELECT * FROM (
        SELECT dv_delivery_id, dv_row_number, dv_row_kind, dv_unchanged
{%- for column in marked %},
            FIRST_VALUE({{ column | q }}) OVER (PARTITION BY dv_row_key, dv_run_{{ loop.index }} ORDER BY dv_place) AS {{ column | q }},
            FIRST_VALUE(dv_states_{{ loop.index }}) OVER (PARTITION BY dv_row_key, dv_run_{{ loop.index }} ORDER BY dv_place) AS dv_knows_{{ loop.index }}
{%- endfor %}

        FROM (
            {# A run begins where the value is stated, or where a deletion makes it unknown. #}
            SELECT p.*
{%- for column in marked %},
                COUNT(CASE WHEN dv_states_{{ loop.index }} OR dv_row_kind IS NOT NULL THEN 1 END) OVER (
                    PARTITION BY dv_row_key ORDER BY dv_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
                ) AS dv_run_{{ loop.index }}
{%- endfor %}

            FROM (
                SELECT e.*, ROW_NUMBER() OVER (PARTITION BY dv_row_key ORDER BY {{ feed.order(source) }}) AS dv_place
{%- for column in marked %},
                    dv_row_kind IS NULL AND (NOT COALESCE({{ changes.is_unchanged(d, column) }}, FALSE){{ " OR (NOT dv_is_trapped AND dv_applied_timestamp <= %s)" % (gap | lit) if gap }}) AS dv_states_{{ loop.index }}
{%- endfor %}

                FROM ({{ events }}) e
                WHERE dv_row_key IN (SELECT dv_row_key FROM ({{ events }}) e WHERE {{ pool.trigger }})
                    AND dv_delivery_id IN (SELECT delivery_id FROM ({{ joint.deliveries(source, "TRUE") }}) p)
                    AND (dv_row_kind IS NOT NULL OR dv_is_trapped OR dv_delivery_id IN (SELECT delivery_id FROM ({{ joint.deliveries(source, "TRUE") }}) p WHERE NOT is_replayed))
                    AND (NOT dv_is_trapped OR {{ joint.row_key() }} IN (SELECT {{ joint.row_key() }} FROM {{ rejects }} WHERE error_code = {{ code }}))
            ) p
        ) runs
    ) filled
    WHERE dv_row_kind IS NULL AND dv_unchanged <> ''
)
{%- endset %}
{% set is_known %}({% for column in marked %}f.dv_knows_{{ loop.index }}{{ " AND " if not loop.last }}{% endfor %}){% endset %}
{% set same_row = ("dv_delivery_id", "dv_row_number") %}
{% if step == "values" %}
SELECT f.dv_delivery_id, f.dv_row_number
{%- for column in marked %}, CASE WHEN f.dv_knows_{{ loop.index }} THEN f.{{ column | q }} END AS {{ column | q }}{% endfor %}

FROM {{ resolved }} f JOIN {{ landing }} l ON {{ list.same(same_row, "l", "f") }}
WHERE {% for column in marked %}(l.{{ column | q }} IS DISTINCT FROM CASE WHEN f.dv_knows_{{ loop.index }} THEN f.{{ column | q }} END){{ " OR " if not loop.last }}{% endfor %}
{% elif step == "trap" %}
INSERT INTO {{ rejects }} (
    dv_reject_id, error_code, error_reason, dv_applied_timestamp, dv_delivery_id, dv_origin_id, dv_row_number, {{ list.columns(source.columns) }}
)
SELECT {{ joint.row_key("r") }} || 'u{{ delivery_id }}', {{ code }}, 'The row says that a value is unchanged, and no earlier row of its key has it',
    r.dv_applied_timestamp, r.dv_delivery_id, r.dv_origin_id, r.dv_row_number
{%- for column in source.columns %},
    {{ pool.as_delivered("r", column) }}
{%- endfor %}

FROM (
    SELECT l.* FROM {{ landing }} l JOIN {{ resolved }} f ON {{ list.same(same_row, "l", "f") }}
    LEFT JOIN {{ names.open_rejects(flow) | rel }} e ON {{ list.same(same_row, "e", "l") }}
    WHERE NOT {{ is_known }} AND NOT l.dv_is_trapped AND e.dv_reject_id IS NULL
) r
{% else %}
SELECT e.dv_reject_id, e.dv_origin_id
FROM {{ names.open_rejects(flow) | rel }} e JOIN {{ resolved }} f ON {{ list.same(same_row, "e", "f") }}
WHERE e.error_code = {{ code }} AND {{ is_known }}
{% for conflict in pool.conflicts if source.arrives_in_pieces %}
    AND {{ joint.row_key("e") }} NOT IN (SELECT {{ joint.row_key() }} FROM ({{ joint.contradicted(pool.of_unknown_values, conflict, true) }}) c)
{% endfor %}
{% endif %}
