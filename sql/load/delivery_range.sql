{# For a script: one end of the `DeliveryRange` of a load that has made its claim. A run takes both from consumption.sql. #}
{% set deliveries = "%s WHERE source = %s" % (ledger.deliveries, unit.source | lit) %}
{% set consumed = "%s WHERE unit_id = %s" % (ledger.consumed, unit.id | lit) %}
{% set claimed = "%s AND delivery_id IN (SELECT delivery_id FROM %s AND load_number = %s)" % (deliveries, consumed, load_number) %}
{% if end == "first" %}
SELECT COALESCE(MIN(delivery_id), 0) FROM {{ deliveries }} AND origin_id IN (
    SELECT origin_id FROM {{ claimed }}
    UNION ALL
    SELECT origin_id FROM {{ deliveries }} AND applied_to >= (SELECT MIN(applied_from) FROM {{ claimed }})
)
{% else %}
SELECT COALESCE(MAX(delivery_id), 0) FROM {{ consumed }}
{% endif %}
