{# Closes the load's claim. #}
INSERT INTO {{ ledger.loads }} (
    unit_id, load_number, target, load_id, run_id, load_timestamp, finished_at, deliveries, rows_read, rows_inserted, query_id,
    started_at
)
SELECT {{ unit.id | lit }}, {{ load_number }}, {{ unit.target | lit }}, {{ stamp.load_id }}, {{ stamp.run_id }},
    {{ stamp.load_timestamp }}, {{ now }}, COUNT(*), SUM(d.rows_accepted), {{ inserted }}, {{ query_id | lit }},
    {{ started_at }}
FROM {{ ledger.consumed }} c
JOIN {{ ledger.deliveries }} d ON d.source = {{ unit.source | lit }} AND d.delivery_id = c.delivery_id
WHERE c.unit_id = {{ unit.id | lit }} AND c.load_number = {{ load_number }}{{ " AND " ~ only_if if only_if }}
HAVING COUNT(*) > 0
