{# Along each driver key's timeline: a relationship opens where it is first delivered, and closes at the driver's next
   delivery that lacks it. Step 0 is what the vault had open before the new deliveries. #}
{% import "macros/evidence.sql" as evidence with context %}
{% import "macros/lists.sql" as list with context %}
{% import "macros/observations.sql" as observe with context %}
{% set link = t.satellite.hashkey | q %}
{% set participants = t.satellite.feed.participants %}
{% set relationship = link ~ ", " ~ list.columns(participants | map(attribute="staged_hashkey") | unique) %}
{% set open_end = end_of_time | lit %}
WITH {{ evidence.context(t) }},
{{ evidence.traps(t) }},
dv_delivered AS (
    SELECT {{ relationship }}, dv_applied_timestamp,
        MAX(dv_delivery_id) AS dv_delivery_id, MAX(dv_recordsource) AS dv_recordsource,
        DENSE_RANK() OVER (PARTITION BY {{ list.columns(t.group) }} ORDER BY dv_applied_timestamp) AS dv_step
    FROM ({{ observe.winning_rows(t) }}) w
    GROUP BY {{ relationship }}, dv_applied_timestamp
),
dv_steps AS (
    SELECT {{ list.columns(t.group) }}, dv_step, dv_applied_timestamp,
        MAX(dv_delivery_id) AS dv_delivery_id, MAX(dv_recordsource) AS dv_recordsource
    FROM dv_delivered
    GROUP BY {{ list.columns(t.group) }}, dv_step, dv_applied_timestamp
),
dv_related AS (
    SELECT {{ relationship }}, dv_step, dv_applied_timestamp AS dv_start_date FROM dv_delivered
    UNION ALL
    SELECT s.{{ link }}, {{ list.columns(participants | unique(attribute="staged_hashkey") | map(attribute="link_column") | list, "l") }}, 0, s.dv_start_date
    FROM dv_stored s
    JOIN {{ t.parent | rel }} l ON l.{{ link }} = s.{{ link }}
    WHERE s.dv_is_baseline AND s.dv_end_date = {{ open_end }}
),
dv_spells AS (
    SELECT {{ relationship }}, MIN(dv_start_date) AS dv_start_date,
        MIN(dv_step) AS dv_first_step, MAX(dv_step) AS dv_last_step
    FROM (
        SELECT r.*, dv_step - ROW_NUMBER() OVER (PARTITION BY {{ relationship }} ORDER BY dv_step) AS dv_spell FROM dv_related r
    ) numbered
    GROUP BY {{ relationship }}, dv_spell
),
dv_edges AS (
    SELECT p.{{ link }}, s.dv_applied_timestamp, s.dv_delivery_id, s.dv_recordsource, p.dv_start_date, {{ open_end }} AS dv_end_date
    FROM dv_spells p JOIN dv_delivered s ON s.{{ link }} = p.{{ link }} AND {{ list.same(t.group, "s", "p") }} AND s.dv_step = p.dv_first_step
    UNION ALL
    SELECT p.{{ link }}, s.dv_applied_timestamp, s.dv_delivery_id, s.dv_recordsource, p.dv_start_date, s.dv_applied_timestamp
    FROM dv_spells p JOIN dv_steps s ON {{ list.same(t.group, "s", "p") }} AND s.dv_step = p.dv_last_step + 1
)
SELECT {{ link }}, dv_applied_timestamp, dv_delivery_id, dv_recordsource,
    {{ recipe.hashdiff([("dv_start_date", TIMESTAMP), ("dv_end_date", TIMESTAMP)]) }} AS dv_hashdiff,
    dv_start_date, dv_end_date
FROM dv_edges
