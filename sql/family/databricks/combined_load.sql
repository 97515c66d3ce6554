{# roles: this=staging source=landing target=persistent_staging catalogs=bound work=views #}
{% import "macros/family.sql" as family with context %}
{% import "macros/notebook.sql" as notebook with context %}
-- Databricks notebook source
{% block parameters scoped %}
{% for name, default in [("catalog_landing", source.parts.catalog), ("catalog_staging", this.parts.catalog), ("catalog_persistent_staging", target.parts.catalog)] %}
CREATE WIDGET TEXT {{ name }} DEFAULT {{ dv.literal(default or "main") }};
{% endfor %}
CREATE WIDGET TEXT audit_id DEFAULT 'N/A';
SET TIME ZONE 'UTC';
SET spark.sql.ansi.enabled = true;
{% endblock %}
{% block load scoped %}
{{ notebook.load(this, notebook.sql_cell) }}{{ notebook.sql_cell(family.persist(target)) }}
{% endblock %}
