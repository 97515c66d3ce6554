{# The steps of `fill_unchanged`. A value that was filled in before a gap in landing counts as stated. #}
{% import "macros/changes.sql" as feed with context %}
{% import "macros/joint.sql" as joint with context %}
{% import "macros/lists.sql" as list with context %}
{% set flow, source = pool.model, pool.model.source %}
{% set marked, code = source.marked_columns, "'E_UNKNOWN_VALUE'" %}
{% set landing, rejects = names.landing(flow) | rel, names.rejected_rows(flow) | rel %}
{% set events = feed.events(flow, ["dv_unchanged"] + marked + source.previous_key | list) %}
{% set same_row = ("dv_delivery_id", "dv_row_number") %}
{% set resolved %}
(
    WITH {{ "RECURSIVE " if source.previous_key }}dv_runs AS (
        {# A run begins where the value is stated, where a deletion makes it unknown, or where a row gets its key. #}
        SELECT p.*
{%- for column in marked %},
            COUNT(CASE WHEN dv_states_{{ loop.index }} OR dv_row_kind IS NOT NULL OR dv_has_moved THEN 1 END) OVER (
                PARTITION BY dv_row_key ORDER BY dv_place ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
            ) AS dv_run_{{ loop.index }}
{%- endfor %}

        FROM (
            SELECT e.*, ROW_NUMBER() OVER (PARTITION BY dv_row_key ORDER BY {{ feed.order(source) }}) AS dv_place,
                {{ "%s <> dv_row_key" % changes.row_key(d, source.previous_key) if source.previous_key else "FALSE" }} AS dv_has_moved
{%- for column in marked %},
                dv_row_kind IS NULL AND (NOT COALESCE({{ changes.is_unchanged(d, column) }}, FALSE){{ " OR (NOT dv_is_trapped AND dv_applied_timestamp <= %s)" % (gap | lit) if gap }}) AS dv_states_{{ loop.index }}
{%- endfor %}

            FROM ({{ events }}) e
            JOIN ({{ joint.deliveries(source, "TRUE") }}) p ON p.delivery_id = e.dv_delivery_id
            LEFT JOIN (SELECT DISTINCT {{ joint.row_key() }} AS dv_waiting FROM {{ rejects }} WHERE error_code = {{ code }}) w
                ON w.dv_waiting = {{ joint.row_key("e") }}
            WHERE dv_row_key IN (
                    SELECT dv_row_key FROM ({{ events }}) e WHERE {{ pool.trigger }}
                    {# The rows that have come or gone may have got a row of another key trapped, or released. #}
                    UNION ALL
                    SELECT dv_row_key FROM ({{ events }}) e WHERE {{ joint.row_key() }} IN (
                        SELECT {{ joint.row_key() }} FROM {{ rejects }}
                        WHERE {{ pool.is_joint_reject }} AND dv_applied_timestamp IN (SELECT dv_applied_timestamp FROM {{ landing }} WHERE {{ pool.trigger }})
                    )
{% if source.previous_key %}
                    UNION ALL SELECT dv_old_key FROM {{ feed.key_changes(flow) }} k
                    UNION ALL SELECT dv_new_key FROM {{ feed.key_changes(flow) }} k
{% endif %}
                )
                AND CASE WHEN dv_is_trapped THEN w.dv_waiting IS NOT NULL ELSE dv_row_kind IS NOT NULL OR NOT p.is_replayed END
        ) p
    )
{%- for column in marked %}{% set run = "dv_run_%d" % loop.index %},
{% if source.previous_key %}
    {# A row that changes its key takes the value of the old key's last run, which may have come from a third key. #}
    dv_moves_{{ loop.index }} AS (
        SELECT n.dv_row_key, n.{{ run }} AS dv_run, o.dv_row_key AS dv_old_key, o.dv_old_run
        FROM dv_runs n
        JOIN (
            {# The same change may have been delivered twice. #}
            SELECT dv_delivery_id, dv_row_number, dv_row_key, MIN({{ run }}) OVER (
                PARTITION BY dv_row_key, dv_applied_timestamp{% for _ in source.order_by %}, dv_position_{{ loop.index }}{% endfor %}

            ) - 1 AS dv_old_run
            FROM dv_runs WHERE dv_row_kind IS NOT NULL
        ) o ON {{ list.same(same_row, "o", "n") }}
        WHERE n.dv_row_kind IS NULL AND NOT n.dv_states_{{ loop.index }}
    ),
{% endif %}
    dv_values_{{ loop.index }} (dv_row_key, dv_run, dv_value) AS (
        SELECT dv_row_key, {{ run }}, {{ column | q }} FROM dv_runs WHERE dv_states_{{ loop.index }}
{% if source.previous_key %}
        UNION ALL
        SELECT m.dv_row_key, m.dv_run, v.dv_value
        FROM dv_values_{{ loop.index }} v JOIN dv_moves_{{ loop.index }} m ON m.dv_old_key = v.dv_row_key AND m.dv_old_run = v.dv_run
{% endif %}
    )
{%- endfor %}

    SELECT r.dv_delivery_id, r.dv_row_number
{%- for column in marked %},
        v{{ loop.index }}.dv_value AS {{ column | q }}, v{{ loop.index }}.dv_run IS NOT NULL AS dv_knows_{{ loop.index }}
{%- endfor %}

    FROM dv_runs r
{% for column in marked %}
    LEFT JOIN dv_values_{{ loop.index }} v{{ loop.index }} ON v{{ loop.index }}.dv_row_key = r.dv_row_key AND v{{ loop.index }}.dv_run = r.dv_run_{{ loop.index }}
{% endfor %}
    WHERE dv_row_kind IS NULL AND dv_unchanged <> ''
)
{%- endset %}
{% set is_known %}({% for column in marked %}f.dv_knows_{{ loop.index }}{{ " AND " if not loop.last }}{% endfor %}){% endset %}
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
