{# roles: this=staging source=landing target=persistent_staging catalogs=bound work=views #}
{% import "macros/family.sql" as family with context %}
{% import "macros/notebook.sql" as notebook with context %}
{% block parameters scoped %}{{ notebook.databricks_parameters(source, this) }}{% endblock %}
{% block load scoped %}
{{ notebook.load(this, notebook.python_cell) }}{{ notebook.python_cell(family.persist(target)) }}
{% endblock %}
