{# Text, so that a value which is not of its type is trapped by dvflow and does not fail the file. #}
CREATE TABLE IF NOT EXISTS {{ table | rel }} (
{% for column in columns %}
    {{ column | q }} VARCHAR,
{% endfor %}
{% for name, (_, type) in metadata.items() %}
    {{ name | q }} {{ type }}{{ "," if not loop.last }}
{% endfor %}
) ENABLE_SCHEMA_EVOLUTION = TRUE{{ d.table_options }}
