{# The keys that any source would add to a hub or link. One that several have is shown as the first of them has it. #}
{% import "macros/lists.sql" as list with context %}
SELECT {{ list.columns(columns) }}
FROM (
    SELECT k.*, ROW_NUMBER() OVER (PARTITION BY {{ hashkey | q }} ORDER BY dv_source_number) AS dv_rank
    FROM (
{% for query in queries %}
        SELECT {{ list.columns(columns) }}, {{ loop.index }} AS dv_source_number
        FROM (
{{ query }}
        ) new_keys
{% if not loop.last %}
        UNION ALL
{% endif %}
{% endfor %}
    ) k
) ranked
WHERE dv_rank = 1
