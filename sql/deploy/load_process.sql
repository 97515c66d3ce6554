{# One row per load. Its start date is the very value that the load's rows carry as dv_load_timestamp. #}
SELECT load_timestamp AS process_start_date, unit_id AS process_name, target, run_id, rows_inserted
FROM {{ ledger.loads }}
