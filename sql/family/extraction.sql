{# What a family loads. A unit reads the deliveries from the earliest new time on; a platform's own job reads the table. #}
{% import "macros/lists.sql" as list with context %}
{% import "macros/scope.sql" as scope with context %}
{% set source = flow.source %}
{% set is_ours = unit_id or not source.is_read_as_it_stands %}
{% set applied = "dv_applied_timestamp" if is_ours else d.from_zone(d.cast(source.applied_column | q, TIMESTAMP), source.timezone) %}
{% if unit_id %}
WITH {{ scope.deliveries(unit_id, source, is_audit) }},
{{ scope.bounds(source, false) }}
{% endif %}
{% if part == "rows" %}
SELECT {% for column in source.columns %}{{ d.cast(column | q, landed_type(column)) }} AS {{ column | q }}, {% endfor %}{{ applied }} AS dv_applied_timestamp,
{% if source.order_by %}
    DENSE_RANK() OVER (ORDER BY {% for column in source.order_by %}CASE WHEN {{ column | q }} IS NULL THEN 0 ELSE 1 END, {{ column | q }}, {% endfor %}{{ "dv_origin_id" if is_ours else applied }}) AS dv_rank
{% else %}
    {{ "dv_origin_id" if is_ours else "0" }} AS dv_rank
{% endif %}
FROM {{ landing.ref }} l
WHERE {{ "NOT dv_is_trapped" if is_ours else applied ~ " IS NOT NULL" }}
{% if unit_id %}
    AND dv_delivery_id IN (SELECT delivery_id FROM dv_telling) AND dv_applied_timestamp >= (SELECT since FROM dv_bounds){{ scope.in_range(id_range) }}
{% if source.replaces_snapshots %}
    AND EXISTS (SELECT 1 FROM dv_snapshots n WHERE n.dv_applied_timestamp = l.dv_applied_timestamp AND n.dv_origin_id = l.dv_origin_id)
{% endif %}
{% endif %}
{% elif part in ("snapshots", "retold") %}
{% if unit_id and source.is_full %}
SELECT dv_applied_timestamp FROM dv_snapshots
{% elif unit_id %}
SELECT DISTINCT dv_applied_timestamp FROM {{ landing.ref }}
WHERE dv_delivery_id IN (SELECT delivery_id FROM dv_live) AND dv_applied_timestamp >= (SELECT since FROM dv_bounds){{ scope.in_range(id_range) }}
{% else %}
SELECT DISTINCT {{ applied }} AS dv_applied_timestamp FROM {{ landing.ref }}
{% endif %}
{% if part == "retold" and unit_id %}
{% set stored_at = "p." ~ persistent.roles.applied_timestamp.quoted %}
UNION
SELECT {{ stored_at }} FROM {{ persistent.ref }} p
JOIN dv_known r ON r.kind = 'retraction' AND {{ stored_at }} BETWEEN r.applied_from AND r.applied_to
WHERE {{ stored_at }} >= (SELECT since FROM dv_bounds)
{% endif %}
{% elif is_ours %}
{# A trapped row tells nothing of its key, and one without a key nothing of any: at its time, or at all of its delivery's. #}
{% set untelling %}
(
        SELECT x.dv_delivery_id, x.dv_row_number, x.dv_origin_id
        FROM {{ names.rejected_rows(flow) | rel }} x JOIN {{ names.reject_history(flow) | rel }} h ON h.dv_reject_id = x.dv_reject_id
        WHERE h.dv_outcome = 'open' OR (h.dv_outcome = 'resubmitted' AND x.dv_applied_timestamp > h.dv_applied_timestamp)
    )
{%- endset %}
SELECT r.dv_key, o.dv_applied_timestamp
FROM (
    SELECT CASE WHEN {% for column in family.key %}{{ column | q }} IS NOT NULL{{ " AND " if not loop.last }}{% endfor %} THEN {{ key }} END AS dv_key,
        l.dv_applied_timestamp, l.dv_origin_id
    FROM {{ landing.ref }} l
    JOIN {{ untelling }} e
        ON e.dv_delivery_id = l.dv_delivery_id AND e.dv_row_number = l.dv_row_number
{% if id_range %}
    WHERE l.dv_delivery_id BETWEEN {{ id_range.first }} AND {{ id_range.last }}
{% endif %}
) r
JOIN (
    SELECT DISTINCT dv_origin_id, dv_applied_timestamp FROM {{ landing.ref }}
    WHERE dv_origin_id IN (SELECT dv_origin_id FROM {{ untelling }} e){{ scope.in_range(id_range) }}
) o ON o.dv_origin_id = r.dv_origin_id AND o.dv_applied_timestamp = {{ "r.dv_applied_timestamp" if source.is_appended else "COALESCE(r.dv_applied_timestamp, o.dv_applied_timestamp)" }}
{% if unit_id and source.replaces_snapshots %}
JOIN dv_snapshots n ON n.dv_applied_timestamp = o.dv_applied_timestamp AND n.dv_origin_id = o.dv_origin_id
{% endif %}
{% else %}
SELECT {{ key }} AS dv_key, {{ applied }} AS dv_applied_timestamp FROM {{ landing.ref }} WHERE 0 = 1
{% endif %}
