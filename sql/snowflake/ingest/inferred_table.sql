CREATE TABLE IF NOT EXISTS {{ table | rel }} ENABLE_SCHEMA_EVOLUTION = TRUE USING TEMPLATE (
    SELECT ARRAY_AGG(OBJECT_CONSTRUCT('COLUMN_NAME', column_name, 'TYPE', {{ "'TEXT'" if ingest.is_text else "type" }}, 'NULLABLE', TRUE)) WITHIN GROUP (ORDER BY order_id)
    FROM TABLE(INFER_SCHEMA(
        LOCATION => {{ ("@" ~ ingest.stage | rel) | lit }}, FILE_FORMAT => {{ file_format | rel | lit }}, IGNORE_CASE => TRUE
    ))
)
