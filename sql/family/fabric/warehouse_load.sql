{# roles: this=staging source=source target=persistent_staging #}
{% import "macros/family.sql" as family with context %}
{% macro temporary(table, query) %}
    DROP TABLE IF EXISTS {{ table }};
    CREATE TABLE {{ table }} ({% for field in this.load.insert %}{{ field.quoted }} {{ field.type }}{{ ", " if not loop.last }}{% endfor %})
    WITH (DISTRIBUTION = ROUND_ROBIN);
    INSERT INTO {{ table }} {{ query }};
{% endmacro %}
-- A {{ behavior.load_type }} load of {{ this.name }}.
CREATE OR ALTER PROCEDURE {{ dv.procedure("load_" ~ this.name) }} @audit_id VARCHAR(255) = 'N/A' AS
BEGIN
    DECLARE @loaded_at DATETIME2(6) = {{ dv.clock }};
{{ family.work_tables(this, temporary) }}
    BEGIN TRY
        BEGIN TRANSACTION;
{% block load scoped %}
        DELETE FROM {{ this.ref }};
        {{ family.fill_staging(this) }};
        {{ family.persistent(target) }};
{% endblock %}
        {{ family.log(this, "succeeded", "(SELECT COUNT(*) FROM " ~ refs.work_delta ~ ")") }};
        COMMIT TRANSACTION;
    END TRY
    BEGIN CATCH
        IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION;
        {{ family.log(this, "failed", "0") }};
        THROW;
    END CATCH;
END;
