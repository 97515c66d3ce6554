{% macro columns(items, alias=none) -%}
{% for item in items %}{% if alias %}{{ alias }}.{% endif %}{{ item | q }}{{ ", " if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro same(items, left, right) -%}
{% for item in items %}{{ left }}.{{ item | q }} = {{ right }}.{{ item | q }}{{ " AND " if not loop.last }}{% endfor %}
{%- endmacro %}
