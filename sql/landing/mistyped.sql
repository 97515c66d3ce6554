{# The numbers of the raw rows that have a value which is not of its type, or unreadable. #}
{% import "macros/screening.sql" as screening with context %}
SELECT dv_row_number FROM {{ screening.typed(intake) }} typed
WHERE FALSE{% for rule in intake.row_rules if rule.code in ("E_TYPE", "E_UNREADABLE") %} OR ({{ rule.broken_when }}){% endfor %}
