{# Plain SQL cannot raise an error, but a failed cast quotes its text. #}
{% set message = "Source " ~ source ~ " has changed since its deploy. Run dvflow deploy, not this script." %}
SELECT CAST(COALESCE(MAX(CASE WHEN fingerprint <> {{ fingerprint | lit }} THEN {{ message | lit }} END), '0') AS INTEGER) AS edits
FROM (SELECT fingerprint FROM {{ ledger.deployments }} WHERE source = {{ source | lit }} ORDER BY revision DESC LIMIT 1) latest
