INSERT INTO {{ names.seen_rows(flow) | rel }} (dv_fingerprint, dv_copies, dv_arrival_id)
SELECT dv_fingerprint, SUM(dv_change), {{ arrival_id }} FROM {{ raw }} WHERE dv_change <> 0 GROUP BY dv_fingerprint
