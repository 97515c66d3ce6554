{# One delivery may give a driver several relationships, so having several open is only wrong if none did. #}
{% import "macros/lists.sql" as list with context %}
{% set link = satellite.hashkey | q %}
{% set stored = satellite.drivers | map(attribute="link_column") | list %}
{% set staged = satellite.drivers | map(attribute="staged_hashkey") | list %}
SELECT (
    SELECT COUNT(*) FROM (
        SELECT dv_start_date, dv_end_date, LAG(dv_end_date) OVER (PARTITION BY {{ link }} ORDER BY dv_start_date) AS dv_end_before
        FROM (
            SELECT {{ link }}, dv_start_date, MIN(dv_end_date) AS dv_end_date
            FROM {{ names.history_view(table) | rel }} GROUP BY {{ link }}, dv_start_date
        ) spells
    ) compared
    WHERE dv_end_date <= dv_start_date OR dv_end_before > dv_start_date
) + (
    SELECT COUNT(*) FROM (
        SELECT {{ list.columns(stored, "l") }}, COUNT(*) AS dv_open
        FROM {{ names.current_view(table) | rel }} e
        JOIN {{ names.vault_table(flow, satellite.feed.parent) | rel }} l ON l.{{ link }} = e.{{ link }}
        WHERE e.dv_end_date = {{ end_of_time | lit }}
        GROUP BY {{ list.columns(stored, "l") }} HAVING COUNT(*) > 1
    ) o
    LEFT JOIN (
        SELECT {{ list.columns(staged) }}, MAX(dv_together) AS dv_together FROM (
            SELECT {{ list.columns(staged) }}, COUNT(DISTINCT {{ link }}) AS dv_together
            FROM {{ names.staged(flow, satellite.feed) | rel }} GROUP BY {{ list.columns(staged) }}, dv_applied_timestamp
        ) counted
        GROUP BY {{ list.columns(staged) }}
    ) s ON {% for name in staged %}s.{{ name | q }} = o.{{ stored[loop.index0] | q }}{{ " AND " if not loop.last }}{% endfor %}

    CROSS JOIN (SELECT COUNT(*) AS gaps FROM {{ ledger.gaps }} WHERE source = {{ flow.source.name | lit }}) g
    WHERE o.dv_open > COALESCE(s.dv_together, 0) AND g.gaps = 0
)
