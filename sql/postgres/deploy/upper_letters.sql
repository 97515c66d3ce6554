{# PostgreSQL's own upper() follows the database's locale. #}
CREATE OR REPLACE FUNCTION {{ d.function("upper_letters") }}(business_key TEXT) RETURNS TEXT
LANGUAGE SQL IMMUTABLE STRICT PARALLEL SAFE AS $body$
    SELECT STRING_AGG(COALESCE(CAST({{ capitals_json | lit }} AS JSONB) ->> letter, letter), '' ORDER BY place)
    FROM UNNEST(STRING_TO_ARRAY(business_key, NULL)) WITH ORDINALITY AS letters (letter, place)
$body$
