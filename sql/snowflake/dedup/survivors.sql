{# Ranking across the sides shows a key once, even while they overlap because the seam is moving. #}
{% set kind = "dedup" if entry.version == "v2" else "seen" %}
{% set winners %}
SELECT * FROM (
{% for side in entry.sides %}
    {{ "UNION ALL " if not loop.first }}SELECT {{ x.listed(x.kept) }} FROM {{ entry.part(kind, side) | rel }}{{ " WHERE dv_rank = 1" if kind == "seen" }}
{% endfor %}
) s
{%- if entry.seam %} QUALIFY {{ x.rank("s") }} = 1{% endif %}
{% endset %}
{% if entry.version == "v2" %}
{{ winners }}
{% else %}
SELECT w.* FROM {{ entry.table | rel }} w
JOIN ({{ winners }}) k ON {{ x.ref("_id", "k") }} = {{ x.ref("_id", "w") }}
    AND {{ x.ref("_ingested_at", "k") }} IS NOT DISTINCT FROM {{ x.ref("_ingested_at", "w") }}
{% endif %}
