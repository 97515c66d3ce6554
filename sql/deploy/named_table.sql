{# A table with the user's own names, in dvflow's. Another tool's ghosts have no dv_sid, and give way to dvflow's. #}
SELECT
{% for column in layout.own.columns %}
    {{ layout.read(column.name) }} AS {{ column | q }}{{ "," if not loop.last }}
{% endfor %}
FROM {{ layout.named.relation | rel }} t
{% if ghost %}
WHERE t.dv_sid > 0
UNION ALL
SELECT {% for column in layout.own.columns %}{{ d.cast(ghost.get(column.name, "NULL"), column.type) }}{{ ", " if not loop.last }}{% endfor %}
{% endif %}
