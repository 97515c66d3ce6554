{# Gives an existing satellite's rows the values that only dvflow keeps. No value that is there changes. #}
UPDATE {{ table | rel }} AS t
SET {% for column, value in values.items() %}{{ column }} = COALESCE(t.{{ column }}, {{ value }}){{ ",\n    " if not loop.last }}{% endfor %}

FROM (
    SELECT s.*, {{ last_sid }} + ROW_NUMBER() OVER (ORDER BY dv_applied, dv_loaded) AS dv_number
    FROM ({{ states }}) s
) n
WHERE {% for name, value in identity.items() %}n.{{ name }} = {{ value }}{{ "\n    AND " if not loop.last }}{% endfor %}
