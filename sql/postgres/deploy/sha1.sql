{# Binds pgcrypto's digest() now, in whichever schema it is, so that no reader's search path matters. #}
DO $body$
BEGIN
    IF NOT EXISTS (SELECT 1 FROM pg_extension WHERE extname = 'pgcrypto') THEN
        CREATE EXTENSION pgcrypto WITH SCHEMA {{ d.schema(d.functions) }};
    END IF;
    EXECUTE FORMAT(
        'CREATE OR REPLACE FUNCTION %s(input TEXT) RETURNS BYTEA LANGUAGE SQL IMMUTABLE PARALLEL SAFE RETURN %s.digest(input, ''sha1'')',
        {{ d.function("sha1") | lit }},
        (SELECT CAST(extnamespace AS REGNAMESPACE) FROM pg_extension WHERE extname = 'pgcrypto')
    );
END
$body$
