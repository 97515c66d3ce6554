{# Removes the rows of expired deliveries. A change feed keeps each key's last event, on which its state rests, and gives
   up those that it kept before and has superseded since. #}
{% import "macros/changes.sql" as feed with context %}
{% import "macros/joint.sql" as joint with context %}
DELETE FROM {{ names.landing(flow) | rel }}
{% if not flow.source.is_change_feed %}
WHERE dv_delivery_id IN ({{ delivery_ids }})
{% else %}
WHERE dv_delivery_id IN (SELECT delivery_id FROM {{ ledger.deliveries }} WHERE source = {{ flow.source.name | lit }} AND applied_to <= {{ up_to | lit }})
    AND COALESCE(dv_row_kind, '') <> 'truncation'
    {# PostgreSQL would answer NOT IN by comparing every row with every other. #}
    AND {{ joint.row_key() }} IN (
        SELECT {{ joint.row_key() }} FROM {{ names.landing(flow) | rel }}
        EXCEPT
        SELECT {{ joint.row_key() }} FROM (
            SELECT e.*, ROW_NUMBER() OVER (PARTITION BY dv_row_key ORDER BY {{ feed.order(flow.source, "DESC") }}) AS dv_rank
            FROM ({{ feed.events(flow) }}) e
            WHERE NOT dv_is_trapped AND dv_applied_timestamp <= {{ up_to | lit }} AND {{ feed.is_not_retracted(flow.source) }}
{% if flow.source.is_upserted %}
                AND {{ feed.is_beyond_doubt(flow, "(" ~ feed.events(flow) ~ ")") }}
{% endif %}
        ) ranked
        WHERE dv_rank = 1
    )
{% endif %}
