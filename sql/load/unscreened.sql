{# Finds a claimed delivery that landed before this satellite existed, and has a row that it would have trapped. #}
{% import "macros/scope.sql" as scope with context %}
{% import "macros/screening.sql" as screening with context %}
{% set rows %}
(
    SELECT * FROM {{ names.landing(unit.flow) | rel }}
    WHERE dv_delivery_id < {{ first_screened }} AND NOT dv_is_trapped{{ " AND dv_row_kind IS NULL" if unit.flow.source.key }}
        AND dv_delivery_id IN (SELECT delivery_id FROM dv_standing WHERE is_new AND delivery_id < {{ first_screened }})
        AND NOT EXISTS (SELECT 1 FROM dv_known r WHERE r.kind = 'replay' AND r.origin_id = dv_origin_id AND r.delivery_id > dv_delivery_id)
)
{%- endset %}
WITH {{ scope.deliveries(unit.id, unit.flow.source) }}
SELECT dv_origin_id, dv_row_number
FROM (
{% if conflict %}
{{ screening.conflicting(rows, conflict, unit.flow.source) }}
{% else %}
SELECT * FROM {{ rows }} r WHERE {{ rule.broken_when }}
{% endif %}
) offending
ORDER BY dv_origin_id, dv_row_number
LIMIT 1
