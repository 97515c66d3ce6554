{# Small enough to be inlined, so that an ASCII key costs no function call. #}
CREATE OR REPLACE FUNCTION {{ d.function("upper_key") }}(business_key TEXT) RETURNS TEXT
LANGUAGE SQL IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN OCTET_LENGTH(business_key) = LENGTH(business_key) THEN UPPER(business_key COLLATE "C") COLLATE "default"
    ELSE {{ d.function("upper_letters") }}(business_key)
END
