{# Gives a reject to each accepted row that the new rows contradict, or that they are contradicted by. Its id ends in the
   delivery that brought this about, since a row can be released, and then trapped again. #}
{% import "macros/joint.sql" as joint with context %}
{% import "macros/lists.sql" as list with context %}
INSERT INTO {{ names.rejected_rows(pool.model) | rel }} (
    dv_reject_id, error_code, error_reason, dv_applied_timestamp, dv_delivery_id, dv_origin_id, dv_row_number,
    {{ list.columns(pool.model.source.columns) }}
)
SELECT {{ joint.row_key("r") }} || 'c' || {{ d.cast(delivery_id, TEXT) }}, {{ conflict.code | lit }}, {{ conflict.reason | lit }},
    r.dv_applied_timestamp, r.dv_delivery_id, r.dv_origin_id, r.dv_row_number
{%- for column in pool.model.source.columns %},
    {{ pool.as_delivered("r", column) }}
{%- endfor %}

FROM (
{{ joint.contradicted(pool, conflict, true) }}
) r
LEFT JOIN {{ names.open_rejects(pool.model) | rel }} e ON e.dv_delivery_id = r.dv_delivery_id AND e.dv_row_number = r.dv_row_number
WHERE NOT r.dv_is_trapped AND e.dv_reject_id IS NULL
