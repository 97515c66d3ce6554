CREATE PIPE IF NOT EXISTS {{ table.sibling("pipe_" ~ table.name) | rel }} AUTO_INGEST = TRUE
{%- if ingest.notification_integration %} INTEGRATION = {{ d.fold(ingest.notification_integration) | lit }}{% endif %} AS
{% include "snowflake/ingest/copy.sql" %}
