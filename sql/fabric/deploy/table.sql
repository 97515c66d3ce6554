IF OBJECT_ID({{ table.relation | rel | lit }}) IS NULL CREATE TABLE {{ table.relation | rel }} (
{% for column in table.columns %}
    {{ column | q }} {{ d.type(column.type) }}{{ " NULL" if column.optional else " NOT NULL" }}{{ "," if not loop.last }}
{% endfor %}
)
