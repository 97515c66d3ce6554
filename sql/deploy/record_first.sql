INSERT INTO {{ ledger.deployments }} (source, revision, fingerprint, definition, deployed_at)
SELECT {{ source | lit }}, 1, {{ fingerprint | lit }}, {{ definition | lit }}, {{ d.clock }}
FROM (SELECT COUNT(*) AS entries FROM {{ ledger.deployments }} WHERE source = {{ source | lit }}) counted
WHERE entries = 0
