{# Enters a delivery in the ledger. A row trapped as too late is not part of the time that it covers.
   The rows that are neither accepted nor trapped are the filtered ones. #}
{% set applied %}{% if intake.gap %}CASE WHEN dv_applied_timestamp > {{ intake.gap }} OR NOT dv_is_trapped THEN dv_applied_timestamp END{% else %}dv_applied_timestamp{% endif %}{% endset %}
INSERT INTO {{ ledger.deliveries }} (
    source, delivery_id, origin_id, kind, path, digest, applied_from, applied_to, rows_read, rows_accepted, rows_trapped,
    header, distinct_keys, load_id, run_id, user_id, landed_at, started_at, finished_at
)
SELECT {{ intake.source.name | lit }}, {{ delivery_id }}, {{ origin_id }}, {{ label.kind | lit }}, {{ label.path | lit }}, {{ label.digest | lit }},
    MIN({{ applied }}), MAX({{ applied }}),
    COUNT(*), COUNT(CASE WHEN NOT dv_is_trapped THEN 1 END), COUNT(CASE WHEN dv_is_trapped{{ " AND COALESCE(dv_row_kind, '') <> 'filtered'" if intake.source.where }} THEN 1 END),
    {{ label.header_json | lit }}, {{ distinct_keys | lit }}, {{ stamp.load_id }}, {{ stamp.run_id }}, {{ stamp.user_id }}, {{ stamp.load_timestamp }},
    {{ times.started_at }}, {{ times.finished_at }}
FROM {{ names.landing(intake.flow) | rel }}
WHERE dv_delivery_id = {{ delivery_id }}
HAVING COUNT(*) > 0
