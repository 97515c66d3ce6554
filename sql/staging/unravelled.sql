{# A row for each key in an array. A row whose array has none keeps its place, with the key -1. #}
{% set table, element = elements %}
SELECT u.*
{%- for name, expression in hashes %},
    {{ expression }} AS {{ name | q }}
{%- endfor %}

FROM (
    SELECT r.*, COUNT(dv_element) OVER (PARTITION BY dv_delivery_id, dv_row_number) AS dv_elements
    FROM (
        SELECT s.*, CASE WHEN {{ d.trim(element) }} <> '' THEN {{ element }} END AS dv_element
        FROM {{ names.staging(flow) | rel }} s, {{ table }}
    ) r
) u
WHERE dv_element IS NOT NULL OR dv_elements = 0
