CREATE MASKING POLICY IF NOT EXISTS {{ policy | rel }} AS (val {{ type }}) RETURNS {{ type }} ->
CASE WHEN {% for role in roles %}IS_ROLE_IN_SESSION({{ role | lit }}){{ " OR " if not loop.last }}{% endfor %} THEN val END
