{# The row that a missing key points at. #}
{% import "macros/lists.sql" as list with context %}
INSERT INTO {{ table.relation | rel }} ({{ list.columns(values) }})
SELECT {% for name, value in values.items() %}{{ value }} AS {{ name | q }}{{ ", " if not loop.last }}{% endfor %}

FROM (SELECT COUNT(*) AS ghosts FROM {{ table.relation | rel }} WHERE dv_sid = 0) counted
WHERE ghosts = 0
