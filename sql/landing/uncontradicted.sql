{# The ids of the open rejects that only the retracted rows `pool.trigger` contradicted. #}
{% import "macros/joint.sql" as joint with context %}
SELECT dv_reject_id, dv_origin_id FROM {{ names.open_rejects(pool.model) | rel }}
WHERE {{ pool.is_joint_reject }} AND error_code <> 'E_UNKNOWN_VALUE'
    AND dv_delivery_id IN (SELECT delivery_id FROM ({{ joint.deliveries(pool.model.source, pool.members) }}) p)
    AND dv_applied_timestamp IN (SELECT dv_applied_timestamp FROM {{ names.landing(pool.model) | rel }} WHERE {{ pool.trigger }})
{% for conflict in pool.conflicts %}
    AND {{ joint.row_key() }} NOT IN (SELECT {{ joint.row_key() }} FROM ({{ joint.contradicted(pool, conflict, false) }}) c)
{% endfor %}
