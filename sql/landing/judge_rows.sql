{# Notes the first rule that each row breaks. #}
{% import "macros/screening.sql" as screening with context %}
INSERT INTO {{ intake.verdicts }} (dv_row_number, dv_verdict)
SELECT dv_row_number, dv_verdict
FROM (
    SELECT dv_row_number,
        CASE
{% for rule in intake.row_rules %}
            WHEN {{ rule.broken_when }} THEN {{ loop.index0 }}
{% endfor %}
        END AS dv_verdict
    FROM {{ screening.typed(intake) | indent(4) }} typed
) judged
WHERE dv_verdict IS NOT NULL
