{% macro columns(items, alias=none) -%}
{% for item in items %}{% if alias %}{{ alias }}.{% endif %}{{ item | q }}{{ ", " if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro same(items, left, right) -%}
{% for item in items %}{{ left }}.{{ item | q }} = {{ right }}.{{ item | q }}{{ " AND " if not loop.last }}{% endfor %}
{%- endmacro %}


{# No row of the delivery `previous` has the values of `s`. A join can be hashed on the keys, which a NULL never matches. #}
{% macro not_in_previous(view, previous, keys, others=()) -%}
NOT EXISTS (
        SELECT 1 FROM {{ view | rel }} p WHERE p.dv_delivery_id = {{ previous.id }} AND {{ same(keys, "p", "s") }}
{% for column in others %}
            AND p.{{ column | q }} IS NOT DISTINCT FROM s.{{ column | q }}
{% endfor %}
    )
{%- endmacro %}
