{# roles: this=staging source=source target=persistent_staging dialect=databricks work=views #}
{% import "macros/family.sql" as family with context %}
{% import "macros/notebook.sql" as notebook with context %}
{% block parameters scoped %}{{ notebook.fabric_parameters() }}{% endblock %}

# A {{ behavior.load_type }} load of {{ this.name }}.
{% block load scoped %}
{{ notebook.load(this, notebook.fabric_cell) }}{{ notebook.fabric_cell(family.persist(target)) }}
{% endblock %}
