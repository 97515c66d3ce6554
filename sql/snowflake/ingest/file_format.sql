{# Schema evolution needs the column count unchecked, for CSV. #}
CREATE {{ "OR REPLACE FILE FORMAT" if replace else "FILE FORMAT IF NOT EXISTS" }} {{ file_format | rel }} TYPE = {{ ingest.format | upper }} NULL_IF = ({{ "''" if ingest.format != "csv" }})
{%- if ingest.format == "csv" %} PARSE_HEADER = TRUE FIELD_OPTIONALLY_ENCLOSED_BY = '"' ESCAPE_UNENCLOSED_FIELD = NONE ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE
{%- elif ingest.format == "json" %} STRIP_OUTER_ARRAY = TRUE
{%- elif ingest.format == "parquet" %} USE_LOGICAL_TYPE = TRUE
{%- endif %}
