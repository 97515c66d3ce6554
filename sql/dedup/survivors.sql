{% if entry.version == "v2" %}
{% for part in x.parts %}
{{ "UNION ALL " if not loop.first }}SELECT {{ x.listed(x.kept) }} FROM {{ part | rel }}
{% endfor %}
{% else %}
{# A bound on time alone would let through a row that commits late with an old _ingested_at. #}
{% set id = x.ref("_id") %}
SELECT w.* FROM {{ entry.table | rel }} w
WHERE EXISTS (SELECT 1 FROM {{ entry.part("seen") | rel }} s WHERE s.{{ id }} = w.{{ id }})
{% for part in x.parts %}
    AND NOT EXISTS (SELECT 1 FROM {{ part | rel }} l WHERE l.{{ id }} = w.{{ id }})
{% endfor %}
{% endif %}
