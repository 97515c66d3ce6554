{# Reads a table that something else fills. dv_change is 1 for a row not seen before, 0 for one seen, and negative where
   copies of a seen row are gone. Rows are known by content, so no clock, commit order or row id can hide one. #}
{% import "macros/lists.sql" as list with context %}
{% import "macros/seen.sql" as seen with context %}
{% set carried = list.columns(flow.source.columns) ~ ", dv_unmapped" ~ (", dv_checksum" if checksum else "") ~ (", dv_file" if file else "") %}
WITH dv_read AS (
    SELECT
{% for name, value in values.items() %}
        {{ value }} AS {{ name | q }},
{% endfor %}
{% if file %}
        {{ file }} AS dv_file,
{% endif %}
{% if checksum %}
        {{ checksum }} AS dv_checksum,
{% endif %}
        {{ d.binary("") if checksum and is_all_new else d.digest(row_text, "md5") }} AS dv_fingerprint{{ ", CASE t.METADATA$ACTION WHEN 'INSERT' THEN 1 ELSE -1 END AS dv_sign" if reads_changes }}
    FROM {{ table | rel }} t
{% if only_rows %}
    WHERE {{ only_rows }}
{% endif %}
)
{%- if is_all_new %}

SELECT {{ carried }}, dv_fingerprint, 1 AS dv_change, {{ d.row_counter }} AS dv_row_number, {{ d.cast("NULL", TEXT) }} AS dv_surplus
FROM dv_read
{% elif reads_changes %}

{# A row that was deleted and written again, or updated only in an ignored column, is no change. #}
SELECT {{ carried }}, dv_fingerprint, LEAST(dv_net, 1) AS dv_change,
    CASE WHEN dv_net > 0 THEN {{ d.row_counter }} END AS dv_row_number, {{ d.cast("NULL", TEXT) }} AS dv_surplus
FROM (
    SELECT r.*, ROW_NUMBER() OVER (PARTITION BY dv_fingerprint ORDER BY 1) AS dv_copy,
        SUM(dv_sign) OVER (PARTITION BY dv_fingerprint) AS dv_net
    FROM dv_read r
) r
WHERE dv_copy <= dv_net OR (dv_copy = 1 AND dv_net < 0)
{% else %},
dv_compared AS (
    SELECT {{ carried }}, COALESCE(r.dv_fingerprint, s.dv_fingerprint) AS dv_fingerprint, r.dv_copy,
        CASE
            WHEN r.dv_copy > COALESCE(s.dv_copies, 0) THEN 1
{% if not only_rows %}
            WHEN COALESCE(r.dv_copy, 1) = 1 AND COALESCE(r.dv_copies, 0) < s.dv_copies THEN COALESCE(r.dv_copies, 0) - s.dv_copies
{% endif %}
            ELSE 0
        END AS dv_change
    FROM (
        SELECT r.*, ROW_NUMBER() OVER (PARTITION BY dv_fingerprint ORDER BY 1) AS dv_copy,
            COUNT(*) OVER (PARTITION BY dv_fingerprint) AS dv_copies
        FROM dv_read r
    ) r
    {{ "LEFT" if only_rows else "FULL" }} JOIN (
        SELECT dv_fingerprint, SUM(k.dv_copies) AS dv_copies
        FROM {{ seen.among(flow, "dv_fingerprint", "SELECT dv_fingerprint FROM dv_read") if only_rows else names.seen_rows(flow) | rel }} k
        GROUP BY dv_fingerprint HAVING SUM(k.dv_copies) > 0
    ) s ON s.dv_fingerprint = r.dv_fingerprint
)
SELECT {{ carried }}, dv_fingerprint, dv_change,
    CASE WHEN dv_copy IS NOT NULL THEN {{ d.row_counter }} END AS dv_row_number, {{ d.cast("NULL", TEXT) }} AS dv_surplus
FROM dv_compared
{% if flow.source.is_appended or (flow.source.is_upserted and not only_rows) %}
WHERE dv_change <> 0
{% endif %}
{% endif %}
