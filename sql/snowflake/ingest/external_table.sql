CREATE EXTERNAL TABLE IF NOT EXISTS {{ table | rel }} (
{% for column in columns %}
    {{ column | q }} VARCHAR AS (CAST(GET_IGNORE_CASE(value, {{ column.name | lit }}) AS VARCHAR)),
{% endfor %}
    {{ "file_name" | q }} VARCHAR AS (METADATA$FILENAME)
)
LOCATION = @{{ ingest.stage | rel }}
AUTO_REFRESH = FALSE
{% if ingest.pattern %}
PATTERN = {{ ingest.pattern | lit }}
{% endif %}
FILE_FORMAT = (FORMAT_NAME = {{ file_format | rel | lit }})
