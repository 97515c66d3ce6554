{# Each distinct applied timestamp of a full delivery is a snapshot, even if all of its rows were trapped. #}
INSERT INTO {{ ledger.snapshots }} (source, delivery_id, applied_timestamp, is_complete)
SELECT DISTINCT {{ intake.source.name | lit }}, dv_delivery_id, dv_applied_timestamp, TRUE
FROM {{ names.landing(intake.flow) | rel }}
WHERE dv_delivery_id = {{ delivery_id }} AND dv_applied_timestamp IS NOT NULL
