{# roles: this=staging source=landing target=persistent_staging work=views #}
{# For `dvflow check`: the rows that a load of everything would still add. #}
{% import "macros/family.sql" as family with context %}
{% macro named(table, query) %}
{{ table }} AS (
{{ query }}
),
{% endmacro %}
WITH {{ family.work_tables(this, named) }}
dv_lacking AS (SELECT * FROM {{ refs.work_delta }})
SELECT COUNT(*) FROM dv_lacking
