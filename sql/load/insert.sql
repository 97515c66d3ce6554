{# Writes a loader's new rows. `stamped` has the columns that the load itself supplies. #}
{% import "macros/lists.sql" as list with context %}
INSERT INTO {{ table.relation | rel }} ({{ list.columns(table.columns) }})
SELECT
{% for column in table.columns %}
{% if column.name == "dv_sid" %}
    (SELECT MAX(dv_sid) FROM {{ table.relation | rel }}) + {{ ordinal }}
{%- else %}
    {{ stamped.get(column.name) or column | q }}
{%- endif %}{{ "," if not loop.last }}
{% endfor %}
FROM (
{{ new_rows }}
) new_rows
