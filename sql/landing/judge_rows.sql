{# Notes the first rule that each row breaks, and each rule with a look-up that it breaks. The least verdict counts. #}
{% import "macros/screening.sql" as screening with context %}
INSERT INTO {{ intake.verdicts }} (dv_row_number, dv_verdict)
SELECT dv_row_number, dv_verdict
FROM (
    SELECT dv_row_number,
        CASE
{% for rule in intake.row_rules %}
{% if not rule.look_up %}
            WHEN {{ rule.broken_when }} THEN {{ loop.index0 }}
{% endif %}
{% endfor %}
        END AS dv_verdict
    FROM {{ screening.typed(intake) | indent(4) }} typed
) judged
WHERE dv_verdict IS NOT NULL
{% for rule in intake.row_rules %}
{% if rule.look_up %}
UNION ALL
SELECT dv_row_number, {{ loop.index0 }} FROM {{ screening.typed(intake) }} typed
WHERE ({{ rule.broken_when }}) AND {{ rule.look_up }}
{% endif %}
{% endfor %}
