INSERT INTO {{ ledger.format }} (format_version, hashing)
SELECT {{ version }}, {{ hashing | lit }} FROM (SELECT COUNT(*) AS entries FROM {{ ledger.format }}) counted WHERE entries = 0
