{# No row until a refresh has succeeded. #}
SELECT covered_to, finished_at FROM {{ ledger.dedups }} WHERE name = {{ entry.name | lit }} AND covered_to IS NOT NULL
