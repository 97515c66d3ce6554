{# Only the rows whose flag changes are rewritten. #}
{% set flag, finished = x.ref("_is_duplicate"), x.ref("_dedup_finished_at") %}
UPDATE {{ entry.table | rel }} AS t
SET {{ flag }} = NOT k.dv_wins, {{ finished }} = {{ x.like("_dedup_finished_at", moment | lit) }}
FROM {{ ranked }} k
WHERE {{ x.ref("_id", "k") }} = {{ x.ref("_id", "t") }} AND (t.{{ finished }} IS NULL OR t.{{ flag }} IS NULL OR t.{{ flag }} = k.dv_wins)
