{# The steps in which a rebuild lands one delivery again. They read the old tables, and write to the drafts. #}
{% import "macros/lists.sql" as list with context %}
{% set source, landing, rejects = flow.source, names.landing(flow) | rel, names.rejected_rows(flow) | rel %}
{% set row = ("dv_delivery_id", "dv_row_number") %}
{% set old_rows %}
FROM {{ old_landing }} l
LEFT JOIN (
    SELECT x.*, ROW_NUMBER() OVER (PARTITION BY dv_row_number ORDER BY dv_reject_id) AS dv_rank
    FROM {{ old_rejects }} x WHERE dv_delivery_id = {{ delivery_id }}
) r ON r.dv_row_number = l.dv_row_number AND r.dv_rank = 1
{% endset %}
{# The old rejects that this delivery settled. A bad row that stayed in an overwritten table has one in each read. #}
{% set settled %}
(
    SELECT dv_reject_id, error_code, error_reason, {{ list.columns(row) }} FROM {{ old_rejects }}
    WHERE dv_delivery_id < {{ delivery_id }} AND dv_reject_id IN ({{ old_settlements }} AND delivery_id = {{ delivery_id }})
)
{%- endset %}

{% if step == "rows" %}
{# In a row with too many values, a personal one may have slid into any column. #}
{% macro unless_withheld(value) %}{{ "CASE WHEN r.dv_surplus IS NULL THEN %s END" % value if source.protected_columns else value }}{% endmacro %}
INSERT INTO {{ raw }} (
    {{ list.columns(values) }}, dv_row_number, dv_unmapped, dv_surplus, dv_original_time, dv_origin, dv_old_code, dv_old_zoned,
    dv_old_kind, dv_was_filtered
)
SELECT {% for value in values.values() %}{{ unless_withheld(value) }}, {% endfor %}l.dv_row_number, {{ unless_withheld(unmapped) }},
    {{ "CASE WHEN r.dv_surplus IS NOT NULL THEN %s END" % withheld | lit if source.protected_columns else "r.dv_surplus" }},
    l.dv_applied_timestamp, l.dv_origin_id, r.error_code, {{ old.zoned() }},
    {{ old.stored("dv_row_kind") }}, l.dv_is_trapped AND r.dv_rank IS NULL
{{ old_rows }}
{% for join in mended.joins %}
{{ join }}
{% endfor %}
{% for value in unread %}
LEFT JOIN {{ late_values }} dv_late_{{ loop.index0 }}
    ON dv_late_{{ loop.index0 }}.dv_position = {{ loop.index0 }} AND dv_late_{{ loop.index0 }}.dv_delivered = {{ d.digest(value, "sha256") }}
{% endfor %}
WHERE l.dv_delivery_id = {{ delivery_id }} AND COALESCE({{ old.stored("dv_row_kind") }}, '') <> 'absence'

{% elif step == "values" %}
SELECT DISTINCT {{ value }}
{{ old_rows }}
WHERE l.dv_delivery_id = {{ delivery_id }} AND r.dv_surplus IS NULL

{% elif step == "absences" %}
{# The keys that had left an upserted table are no delivered rows, so there is nothing to judge in them. #}
{% set listed = "dv_delivery_id, dv_origin_id, dv_row_number, dv_applied_timestamp, dv_load_timestamp, dv_is_trapped, dv_task_id, dv_user_id, dv_row_kind" %}
INSERT INTO {{ landing }} ({{ listed }}, dv_recordsource, {{ list.columns(source.key) }})
SELECT {{ listed }}, {{ source.record_source | lit }}, {% for column in source.key %}{{ d.cast(old.name_of(column) | q, column.type) }}{{ ", " if not loop.last }}{% endfor %}

FROM {{ old_landing }} WHERE dv_delivery_id = {{ delivery_id }} AND dv_row_kind = 'absence'

{% elif step == "old_ids" %}
SELECT DISTINCT {{ list.columns(row, "n") }}, n.error_code, o.dv_reject_id
FROM {{ rejects }} n
JOIN {{ settled }} o ON {{ list.same(row, "o", "n") }}
WHERE n.dv_reject_id <> o.dv_reject_id AND n.dv_reject_id IN (SELECT dv_reject_id FROM {{ names.open_rejects(flow) | rel }})

{% elif step == "old_rejects" %}
INSERT INTO {{ rejects }} (
    dv_reject_id, error_code, error_reason, dv_applied_timestamp, dv_origin_id, {{ list.columns(row) }}, {{ list.columns(source.columns) }}
)
SELECT o.dv_reject_id, o.error_code, o.error_reason, l.dv_applied_timestamp, l.dv_origin_id, {{ list.columns(row, "l") }}
{%- for column in source.columns %}, {{ pool.as_delivered("l", column) }}{% endfor %}

FROM {{ landing }} l
JOIN {{ settled }} o ON {{ list.same(row, "o", "l") }}
WHERE NOT l.dv_is_trapped

{% elif step == "old_flags" %}
SELECT DISTINCT {{ list.columns(row) }}, TRUE AS dv_is_trapped FROM {{ settled }} o
{% endif %}
