{% set name = d.fold(table.name) | lit %}
EXECUTE IMMEDIATE $$
DECLARE
    view_count INTEGER DEFAULT 0;
BEGIN
    SHOW VIEWS LIKE {{ name }} IN SCHEMA {{ d.schema(table.schema) }};
    view_count := (SELECT COUNT(*) FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE "name" = {{ name }});
    IF (view_count > 0) THEN
        {{ on.VIEW | indent(8) }};
    ELSE
        {{ on.TABLE | indent(8) }};
    END IF;
END;
$$
