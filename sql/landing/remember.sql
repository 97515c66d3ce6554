INSERT INTO {{ names.seen_rows(flow) | rel }} (dv_fingerprint, dv_copies)
SELECT dv_fingerprint, SUM(dv_change) FROM {{ raw }} WHERE dv_change <> 0 GROUP BY dv_fingerprint
