{% set source = flow.source.name | lit %}
SELECT COUNT(*)
FROM (SELECT * FROM {{ ledger.deliveries }} WHERE source = {{ source }}) d
FULL JOIN (
    SELECT dv_delivery_id, COUNT(CASE WHEN NOT dv_is_trapped THEN 1 END) AS accepted, COUNT(*) AS landed
    FROM {{ names.landing(flow) | rel }} GROUP BY dv_delivery_id
) l ON l.dv_delivery_id = d.delivery_id
LEFT JOIN (
    SELECT dv_delivery_id, COUNT(*) AS trapped FROM {{ names.rejected_rows(flow) | rel }}
    WHERE dv_reject_id IN (SELECT dv_reject_id FROM {{ names.reject_history(flow) | rel }} WHERE dv_outcome <> 'released')
    GROUP BY dv_delivery_id
) r ON r.dv_delivery_id = d.delivery_id
LEFT JOIN {{ ledger.deliveries }} x ON x.source = {{ source }} AND x.origin_id = d.origin_id AND x.kind = 'retraction'
CROSS JOIN (
    SELECT MAX(applied_to) AS applied_to, MAX(last_delivery_id) AS last_delivery_id FROM {{ ledger.gaps }} WHERE source = {{ source }}
) g
WHERE d.delivery_id IS NULL OR d.rows_read {{ "<" if flow.source.where else "<>" }} d.rows_accepted + d.rows_trapped OR d.rows_trapped <> COALESCE(r.trapped, 0)
    OR (
        (d.rows_accepted <> COALESCE(l.accepted, 0){{ " OR d.rows_read <> COALESCE(l.landed, 0)" if flow.source.where }}) AND x.kind IS NULL
        AND NOT COALESCE(d.applied_to <= g.applied_to AND d.delivery_id <= g.last_delivery_id, FALSE)
    )
