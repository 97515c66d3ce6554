CREATE TABLE IF NOT EXISTS {{ table.relation | rel }} (
{% for column in table.columns %}
    {{ column | q }} {{ d.type(column.type) }}{{ " NOT NULL" if not column.optional }}{{ d.hash_options if column.type.name == "hash" }}{{ "," if not loop.last }}
{% endfor %}
){{ d.table_options }}
