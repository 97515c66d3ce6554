{# DuckDB's own upper() has no multi-character capitals, and follows whichever Unicode version it was built with. #}
CREATE OR REPLACE MACRO {{ d.function("upper_key") }}(business_key) AS
CASE WHEN STRLEN(business_key) = LENGTH(business_key) THEN UPPER(business_key) ELSE ARRAY_TO_STRING(
    LIST_TRANSFORM(STRING_SPLIT(business_key, ''), LAMBDA dv_letter: COALESCE(
        STRING_SPLIT({{ capitals.values() | join(" ") | lit }}, ' ')[NULLIF(INSTR({{ capitals.keys() | join | lit }}, dv_letter), 0)],
        dv_letter
    )), ''
) END
