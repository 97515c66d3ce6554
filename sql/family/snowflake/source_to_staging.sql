{# roles: this=staging source=landing #}
{% import "macros/family.sql" as family with context %}
{% import "macros/procedure.sql" as snowflake with context %}
{% call snowflake.procedure("load_" ~ this.name, this, family.work_tables(this, snowflake.temporary)) %}
{% block load scoped %}
    DELETE FROM {{ this.ref }};
    {{ family.fill_staging(this) }};
{% endblock %}
{% endcall %}
