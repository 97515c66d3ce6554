{# Takes the deliveries that this load will consume. The claim commits with the load's rows, or not at all. #}
INSERT INTO {{ ledger.consumed }} (unit_id, delivery_id, load_number)
SELECT {{ unit.id | lit }}, d.delivery_id, {{ load_number }}
FROM {{ ledger.deliveries }} d
WHERE d.source = {{ unit.source | lit }}
    AND NOT EXISTS (
        SELECT 1 FROM {{ ledger.consumed }} c WHERE c.unit_id = {{ unit.id | lit }} AND c.delivery_id = d.delivery_id
    )
{% if follows %}
    AND d.delivery_id IN (SELECT delivery_id FROM {{ ledger.consumed }} WHERE unit_id = {{ follows | lit }})
{% endif %}
{% if window %}
    AND d.origin_id IN (
        SELECT origin_id FROM {{ ledger.deliveries }}
        WHERE source = {{ unit.source | lit }} AND applied_from >= {{ window.start | lit }} AND applied_from < {{ window.end | lit }}
        UNION ALL
        SELECT dv_origin_id FROM {{ names.landing(unit.flow) | rel }}
        WHERE dv_applied_timestamp >= {{ window.start | lit }} AND dv_applied_timestamp < {{ window.end | lit }}
    )
{% endif %}
