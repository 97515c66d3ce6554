{# roles: this=persistent_staging source=landing catalogs=bound work=views roots=workflow,step,methodology,connection,project,generation #}
{% import "macros/family.sql" as family with context %}
{% import "macros/notebook.sql" as notebook with context %}
{% macro view(name, query) %}{{ notebook.python_cell("CREATE OR REPLACE TEMPORARY VIEW " ~ name ~ " AS " ~ query) }}{% endmacro %}
{% block parameters scoped %}{{ notebook.databricks_parameters(source, this) }}{% endblock %}


# Step {{ step.name }} of {{ workflow.name }}, from {{ generation.template_path }}: landing straight into persistent staging.
{% block load scoped %}
{{ family.work_tables(this, view) }}{{ notebook.python_cell(family.persistent(this)) }}
{% endblock %}
