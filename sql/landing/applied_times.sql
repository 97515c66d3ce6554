{# The first and the last applied timestamp of rows that have yet to land, and the number of those rows. #}
{% import "macros/screening.sql" as screening with context %}
SELECT MIN(dv_applied_timestamp), MAX(dv_applied_timestamp), COUNT(*) FROM {{ screening.typed(intake) }} typed
