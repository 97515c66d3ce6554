{# The keys that a hub or link does not have yet. Each of `feeds` is one way in which the source spells them.
   With `delivery_ids`, the load has found that those are all it must read, and the ledger is left out. #}
{% import "macros/lists.sql" as list with context %}
{% import "macros/lookups.sql" as lookups with context %}
{% import "macros/scope.sql" as scope with context %}
{% set hashkey = unit.entity.hashkey | q %}
WITH
{% if not delivery_ids %}
{{ scope.deliveries(unit.id, unit.flow.source, is_audit) }},
dv_wanted AS (
    SELECT delivery_id FROM dv_standing WHERE is_new
{% if unit.flow.source.revisits_rows %}
    {# A release accepts rows of an earlier delivery, which were trapped when that was loaded. #}
    UNION ALL
    SELECT delivery_id FROM dv_standing WHERE origin_id IN (SELECT origin_id FROM dv_standing WHERE is_new AND kind = 'release')
{% endif %}
{% if link_ids %}
    {# A link that loaded a delivery before it was retracted keeps its rows, so the hub needs their keys. #}
    UNION ALL
    SELECT k.delivery_id FROM dv_known k
    JOIN dv_known r ON r.origin_id = k.origin_id AND r.kind = 'retraction'
    JOIN {{ ledger.consumed }} c ON c.delivery_id = k.delivery_id AND c.unit_id IN ({{ link_ids | map("lit") | join(", ") }})
    LEFT JOIN {{ ledger.consumed }} x ON x.unit_id = c.unit_id AND x.delivery_id = r.delivery_id AND x.load_number <= c.load_number
    WHERE k.is_new AND x.delivery_id IS NULL
{% endif %}
),
{% endif %}
dv_delivered AS (
{% for view, feed in feeds %}
    SELECT {% for name, value in feed.items() %}{{ value }} AS {{ name | q }}, {% endfor %}dv_applied_timestamp, dv_delivery_id, dv_recordsource
    FROM {{ view | rel }}
{% if delivery_ids %}
    WHERE dv_delivery_id IN ({{ delivery_ids | join(", ") }})
{% else %}
    WHERE dv_delivery_id IN (SELECT delivery_id FROM dv_wanted){{ scope.in_range(id_range) }}{{ lookups.narrowed(is_small, "dv_delivery_id", "SELECT delivery_id FROM dv_wanted") }}
{% endif %}
{% if not loop.last %}
    UNION ALL
{% endif %}
{% endfor %}
){% if is_small %},
{# Asked for these keys alone, an engine uses its index, or at least builds no hash table of all the others. #}
dv_stored AS (
    SELECT {{ hashkey }} FROM {{ unit.relation | rel }} WHERE {{ d.among(hashkey, "SELECT %s FROM dv_delivered" % hashkey) }}
){% endif %}

SELECT {{ list.columns(feeds[0][1]) }}, dv_applied_timestamp, dv_delivery_id, dv_recordsource
FROM (
    SELECT s.*, ROW_NUMBER() OVER (PARTITION BY {{ hashkey }} ORDER BY dv_applied_timestamp, dv_delivery_id) AS dv_rank
    FROM dv_delivered s
    WHERE NOT EXISTS (SELECT 1 FROM {{ "dv_stored" if is_small else unit.relation | rel }} v WHERE v.{{ hashkey }} = s.{{ hashkey }})
{% if recipe.has_keyless_rows %}
        AND s.{{ hashkey }} IS NOT NULL
{% endif %}
) ranked
WHERE dv_rank = 1
