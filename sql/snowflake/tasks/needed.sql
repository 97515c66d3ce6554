{# The deliveries that meet `among`, and whose rows must be in landing since no retraction or gap says otherwise. #}
{% set of_source = "source = " ~ flow.source.name | lit %}
SELECT d.delivery_id, d.rows_read
FROM {{ ledger.deliveries }} d
CROSS JOIN (
    SELECT MAX(applied_to) AS applied_to, COALESCE(MAX(last_delivery_id), 0) AS last_delivery_id FROM {{ ledger.gaps }} WHERE {{ of_source }}
) g
WHERE d.{{ of_source }} AND d.rows_read > 0 AND d.applied_to IS NOT NULL
    AND (d.delivery_id > g.last_delivery_id OR d.applied_to > g.applied_to)
    AND d.origin_id NOT IN (SELECT origin_id FROM {{ ledger.deliveries }} WHERE {{ of_source }} AND kind = 'retraction')
    AND {{ among }}
