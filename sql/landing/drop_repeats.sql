{# A staged row's fingerprint has its file's name and time and its line in it, so a second copy is a second load. #}
DELETE FROM {{ raw }} WHERE dv_row_number IN (
    SELECT r.dv_row_number
    FROM (
        SELECT dv_row_number, dv_fingerprint, ROW_NUMBER() OVER (PARTITION BY dv_fingerprint ORDER BY dv_row_number) AS dv_copy
        FROM {{ raw }} WHERE dv_change = 1 AND dv_file IS NOT NULL
    ) r
    LEFT JOIN (
        SELECT dv_fingerprint FROM {{ names.seen_rows(flow) | rel }}
        WHERE dv_fingerprint IN (SELECT dv_fingerprint FROM {{ raw }})
        GROUP BY dv_fingerprint HAVING SUM(dv_copies) > 0
    ) s ON s.dv_fingerprint = r.dv_fingerprint
    WHERE r.dv_copy > 1 OR s.dv_fingerprint IS NOT NULL
)
