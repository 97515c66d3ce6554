{# Left to schema evolution, a declared column would get an inferred type, in which 007 is 7. #}
ALTER TABLE {{ table | rel }} ADD COLUMN
{% for column in columns if ingest.is_text or not ingest.infer_schema %}
    IF NOT EXISTS {{ column | q }} VARCHAR,
{% endfor %}
{% for name, (_, type) in metadata.items() %}
    IF NOT EXISTS {{ name | q }} {{ type }}{{ "," if not loop.last }}
{% endfor %}
