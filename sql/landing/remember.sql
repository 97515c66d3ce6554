{% set has_keys = flow.source.is_upserted %}
INSERT INTO {{ names.seen_rows(flow) | rel }} (dv_fingerprint, dv_copies, dv_arrival_id{{ ", dv_row_key" if has_keys }})
SELECT dv_fingerprint, SUM(dv_change), {{ arrival_id }}{{ ", MAX(dv_row_key)" if has_keys }} FROM {{ raw }} WHERE dv_change <> 0 GROUP BY dv_fingerprint
