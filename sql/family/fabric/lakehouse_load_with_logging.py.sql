{# roles: this=staging source=source target=persistent_staging dialect=databricks work=views roots=pipeline #}
{% import "macros/family.sql" as family with context %}
{% import "macros/notebook.sql" as notebook with context %}
{% block parameters scoped %}{{ notebook.fabric_parameters() }}{% endblock %}

# A {{ pipeline.load_type }} load of {{ this.name }}, with its outcome in the log table.
{{ notebook.fabric_cell(family.log(this, "started", "0")) -}}
try:
{% filter indent(4, first=true) %}
{% block load scoped %}
{{ notebook.load(this, notebook.fabric_cell) }}{{ notebook.fabric_cell(family.persist(target)) }}
{% endblock %}
{% endfilter %}
except Exception:
    {{ notebook.fabric_cell(family.log(this, "failed", "0")) | trim }}
    raise
{{ notebook.fabric_cell(family.log(this, "succeeded", "(SELECT COUNT(*) FROM " ~ this.ref ~ ")")) }}
