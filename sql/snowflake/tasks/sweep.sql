{# Drops the tasks of units that have left the manifest. Roots go first, suspended, which frees their children. #}
DECLARE
    leftovers RESULTSET;
    task_name VARCHAR DEFAULT NULL;
BEGIN
    SHOW TASKS IN SCHEMA {{ d.schema(schema) }};
    leftovers := (
        SELECT {{ (d.schema(schema) ~ '."') | lit }} || "name" || '"' AS full_name FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))
        WHERE "comment" = {{ comment | lit }}
            AND "name" NOT IN ({% for task in kept %}{{ d.fold(task.name) | lit }}{{ ", " if not loop.last }}{% endfor %})
        ORDER BY LENGTH(CAST("predecessors" AS VARCHAR))
    );
    FOR leftover IN leftovers DO
        task_name := leftover.full_name;
        EXECUTE IMMEDIATE 'ALTER TASK ' || task_name || ' SUSPEND';
        EXECUTE IMMEDIATE 'DROP TASK ' || task_name;
    END FOR;
END;
