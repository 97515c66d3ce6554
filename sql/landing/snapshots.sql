{# Each distinct applied timestamp of a full delivery is a snapshot, even if all of its rows were trapped. #}
INSERT INTO {{ ledger.snapshots }} (source, delivery_id, applied_timestamp, is_complete)
{% if not intake.source.applied_column %}
SELECT source, delivery_id, applied_to, TRUE FROM {{ ledger.deliveries }}
WHERE source = {{ intake.source.name | lit }} AND delivery_id = {{ delivery_id }} AND applied_to IS NOT NULL
{% else %}
SELECT DISTINCT {{ intake.source.name | lit }}, dv_delivery_id, dv_applied_timestamp, TRUE
FROM {{ names.landing(intake.flow) | rel }}
WHERE dv_delivery_id = {{ delivery_id }} AND dv_applied_timestamp IS NOT NULL
{% endif %}
