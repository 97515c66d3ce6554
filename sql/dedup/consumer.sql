{# Without coverage, the join leaves no row. #}
SELECT {{ x.shown() | join(", ") }}
FROM (
{{ survivors }}
) r
CROSS JOIN {{ d.sibling(entry.coverage) }} c
{% if entry.version != "v1" and not d.capabilities.dynamic_tables %}
WHERE {{ x.ref("_ingested_at", "r") }} <= {{ x.like("_ingested_at", "c.covered_to") }} OR {{ x.ref("_ingested_at", "r") }} IS NULL
{% endif %}
