{# One call for each file, since a call for several merges their columns. #}
{% for name in files %}
SELECT {{ loop.index0 }} AS file_number, column_name, order_id
FROM TABLE(INFER_SCHEMA(
    LOCATION => {{ ("@" ~ ingest.stage | rel) | lit }}, FILE_FORMAT => {{ file_format | rel | lit }}, FILES => ({{ name | lit }}){{ ", MAX_RECORDS_PER_FILE => 1" if ingest.format == "csv" }}
))
{{ "UNION ALL" if not loop.last else "ORDER BY 1, 3" }}
{% endfor %}
