{{ name | q }} VARCHAR AS (CAST(GET_IGNORE_CASE(value, {{ name | lit }}) AS VARCHAR))
