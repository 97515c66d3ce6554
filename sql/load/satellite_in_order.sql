{# satellite.sql for deliveries that all come after everything loaded: a row is new where it differs from the one before. #}
{% import "macros/evidence.sql" as evidence with context %}
{% import "macros/lists.sql" as list with context %}
{% import "macros/observations.sql" as observe with context %}
{% set satellite = t.satellite %}
{% set key = list.columns(satellite.key) %}
WITH dv_rows AS (
    {{ evidence.staged(t) }}
    WHERE s.dv_delivery_id IN ({{ batch.ids | join(", ") }})
),
dv_observed AS (
    {{ observe.single_rows(t, satellite, is_distinct) }}
)
SELECT o.*, FALSE AS dv_is_void
{% if batch.applied %}
FROM dv_observed o
{% else %}
FROM (SELECT e.*, LAG(dv_hashdiff) OVER (PARTITION BY {{ key }} ORDER BY dv_applied_timestamp) AS dv_hashdiff_before FROM dv_observed e) o
{% endif %}
{% if batch.is_first %}
{{ "" if batch.applied else "WHERE o.dv_hashdiff_before IS NULL OR o.dv_hashdiff_before <> o.dv_hashdiff" }}
{% else %}
{{ d.latest_hashdiffs(t.target, satellite.key, batch.is_small) }}
WHERE o.dv_hashdiff <> COALESCE({{ "" if batch.applied else "o.dv_hashdiff_before, " }}c.dv_hashdiff, {{ recipe.zero }})
{% endif %}
