{# For each of `keys`: how many values the rows `first` have, how many the rows `second`, and how many are in both.
   Each side is a condition on landing, or rows that have yet to land. Only the times that both have count. #}
{% import "macros/screening.sql" as screening with context %}
{% macro rows(side) -%}
{{ "(SELECT * FROM %s WHERE %s)" % (names.landing(flow) | rel, side) if side is string else screening.typed(side) }}
{%- endmacro %}
{% for key in keys %}
SELECT COUNT(CASE WHEN in_first > 0 THEN 1 END), COUNT(CASE WHEN in_second > 0 THEN 1 END),
    COUNT(CASE WHEN in_first > 0 AND in_second > 0 THEN 1 END)
FROM (
    SELECT dv_key, MAX(in_first) AS in_first, MAX(in_second) AS in_second
    FROM (
        SELECT {{ key }} AS dv_key, 1 AS in_first, 0 AS in_second FROM {{ rows(first) }} a
        WHERE dv_applied_timestamp IN (SELECT dv_applied_timestamp FROM {{ rows(second) }} b)
        UNION ALL
        SELECT {{ key }} AS dv_key, 0 AS in_first, 1 AS in_second FROM {{ rows(second) }} b
        WHERE dv_applied_timestamp IN (SELECT dv_applied_timestamp FROM {{ rows(first) }} a)
    ) sides
    WHERE dv_key IS NOT NULL
    GROUP BY dv_key
) keyed
{% if not loop.last %}
UNION ALL
{% endif %}
{% endfor %}
