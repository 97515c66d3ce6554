{# Of a source's table, leaves waiting only the rows that the adopted history covers. #}
{% import "macros/screening.sql" as screening with context %}
DELETE FROM {{ intake.raw }}
WHERE dv_row_number IN (
    SELECT dv_row_number FROM {{ screening.typed(intake) }} typed
    WHERE dv_applied_timestamp IS NULL OR dv_applied_timestamp > {{ until | lit }}
)
