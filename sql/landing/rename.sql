{# Moves what has been seen from the fingerprints under the columns' old names to those under the new ones. #}
{% set seen = names.seen_rows(flow) | rel %}
INSERT INTO {{ seen }} (dv_fingerprint, dv_copies, dv_arrival_id)
SELECT CASE WHEN m.dv_sign > 0 THEN r.dv_new ELSE r.dv_old END, m.dv_sign * LEAST(r.dv_copies, s.dv_copies), {{ arrival_id }}
FROM (
    SELECT dv_old, dv_new, COUNT(*) AS dv_copies
    FROM (SELECT {{ d.digest(old_text, "md5") }} AS dv_old, {{ d.digest(new_text, "md5") }} AS dv_new FROM {{ flow.source.table | rel }} t) f
    GROUP BY dv_old, dv_new
) r
JOIN (SELECT dv_fingerprint, SUM(dv_copies) AS dv_copies FROM {{ seen }} GROUP BY dv_fingerprint) s ON s.dv_fingerprint = r.dv_old
CROSS JOIN (SELECT 1 AS dv_sign UNION ALL SELECT -1) m
WHERE r.dv_old <> r.dv_new AND s.dv_copies > 0
