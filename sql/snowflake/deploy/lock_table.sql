CREATE TABLE IF NOT EXISTS {{ lock | rel }} AS
SELECT CAST(COALESCE(MAX(turn), 0) AS NUMBER(19,0)) AS turn, CAST('' AS VARCHAR) AS holder
FROM {{ ledger.turns }} WHERE target = {{ target | string | lit }}
