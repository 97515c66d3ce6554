{# Each key with rows that were loaded since the last refresh, and the earliest snapshot that they can change. #}
{% set key = mart.parent.hashkey | q %}
INSERT INTO {{ touched }} (dv_key, dv_since)
SELECT dv_key, MIN(dv_since) FROM (
    SELECT {{ key }} AS dv_key, {{ mart.cadence.start | lit }} AS dv_since FROM {{ table(mart.parent) }} WHERE dv_load_timestamp > {{ mark(mart.parent) }}
{% for satellite in mart.satellites | default([]) %}
    UNION ALL
    SELECT {{ key }}, dv_applied_timestamp FROM {{ table(satellite) }} WHERE dv_load_timestamp > {{ mark(satellite) }} AND dv_sid > 0
{% endfor %}
{% for hop in mart.hops | default([]) %}
{% set last = "l" ~ loop.index %}
    UNION ALL
    SELECT l1.{{ mart.hops[0].enters | q }}, {{ "e.dv_applied_timestamp" if hop.effectivity else mart.cadence.start | lit }}
    FROM {{ table(mart.hops[0].link) }} l1
{% for later in mart.hops[1:loop.index] %}
    JOIN {{ table(later.link) }} l{{ loop.index + 1 }} ON l{{ loop.index + 1 }}.{{ later.enters | q }} = l{{ loop.index }}.{{ mart.hops[loop.index0].leaves | q }}
{% endfor %}
{% if hop.effectivity %}
    JOIN {{ table(hop.effectivity) }} e ON e.{{ hop.link.hashkey | q }} = {{ last }}.{{ hop.link.hashkey | q }}
    WHERE e.dv_load_timestamp > {{ mark(hop.effectivity) }}
{% else %}
    WHERE {{ last }}.dv_load_timestamp > {{ mark(hop.link) }}
{% endif %}
{% endfor %}
) changes
GROUP BY dv_key
