CREATE STAGE IF NOT EXISTS {{ ingest.stage | rel }}
{%- if ingest.url %} URL = {{ ingest.url | lit }}{% endif %}
{%- if ingest.storage_integration %} STORAGE_INTEGRATION = {{ ingest.storage_integration | q }}{% endif %} COMMENT = {{ own_stage | lit }}
