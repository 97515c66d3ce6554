{# roles: this=staging source=landing target=persistent_staging #}
{# What a persistent_staging unit runs. A line with only a semicolon ends a statement. The work tables exist, empty. #}
{% import "macros/family.sql" as family with context %}
{% macro fill(table, query) %}
INSERT INTO {{ table }} ({{ family.names(this.load.insert) }})
{{ query }}
;
{% endmacro %}
{% block work scoped %}{{ family.work_tables(this, fill) }}{% endblock %}

{% block staging scoped %}
DELETE FROM {{ this.ref }}
;
{{ family.fill_staging(this) }}
;
{% endblock %}
{% block persistent_staging scoped %}
{{ family.persistent(target) }}
{% endblock %}
