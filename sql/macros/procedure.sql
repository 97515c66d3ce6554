{# A Snowflake procedure around one transaction. DDL would commit it, so that comes first. #}
{% import "macros/family.sql" as family with context %}
{% macro procedure(name, layer, ddl) -%}
{% set body %}
DECLARE
    loaded_at TIMESTAMP_NTZ DEFAULT {{ dv.clock }};
    row_count INTEGER DEFAULT NULL;
BEGIN
    CREATE TABLE IF NOT EXISTS {{ dv.log }} {{ family.log_columns() }};
{{ ddl }}
    BEGIN TRANSACTION;
{{ caller() }}
    row_count := SQLROWCOUNT;
    {{ family.log(layer, "succeeded", ":row_count") }};
    COMMIT;
    RETURN {{ dv.literal(layer.name ~ ": ") }} || row_count || ' rows';
EXCEPTION
    WHEN OTHER THEN
        ROLLBACK;
        BEGIN TRANSACTION;
        {{ family.log(layer, "failed", "0") }};
        COMMIT;
        RAISE;
END;
{% endset %}
CREATE OR REPLACE PROCEDURE {{ dv.procedure(name) }}(audit_id VARCHAR)
RETURNS VARCHAR
LANGUAGE SQL
AS {{ dv.literal(body) if "$$" in body else "$$\n" ~ body ~ "$$" }};
{%- endmacro %}

{% macro temporary(table, query) %}
    CREATE OR REPLACE TEMPORARY TABLE {{ table }} AS {{ query }};
{% endmacro %}
