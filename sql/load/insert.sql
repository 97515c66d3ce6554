{# Writes a loader's new rows. `values` has the expression for each quoted column. #}
INSERT INTO {{ table | rel }} ({{ values | join(", ") }})
SELECT
{% for value in values.values() %}
    {{ value }}{{ "," if not loop.last }}
{% endfor %}
FROM (
{{ new_rows }}
) new_rows
