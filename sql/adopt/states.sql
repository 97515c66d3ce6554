{# An existing satellite's rows, each with what dvflow would have stored beside it. #}
{% set version = "dv_key, dv_applied, dv_loaded" %}
{% if satellite.kind.holds_sets %}
SELECT r.*, s.dv_computed, ROW_NUMBER() OVER (
    PARTITION BY r.dv_key, r.dv_applied, r.dv_loaded ORDER BY {{ d.bytewise("r.dv_member") }}
) AS dv_position
FROM ({{ rows }}) r
JOIN (
    SELECT {{ version }}, {{ recipe.digest(d.concatenated("dv_member || '|;'", "dv_member")) }} AS dv_computed
    FROM ({{ rows }}) m
    GROUP BY {{ version }}
) s ON s.dv_key = r.dv_key AND s.dv_applied = r.dv_applied AND s.dv_loaded = r.dv_loaded
{% else %}
{{ rows }}
{% endif %}
