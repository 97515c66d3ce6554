{# roles: this=persistent_staging source=staging #}
{% import "macros/family.sql" as family with context %}
{% import "macros/procedure.sql" as snowflake with context %}
{% call snowflake.procedure("load_" ~ this.name, this, "") %}
{% block load scoped %}
    {{ family.persist(this) }};
{% endblock %}
{% endcall %}
