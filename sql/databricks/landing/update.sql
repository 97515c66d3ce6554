{# Delta's UPDATE takes no FROM. #}
{% import "macros/lists.sql" as list with context %}
MERGE INTO {{ table | rel }} AS t
USING (
{{ changes }}
) c
ON {{ list.same(key, "t", "c") }}
WHEN MATCHED THEN UPDATE SET {% for name in changed %}{{ name | q }} = c.{{ name | q }}{{ ", " if not loop.last }}{% endfor %}
