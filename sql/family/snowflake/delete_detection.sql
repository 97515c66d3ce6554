{# roles: this=persistent_staging source=staging when=detect_deletes #}
{# Records only the deletes, for a job that runs apart from the load. #}
{% import "macros/family.sql" as family with context %}
{% import "macros/procedure.sql" as snowflake with context %}
{% call snowflake.procedure("detect_deletes_" ~ this.name, this, family.work_tables(this, snowflake.temporary)) %}
{% block load scoped %}
    {{ family.insert(this, "(SELECT * FROM " ~ refs.work_delta ~ " WHERE " ~ this.roles.is_deleted.quoted ~ ")") }};
{% endblock %}
{% endcall %}
