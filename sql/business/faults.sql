{# How many of a rule's rows lack a time or a key, and for how many keys and times it yields several states. #}
{% import "macros/lists.sql" as list with context %}
SELECT COUNT(CASE WHEN dv_applied_timestamp IS NULL THEN 1 END), COALESCE(SUM(dv_keyless), 0), COUNT(CASE WHEN dv_states > 1 THEN 1 END)
FROM (
    SELECT dv_applied_timestamp,
        COUNT(CASE WHEN {% for column in key %}{{ column | q }} IS NULL{{ " AND " if not loop.last }}{% endfor %} THEN 1 END) AS dv_keyless,
        {{ "COUNT(DISTINCT " ~ hashdiff | q ~ ")" if hashdiff else "1" }} AS dv_states
    FROM {{ names.staging(flow) | rel }}
    GROUP BY {{ list.columns(identity) }}, dv_applied_timestamp
) grouped
