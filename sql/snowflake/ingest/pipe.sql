CREATE {{ "OR REPLACE PIPE" if replace else "PIPE IF NOT EXISTS" }} {{ pipe | rel }} AUTO_INGEST = TRUE
{%- if ingest.notification_integration %} INTEGRATION = {{ d.fold(ingest.notification_integration) | lit }}{% endif %} AS
{% include "snowflake/ingest/copy.sql" %}
