CREATE {{ "OR REPLACE EXTERNAL TABLE" if replace else "EXTERNAL TABLE IF NOT EXISTS" }} {{ table | rel }} (
{% for name in columns %}
    {%+ include "snowflake/ingest/external_column.sql" %},
{% endfor %}
    {{ "file_name" | q }} VARCHAR AS (METADATA$FILENAME)
)
LOCATION = @{{ ingest.stage | rel }}
AUTO_REFRESH = FALSE
{% if ingest.pattern %}
PATTERN = {{ ingest.pattern | lit }}
{% endif %}
FILE_FORMAT = (FORMAT_NAME = {{ file_format | rel | lit }}){{ " COPY GRANTS" if replace }}
