{# Where a key has no state, it points at the satellite's ghost. #}
{% import "macros/snapshots.sql" as snapshot with context %}
{% set key = mart.parent.hashkey | q %}
WITH {{ snapshot.wanted(mart, table, touched, snapshots, written_to) }}
SELECT w.{{ key }}, w.dv_snapshot_timestamp
{%- for satellite in mart.satellites %},
{% set s = "s" ~ loop.index %}
{% if mart.by_sid %}
    COALESCE({{ s }}.dv_sid, 0)
{%- else %}
    COALESCE({{ s }}.{{ key }}, {{ recipe.zero }}), COALESCE({{ s }}.dv_applied_timestamp, {{ start_of_time | lit }}), COALESCE({{ s }}.dv_load_timestamp, {{ start_of_time | lit }})
{%- endif %}
{%- endfor %}

FROM dv_wanted w
{% for satellite in mart.satellites %}
{% set s = "s" ~ loop.index %}
LEFT JOIN {{ history(satellite) }} {{ s }} ON {{ s }}.{{ key }} = w.{{ key }} AND {{ snapshot.in_force(s) }}
    {{- " AND " ~ s ~ ".dv_sequence = 1" if satellite.kind.holds_sets else "" }}
{% endfor %}
