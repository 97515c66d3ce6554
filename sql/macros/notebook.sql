{# Spark notebooks. Each statement is a cell, or a call that is given the notebook's parameters. #}
{% import "macros/family.sql" as family with context %}

{% macro sql_cell(statement) %}

-- COMMAND ----------

{{ statement }};
{% endmacro %}

{% macro python_cell(statement) %}

# COMMAND ----------

run({{ statement | python }})
{% endmacro %}

{% macro fabric_cell(statement) %}
run({{ statement | python }})
{% endmacro %}

{% macro load(layer, cell) %}
{% macro view(name, query) %}{{ cell("CREATE OR REPLACE TEMPORARY VIEW " ~ name ~ " AS " ~ query) }}{% endmacro %}
{{ family.work_tables(layer, view) -}}
{{ cell("DELETE FROM " ~ layer.ref) }}{{ cell(family.fill_staging(layer)) }}
{%- endmacro %}

{% macro runner(values) %}
def run(statement):
    """Binds each :name outside quotes itself, because Spark takes no parameters in the query of a view."""
    import re

    def bound(found):
        value = {{ values }}.get(found[1])
        return found[0] if value is None else "'" + re.sub(r"[\\'$]", lambda odd: "\\u%04x" % ord(odd[0]), str(value)) + "'"

    return spark.sql(re.sub(r"'(?:\\.|[^'\\])*'|`[^`]*`|(?<!:):(\w+)", bound, statement)).collect()
{% endmacro %}

{% macro databricks_parameters(landing, layer) %}
# Databricks notebook source
DEFAULTS = {
    "catalog_landing": {{ (landing.parts.catalog or "main") | python }},
    "catalog_staging": {{ (layer.parts.catalog or "main") | python }},
    "catalog_persistent_staging": {{ (layer.parts.catalog or "main") | python }},
    "audit_id": "N/A",
}
for name, default in DEFAULTS.items():
    dbutils.widgets.text(name, default)
spark.conf.set("spark.sql.session.timeZone", "UTC")
spark.conf.set("spark.sql.ansi.enabled", "true")  # or a small decimal would hash as text such as 0E-8


{{ runner("{name: dbutils.widgets.get(name) for name in DEFAULTS}") -}}
{% endmacro %}

{% macro fabric_parameters() %}
# Fabric notebook source

# PARAMETERS CELL ********************

audit_id = "N/A"

# CELL ********************

spark.conf.set("spark.sql.session.timeZone", "UTC")
spark.conf.set("spark.sql.ansi.enabled", "true")  # or a small decimal would hash as text such as 0E-8


{{ runner('{"audit_id": audit_id}') -}}

{% endmacro %}
