{# Adds the winners of V2, or the losers of V3, that one side lacks. #}
{% set id = x.ref("_id") %}
INSERT INTO {{ part | rel }} ({{ x.listed(x.kept) }})
SELECT {{ x.listed(x.kept, "w" if entry.version == "v2" else "k") }}
FROM {{ ranked }} k
{% if entry.version == "v2" %}
JOIN {{ entry.table | rel }} w ON w.{{ id }} = k.{{ id }}
WHERE k.dv_wins AND k.{{ id }} IN (SELECT {{ id }} FROM {{ new }})
{% else %}
WHERE NOT k.dv_wins AND NOT EXISTS (SELECT 1 FROM {{ part | rel }} l WHERE l.{{ id }} = k.{{ id }})
{% endif %}
    AND {{ x.on_side(position, "k") }}
