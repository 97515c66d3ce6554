BEGIN
IF (NOT EXISTS (SELECT 1 FROM {{ table | rel }})) THEN
BEGIN TRANSACTION;
{% with loads_old_files = true %}
{% include "snowflake/ingest/copy.sql" %};
{% endwith %}
COMMIT;
END IF;
END
