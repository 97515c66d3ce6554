{# One side's winners (V2), or the identity and verdict of each of its rows (V3). Nothing here is volatile.
   V3 keeps the winners' identities with the losers', so that one refresh moves both at once. #}
{% if entry.version == "v2" %}
SELECT {{ x.listed(x.kept, "r") }} FROM {{ entry.table | rel }} r
WHERE {{ x.on_side(position, "r") }}
QUALIFY {{ x.rank("r") }} = 1
{% else %}
SELECT {{ x.listed(x.identity, "r") }}, {{ x.rank("r") }} AS dv_rank FROM {{ entry.table | rel }} r
WHERE {{ x.on_side(position, "r") }}
{% endif %}
